import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf, failure } from '../contracts/problem';

const STALE_MS = 10_000;
const DEFAULT_WAIT_MS = 20_000;

export interface LockOptions {
  readonly signal?: AbortSignal;
  readonly waitMs?: number;
}

/** Runs `work` while this window alone holds `path`. The lock is a folder beside it, and expires if its holder dies. */
export async function withLock<T>(path: string, work: () => Promise<T>, options: LockOptions = {}): Promise<T> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const release = await acquire(path, options);
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}

async function acquire(path: string, { signal, waitMs = DEFAULT_WAIT_MS }: LockOptions): Promise<() => Promise<void>> {
  const { lock } = (await import('proper-lockfile')).default;
  const deadline = Date.now() + waitMs;
  for (;;) {
    signal?.throwIfAborted();
    try {
      // The default for a lost lock is an uncaught exception, which a laptop's sleep is enough to cause.
      return await lock(path, { realpath: false, stale: STALE_MS, onCompromised: () => undefined });
    } catch (error) {
      if (codeOf(error) !== 'ELOCKED') throw error;
      if (Date.now() > deadline) throw failure('timeout', `Another window is still using ${path}. Try again.`);
      await delay(10 + Math.random() * 40);
    }
  }
}
