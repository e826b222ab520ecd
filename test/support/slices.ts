import { setTimeout as delay } from 'node:timers/promises';

const STEP_MS = 4;

/** How many steps ran between two turns of the host's timers at most, on a clock that only the steps move. */
export async function longestRun(work: (step: () => void) => Promise<unknown>): Promise<number> {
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
