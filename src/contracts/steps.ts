import { yieldIfDue } from './async';

/** Work that yields wherever a long input may let go of the thread. */
export type Steps<T> = Generator<void, T, void>;

export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Gives a promise only if the work yields. */
export function inSlices<T>(steps: Steps<T>): T | Promise<T> {
  const first = steps.next();
  if (first.done) return first.value;
  return (async () => {
    for (;;) {
      await yieldIfDue();
      const step = steps.next();
      if (step.done) return step.value;
    }
  })();
}
