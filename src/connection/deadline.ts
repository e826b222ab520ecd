import { withDeadline } from '../contracts/async';
import type { Disposable, Event } from '../contracts/events';
import type { Timeouts } from '../contracts/launch';
import { failure, type PatchbayError } from '../contracts/problem';
import { count } from '../contracts/text';

/** A longer delay would make a timer fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A server that a debugger may hold at a breakpoint for as long as its user likes. */
export interface Debugging {
  readonly isAttached: boolean;
  readonly onDidChange: Event<void>;
}

/** Keeps a clock paused whenever a debugger is attached. */
export function pauseWhileDebugged(clock: { pause(): () => void }, debugging: Debugging | undefined): Disposable {
  let resume: (() => void) | undefined;
  const follow = (isAttached = false): void => {
    if (isAttached) return void (resume ??= clock.pause());
    resume?.();
    resume = undefined;
  };
  follow(debugging?.isAttached);
  const subscription = debugging?.onDidChange(() => follow(debugging.isAttached));
  return { dispose: () => (subscription?.dispose(), follow(false)) };
}

/** A signal that aborts with its parent's reason, or with `expired()` when its time is up. */
export class Deadline {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private timer?: NodeJS.Timeout;
  private remainingMs = 0;
  private runningSince = 0;
  private pauses = 0;
  private isDisposed = false;
  private readonly debuggers: Disposable[] = [];

  constructor(
    private readonly seconds: number,
    private readonly expired: () => Error,
    private readonly parent?: AbortSignal,
  ) {
    this.restart();
    if (parent?.aborted) this.followParent();
    else parent?.addEventListener('abort', this.followParent);
  }

  /** Runs `work`, which has to heed the signal, and then disposes the deadline. */
  async guard<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    try {
      return await work(this.signal);
    } finally {
      this.dispose();
    }
  }

  restart(): void {
    this.remainingMs = Math.min(this.seconds * 1000, LONGEST_TIMER_MS);
    this.run();
  }

  /** Stops the clock until the returned function is called. Pauses may overlap. */
  pause(): () => void {
    if (this.pauses++ === 0) this.remainingMs -= performance.now() - this.runningSince;
    clearTimeout(this.timer);
    return () => {
      this.pauses--;
      this.run();
    };
  }

  unlessDebugged(debugging: Debugging | undefined): this {
    if (debugging && !this.isDisposed) this.debuggers.push(pauseWhileDebugged(this, debugging));
    return this;
  }

  abort(reason: unknown): void {
    this.dispose();
    this.controller.abort(reason);
  }

  dispose(): void {
    this.isDisposed = true;
    for (const each of this.debuggers.splice(0)) each.dispose();
    clearTimeout(this.timer);
    this.parent?.removeEventListener('abort', this.followParent);
  }

  private readonly followParent = (): void => this.abort(this.parent?.reason);

  private run(): void {
    clearTimeout(this.timer);
    if (this.pauses > 0 || this.isDisposed) return;
    this.runningSince = performance.now();
    this.timer = setTimeout(() => this.abort(this.expired()), Math.max(0, this.remainingMs));
  }
}

export function timedOut(what: string, seconds: number, setting: keyof Timeouts): PatchbayError {
  return failure(
    'timeout',
    `${what} within ${count(seconds, 'second')}. If it needs longer, raise "timeouts.${setting}" for this server.`,
    { action: 'edit-config', field: 'timeouts' },
    { action: 'show-log' },
  );
}

/** Waits for `work`, however it ends, but for no longer than `ms`. The work itself goes on. */
export async function waitAtMost(ms: number, work: Promise<unknown>): Promise<void> {
  await withDeadline<unknown>(Promise.allSettled([work]), ms, () => undefined);
}
