import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { backoffMs } from '../../../src/connection/backoff';
import { Deadline } from '../../../src/connection/deadline';

const expired = () => new Error('Expired');

describe('Deadline', () => {
  it('stands still until the last of its pauses ends', async () => {
    const deadline = new Deadline(0.005, expired);
    const [first, second] = [deadline.pause(), deadline.pause()];
    first();
    deadline.restart();
    await delay(20);
    assert.equal(deadline.signal.aborted, false);
    second();
    await once(deadline.signal, 'abort');
    assert.equal(deadline.signal.reason.message, 'Expired');
  });

  it("takes more time than a timer can hold, and its parent's reason", async () => {
    const parent = new AbortController();
    const deadline = new Deadline(1e9, expired, parent.signal);
    await delay(5);
    parent.abort('Stopped');
    assert.equal(deadline.signal.reason, 'Stopped');
  });
});

describe('backoff', () => {
  it('doubles up to 30 seconds, with jitter', () => {
    for (const [failures, most] of [
      [1, 500],
      [3, 2_000],
      [5_000, 30_000],
    ] as const) {
      const delays = Array.from({ length: 20 }, () => backoffMs(failures));
      assert.ok(delays.every((ms) => ms >= most / 2 && ms <= most));
      assert.ok(new Set(delays).size > 1);
    }
  });
});
