import { setTimeout as delay } from 'node:timers/promises';
import { isAlive, readProcessTable, type ProcessIdentity, type ProcessRow, type ProcessTable } from './table';

const POLL_MS = 15;
const TERM_GRACE_MS = 1_500;
const KILL_WAIT_MS = 2_000;

/** Those of `known` that still run, with all that they started and all that share a group that one of them began. */
export function familyOf(known: readonly ProcessIdentity[], table: ProcessTable): ProcessRow[] {
  const family = new Map<number, ProcessRow>();
  for (const { pid, started } of known) {
    const row = table.get(pid);
    if (row?.started === started) family.set(pid, row);
  }
  const leaders = new Set(known.map(({ pid }) => pid));
  for (const member of family.values()) {
    const ownsGroup = member.group !== undefined && (leaders.has(member.group) || family.has(member.group));
    for (const row of table.values()) {
      // Windows keeps the pid of a parent that has ended, and an older process cannot be this one's child.
      const isChild = row.parent === member.pid && row.started >= member.started;
      if (isChild || (ownsGroup && row.group === member.group)) family.set(row.pid, row);
    }
  }
  return [...family.values()];
}

export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already.
  }
}

/** SIGTERM, and SIGKILL for what remains. Each goes by a new look at the system, so no reused pid is hit. */
export async function endFamily(known: readonly ProcessIdentity[]): Promise<void> {
  let family = known;
  for (const [signal, waitMs] of [
    ['SIGTERM', TERM_GRACE_MS],
    ['SIGKILL', KILL_WAIT_MS],
  ] as const) {
    if (!family.some(isAlive)) return;
    const running = familyOf(family, await readProcessTable());
    for (const { pid } of running) sendSignal(pid, signal);
    const deadline = performance.now() + waitMs;
    while (running.some(isAlive) && performance.now() < deadline) await delay(POLL_MS);
    family = [...family, ...running];
  }
}
