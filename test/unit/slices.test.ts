import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { inTurn, yieldIfDue } from '../../src/contracts/async';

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
