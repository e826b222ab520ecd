/** Only a call that hangs, or a process that stays, takes this long. */
export const HANG_MS = 120_000;

export interface Check {
  readonly summary: string;
  /** It has passed if there are none. */
  readonly faults: readonly string[];
}

export function check(summary: string, hasPassed: boolean): Check {
  return { summary, faults: hasPassed ? [] : ['This is outside its limit.'] };
}

export function none(what: string, faults: readonly string[]): Check {
  return { summary: `${faults.length} ${what}`, faults };
}

export function print({ summary, faults }: Check): void {
  console.log(`${faults.length === 0 ? 'pass' : 'FAIL'}  ${summary}`);
  for (const fault of faults.slice(0, 5)) console.log(`        ${fault.slice(0, 400)}`);
}
