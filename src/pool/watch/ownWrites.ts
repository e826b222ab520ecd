// No system says who wrote a file. A server gives itself away by writing it at the same point of every run.
const STARTS_TO_DOUBT = 2;
const STARTS_TO_BLAME = 4;
/** More, since a script that saves as soon as the server is back looks the same. */
const RUNS_TO_BLAME = 12;
const SAME_MOMENT_MS = 250;

/** A `doubtful` change still restarts the server, after a pause in which a person would get out of step. */
export type Verdict = 'save' | 'doubtful' | 'own';

/** What happened to one file in one run, and in how many runs in a row. */
interface Streak {
  starts: number;
  runs: number;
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
    for (const streak of this.previous.values()) streak.runs = 0;
  }

  /** Files with one `key` are judged as one. `afterMs` is the time since the start ended, if it has. */
  judge(name: string, key: string, afterMs: number | undefined): Verdict {
    if (this.ignored.has(key)) return 'own';
    const before = this.previous.get(key);
    const streak = this.current.get(key) ?? { starts: 0, runs: 0 };
    this.current.set(key, streak);
    if (afterMs === undefined) streak.starts = (before?.starts ?? 0) + 1;
    if (afterMs === undefined && streak.starts >= STARTS_TO_BLAME) {
      if (this.blamed?.when !== 'running') this.blamed = { name, key, when: 'starting' };
      return 'own';
    }
    streak.afterMs ??= afterMs ?? 0;
    const gap = Math.abs(streak.afterMs - (before?.afterMs ?? Infinity));
    streak.runs = gap <= SAME_MOMENT_MS + streak.afterMs / 5 ? (before?.runs ?? 0) + 1 : 1;
    if (streak.runs < RUNS_TO_BLAME)
      return afterMs === undefined && streak.starts > STARTS_TO_DOUBT ? 'doubtful' : 'save';
    this.ignored.add(key);
    this.blamed = { name, key, when: 'running' };
    return 'own';
  }
}
