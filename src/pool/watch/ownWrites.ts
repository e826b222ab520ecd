// No system says who wrote a file. A server gives itself away by writing it at the same point of every run.
const STARTS_TO_BLAME = 5;
/** More, since a script that saves as soon as the server is back looks the same. */
const RUNS_TO_BLAME = 12;
const SAME_MOMENT_MS = 250;
/** Two instances that set each other off keep no rhythm, and write while the other is stopped. They just never rest. */
const SHORT_RUNS_TO_BLAME = 30;
const SHORT_RUN_MS = 6_000;

/** Before the last two runs of a streak, the server stays stopped. Someone who goes on saving then clears the file. */
const PAUSES_MS = [4_000, 1_500];

/** Any change but the server's `own` restarts it. */
export type Verdict = 'own' | { readonly pauseMs: number };

/** What happened to one file in one run, and in how many runs in a row. */
interface Streak {
  starts: number;
  runs: number;
  shortRuns: number;
  afterMs?: number;
}

/** Tells the changes that a server makes to its own watched files, which would restart it for ever. */
export class OwnWrites {
  /** The last file that was put down to the server, for as long as it goes on. */
  blamed?: { readonly name: string; readonly key: string; readonly when: 'starting' | 'running' };
  private previous = new Map<string, Streak>();
  private current = new Map<string, Streak>();
  private readonly ignored = new Set<string>();

  beginRun(): void {
    if (this.blamed?.when === 'starting' && !this.current.get(this.blamed.key)?.starts) this.blamed = undefined;
    [this.previous, this.current] = [this.current, new Map<string, Streak>()];
  }

  /** The tools have changed, so somebody is at work. */
  noteProgress(): void {
    for (const streak of this.previous.values()) streak.runs = streak.shortRuns = 0;
  }

  /** It has changed while the server was not running. */
  clear(key: string): void {
    const before = this.previous.get(key);
    if (before) before.starts = before.runs = 0;
  }

  /** Files with one `key` are judged as one. `afterMs` is the time since the start ended, if it has. */
  judge(name: string, key: string, afterMs: number | undefined): Verdict {
    if (this.ignored.has(key)) return 'own';
    const before = this.previous.get(key);
    const streak = this.current.get(key) ?? { starts: 0, runs: 0, shortRuns: 0 };
    this.current.set(key, streak);
    streak.shortRuns = (afterMs ?? 0) < SHORT_RUN_MS ? (before?.shortRuns ?? 0) + 1 : 0;
    if (afterMs === undefined) streak.starts = (before?.starts ?? 0) + 1;
    if (afterMs === undefined && streak.starts >= STARTS_TO_BLAME) {
      if (this.blamed?.when !== 'running') this.blamed = { name, key, when: 'starting' };
      return 'own';
    }
    streak.afterMs ??= afterMs ?? 0;
    const gap = Math.abs(streak.afterMs - (before?.afterMs ?? Infinity));
    streak.runs = gap <= SAME_MOMENT_MS + streak.afterMs / 5 ? (before?.runs ?? 0) + 1 : 1;
    const runsLeft = Math.min(
      RUNS_TO_BLAME - streak.runs,
      afterMs === undefined ? STARTS_TO_BLAME - streak.starts : Infinity,
    );
    if (runsLeft > 0 && streak.shortRuns < SHORT_RUNS_TO_BLAME) return { pauseMs: PAUSES_MS[runsLeft - 1] ?? 0 };
    this.ignored.add(key);
    this.blamed = { name, key, when: 'running' };
    return 'own';
  }
}
