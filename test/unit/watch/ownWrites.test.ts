import assert from 'node:assert/strict';
import { OwnWrites } from '../../../src/pool/watch/ownWrites';

/** One change of one file in each run, this long after its start. */
function verdicts(moments: (number | undefined)[], writes = new OwnWrites()) {
  return moments.map((afterMs) => (writes.beginRun(), writes.judge('a', 'a', afterMs)));
}

describe("a server's own writes", () => {
  it('are those during every start, and a wrong guess ends with the next ordinary save', () => {
    const writes = new OwnWrites();
    assert.deepEqual(verdicts(Array(4).fill(undefined), writes), ['save', 'save', 'doubtful', 'own']);
    assert.equal(writes.judge('b', 'b', undefined), 'save');
    assert.equal(writes.judge('a', 'a', 9000), 'save');
    writes.beginRun();
    writes.beginRun();
    assert.equal(writes.blamed, undefined);
  });

  it('are those at the same moment of many runs, and not those of a person', () => {
    assert.equal(verdicts(Array(20).fill(5000)).indexOf('own'), 11);
    assert.ok(!verdicts(Array.from({ length: 100 }, (_, run) => [3000, 3100, 9000][run % 3])).includes('own'));
  });

  it('are not those that change its tools', () => {
    const writes = new OwnWrites();
    for (let run = 0; run < 30; run++) {
      writes.beginRun();
      writes.noteProgress();
      assert.equal(writes.judge('a', 'a', 10), 'save');
    }
  });
});
