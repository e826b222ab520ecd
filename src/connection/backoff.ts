const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;

/** What has lasted this long counts as working, and its next failure as the first. */
export const STABLE_MS = 30_000;

/** Doubles with each failure in a row. The jitter keeps servers and windows from all returning at once. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), LONGEST_DELAY_MS) * (1 - Math.random() / 2);
}
