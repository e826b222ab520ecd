import { setTimeout as delay } from 'node:timers/promises';

const FIRST_GAP_MS = 50;
const LONGEST_GAP_MS = 5_000;
/** Under an endless stream of changes no listing is ever the newest, and one has to be shown all the same. */
const MOST_DISCARDS = 3;

interface Waiter {
  readonly epoch: number;
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

/** Runs `load` for every reason there is to do so, one at a time, and publishes only what no later reason outdates. */
export class Refresher<T> {
  private epoch = 0;
  private waiters: Waiter[] = [];
  private isRunning = false;
  private gapMs = 0;
  private loadedAt = -Infinity;

  constructor(
    private readonly load: () => Promise<T>,
    private readonly publish: (outcome: PromiseSettledResult<T>) => void,
    private readonly ended: AbortSignal,
  ) {}

  /** Settles with a load that began after this call. */
  refresh(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.waiters.push({ epoch: this.epoch + 1, resolve, reject });
      this.invalidate();
    });
  }

  invalidate(): void {
    this.epoch++;
    if (!this.isRunning) void this.run();
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    for (let loaded = 0, discards = 0; loaded !== this.epoch;) {
      await this.throttle();
      loaded = this.epoch;
      const [outcome] = await Promise.allSettled([this.load()]);
      this.loadedAt = performance.now();
      if (this.ended.aborted) {
        this.settle(Infinity, { status: 'rejected', reason: this.ended.reason as unknown });
        break;
      }
      if (loaded !== this.epoch && discards++ < MOST_DISCARDS) continue;
      if (loaded === this.epoch) discards = 0;
      this.publish(outcome);
      this.settle(loaded, outcome);
    }
    this.isRunning = false;
  }

  /** The gap doubles while changes keep coming, and is gone after a quiet spell. Who waits gets the shortest. */
  private async throttle(): Promise<void> {
    const quietMs = (): number => performance.now() - this.loadedAt;
    const isCalm = quietMs() > Math.max(2 * this.gapMs, 10 * FIRST_GAP_MS);
    this.gapMs = isCalm ? 0 : Math.min(Math.max(2 * this.gapMs, FIRST_GAP_MS), LONGEST_GAP_MS);
    while (!this.ended.aborted && quietMs() < (this.waiters.length > 0 ? FIRST_GAP_MS : this.gapMs)) {
      await delay(FIRST_GAP_MS);
    }
  }

  private settle(epoch: number, outcome: PromiseSettledResult<T>): void {
    const served = this.waiters.filter((waiter) => waiter.epoch <= epoch);
    this.waiters = this.waiters.filter((waiter) => waiter.epoch > epoch);
    for (const { resolve, reject } of served) {
      if (outcome.status === 'fulfilled') resolve();
      else reject(outcome.reason);
    }
  }
}
