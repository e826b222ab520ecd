import assert from 'node:assert/strict';
import { OwnWrites } from '../../../src/pool/watch/ownWrites';

const SAVE = { pauseMs: 0 };

/** One change of one file in each run, this long after its start. */
function verdicts(moments: (number | undefined)[], writes = new OwnWrites()) {
  return moments.map((afterMs) => (writes.beginRun(), writes.judge('a', 'a', afterMs)));
}

describe("a server's own writes", () => {
  it('are those during every start, and a wrong guess ends with the next ordinary save', () => {
    const writes = new OwnWrites();
    assert.deepEqual(verdicts(Array(5).fill(undefined), writes), [
      SAVE,
      SAVE,
      { pauseMs: 1500 },
      { pauseMs: 4000 },
      'own',
    ]);
    assert.deepEqual(writes.judge('b', 'b', undefined), SAVE);
    assert.deepEqual(writes.judge('a', 'a', 9000), SAVE);
    writes.beginRun();
    writes.beginRun();
    assert.equal(writes.blamed, undefined);
  });

  it('are those at the same moment of many runs, and not those of a person', () => {
    assert.equal(verdicts(Array(20).fill(5000)).indexOf('own'), 11);
    assert.ok(!verdicts(Array.from({ length: 100 }, (_, run) => [3000, 3100, 9000][run % 3])).includes('own'));
  });

  it('are those that leave it no rest, also while it is stopped', () => {
    const writes = new OwnWrites();
    const judged = Array.from(
      { length: 40 },
      () => (writes.beginRun(), writes.clear('a'), writes.judge('a', 'a', undefined)),
    );
    assert.equal(judged.indexOf('own'), 29);
  });

  it('are not those that change its tools', () => {
    const writes = new OwnWrites();
    for (let run = 0; run < 30; run++) {
      writes.beginRun();
      writes.noteProgress();
      assert.deepEqual(writes.judge('a', 'a', 10), SAVE);
    }
  });
});
