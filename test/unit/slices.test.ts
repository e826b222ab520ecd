import assert from 'node:assert/strict';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { inTurn, yieldIfDue } from '../../src/contracts/async';
import { loadChunks } from '../../src/loadChunks';
import { removeFolder } from '../support/folders';

const STEP_MS = 4;

/** How many steps ran between two turns of the host's timers at most, on a clock that only the steps move. */
async function longestRun(work: (step: () => void) => Promise<unknown>): Promise<number> {
  await delay(5);
  let now = performance.now();
  let [run, longest] = [0, 0];
  performance.now = () => now;
  const turns = setInterval(() => (run = 0));
  try {
    await work(() => {
      now += STEP_MS;
      longest = Math.max(longest, ++run);
    });
  } finally {
    clearInterval(turns);
    Reflect.deleteProperty(performance, 'now');
  }
  return longest;
}

describe('work in slices', () => {
  const hundred = Array.from({ length: 100 }, (_, index) => index);

  it('spreads steps that arrive in one moment over many turns, in their order', async () => {
    const done: number[] = [];
    const longest = await longestRun((step) =>
      Promise.all(hundred.map((index) => inTurn(() => (step(), done.push(index))))),
    );
    assert.deepEqual(done, hundred);
    assert.ok(longest <= 10, `${longest} steps ran in a row`);
  });

  it('resumes no more of a hundred paused loops than a slice has room for', async () => {
    const loop = async (step: () => void) => {
      for (let turn = 0; turn < 3; turn++) {
        await inTurn(step);
        await yieldIfDue();
      }
    };
    const longest = await longestRun((step) => Promise.all(hundred.map(() => loop(step))));
    assert.ok(longest <= 10, `${longest} steps ran in a row`);
  });
});

describe('loading chunks', () => {
  let folder: string;
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'patchbay-chunks-'))));
  afterEach(() => {
    process.removeAllListeners('chunk');
    return removeFolder(folder);
  });

  /** It tells the process when it runs, and exports its name. */
  function chunk(name: string): string {
    const path = join(folder, `${name}.cjs`);
    writeFileSync(path, `process.emit('chunk', '${name}'); exports.name = '${name}';`);
    return path;
  }

  it('lets go of the thread between them, and resolves to the last', async () => {
    const chunks = Array.from({ length: 40 }, (_, index) => chunk(`c${index}`));
    const longest = await longestRun(async (step) => {
      process.on('chunk', step);
      assert.deepEqual(await loadChunks(chunks), { name: 'c39' });
    });
    assert.ok(longest >= 1 && longest <= 10, `${longest} chunks ran in a row`);
  });

  it('runs a chunk that two imports share once, and before both', async () => {
    const ran: string[] = [];
    process.on('chunk', (name) => ran.push(name));
    const shared = chunk('shared');
    const imports = await Promise.all(['a', 'b'].map((name) => loadChunks([shared, chunk(name)])));
    assert.deepEqual(imports, [{ name: 'a' }, { name: 'b' }]);
    assert.deepEqual(ran, ['shared', 'a', 'b']);
  });

  it('tries a chunk again after it has failed', async () => {
    const path = chunk('flawed');
    process.once('chunk', () => assert.fail('The disk was busy.'));
    await assert.rejects(loadChunks([path]), /disk was busy/);
    assert.deepEqual(await loadChunks([path]), { name: 'flawed' });
  });
});
