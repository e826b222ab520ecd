import assert from 'node:assert/strict';
import { inTurn, yieldIfDue } from '../../src/contracts/async';
import { longestRun } from '../support/slices';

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
