import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { Refresher } from '../../../src/connection/discovery/refresher';
import { until } from '../../support/servers';

function setUp(load: (number: number) => Promise<unknown> | void) {
  const ending = new AbortController();
  const seen = { loads: 0, running: 0, mostRunning: 0, published: [] as unknown[] };
  const refresher = new Refresher(
    async () => {
      const number = ++seen.loads;
      seen.mostRunning = Math.max(seen.mostRunning, ++seen.running);
      await load(number);
      seen.running--;
      return number;
    },
    (outcome) => seen.published.push(outcome.status === 'fulfilled' && outcome.value),
    ending.signal,
  );
  return { refresher, seen, ending };
}

describe('Refresher', () => {
  it('serves a burst with one load, and discards a load that a change overtook', async () => {
    const { refresher, seen } = setUp((number) => {
      if (number === 1) for (let index = 0; index < 100; index++) refresher.invalidate();
    });
    await Promise.all([refresher.refresh(), refresher.refresh()]);
    assert.deepEqual([seen.loads, seen.mostRunning, seen.published], [2, 1, [2]]);
  });

  it('publishes under an endless stream of changes, at ever longer gaps', async () => {
    const times: number[] = [];
    const { refresher, seen, ending } = setUp(() => {
      times.push(performance.now());
      refresher.invalidate();
    });
    await refresher.refresh();
    await until(() => seen.loads >= 5);
    ending.abort();
    assert.equal(seen.published[0], 4);
    assert.ok(times[4]! - times[3]! >= 400);
  });

  it('publishes nothing once its connection has ended', async () => {
    const { refresher, seen, ending } = setUp(() => delay(1).then(() => ending.abort(new Error('Gone'))));
    await assert.rejects(refresher.refresh(), /Gone/);
    assert.deepEqual(seen.published, []);
  });
});
