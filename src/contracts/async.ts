/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. The work itself goes on. */
export function abortable<T>(work: PromiseLike<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return Promise.resolve(work);
  return new Promise<T>((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', abort))
      .catch(reject);
  });
}

/** Settles as `work` does, or with the outcome of `late` after `ms`. */
export async function withDeadline<T>(work: PromiseLike<T>, ms: number, late: () => T): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  try {
    return await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, ms))).then(late)]);
  } finally {
    clearTimeout(timer);
  }
}

/** Runs tasks one after another. A failed task does not stop the next. */
export class Queue {
  private tail: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.tail.then(task);
    this.tail = result.catch(() => undefined);
    return result;
  }
}

const SLICE_MS = 10;

/** Shared by all loops: a hundred short ones in a row block the host as one long one does. */
let sliceStart: number | undefined;
const paused: (() => void)[] = [];

/** For long loops: await it on each turn, and the host gets the thread back every few milliseconds. */
export function yieldIfDue(): Promise<void> | undefined {
  return isSliceOver() ? new Promise((resume) => paused.push(resume)) : undefined;
}

/** For a step that many servers reach in the same moment: nothing else runs between the look at the clock and `work`. */
export async function inTurn<T>(work: () => T | PromiseLike<T>): Promise<T> {
  const pause = yieldIfDue();
  if (pause) await pause;
  return work();
}

function isSliceOver(): boolean {
  if (sliceStart === undefined) {
    sliceStart = performance.now();
    setTimeout(() => void beginSlice());
  }
  return performance.now() - sliceStart >= SLICE_MS;
}

/** One at a time, or one turn of each of a hundred loops would run before any of them looks at the clock. */
async function beginSlice(): Promise<void> {
  sliceStart = undefined;
  while (paused.length > 0 && !isSliceOver()) {
    paused.shift()?.();
    await Promise.resolve();
  }
}

/** Runs `load` once for all callers, and again only after it has failed. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () =>
    (loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    }));
}
