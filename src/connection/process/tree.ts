import { execFile, type ChildProcessWithoutNullStreams } from 'node:child_process';
import spawn from 'cross-spawn';
import { Queue } from '../../contracts/async';
import type { StoredDocument } from '../../storage/document';
import { waitAtMost } from '../deadline';
import type { CommandLine } from './command';
import { endFamily, familyOf, sendSignal } from './family';
import { processRecord, type ProcessRecord } from './orphans';
import { pidNamespace, readProcessTable, windowsTool, type ProcessIdentity } from './table';

const STDIN_GRACE_MS = 1_000;
const EXIT_WAIT_MS = 2_000;
const IS_WINDOWS = process.platform === 'win32';

export interface Program extends CommandLine {
  readonly cwd: string;
  /** The whole environment. */
  readonly env: Readonly<Record<string, string>>;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** It never started. */
  readonly error?: Error;
}

/** A child process and everything that it starts. Call `end` even after it has exited. */
export class ProcessTree {
  private static readonly live = new Set<ProcessTree>();

  static {
    // A closing window gives extensions only a few seconds.
    process.once('exit', () => ProcessTree.live.forEach((tree) => tree.killNow()));
  }

  readonly child: ChildProcessWithoutNullStreams;
  readonly exited: Promise<Exit>;
  private readonly record: StoredDocument<ProcessRecord>;
  private readonly writes = new Queue();
  private known: readonly ProcessIdentity[] = [];
  private hasExited = false;
  private ending?: Promise<void>;

  constructor({ command, args, cwd, env }: Program, storageDirectory: string) {
    // Detached, it leads a process group, which its descendants stay in even when their parents are gone.
    const options = { cwd, env, detached: !IS_WINDOWS, windowsHide: true };
    this.child = spawn(command, args, options) as ChildProcessWithoutNullStreams;
    this.exited = new Promise<Exit>((resolve) => {
      const exit = (outcome: Exit): void => {
        this.hasExited = true;
        resolve(outcome);
      };
      this.child.on('exit', (code, signal) => exit({ code, signal }));
      this.child.on('error', (error) => exit({ code: null, signal: null, error }));
    });
    for (const pipe of this.child.stdio) pipe?.on('error', () => undefined);
    this.record = processRecord(storageDirectory);
    ProcessTree.live.add(this);
    this.survey();
  }

  /** Notes who belongs to the tree now, so that they are found after their parents, or this host, have died. */
  survey(): void {
    // Without the record only the cleanup after a killed host is lost, which is no reason to stop a server.
    this.writes.run(() => this.save()).catch(() => undefined);
  }

  /** Closes stdin, then sends SIGTERM, then SIGKILL. Resolves, never rejecting, when all of the tree has ended. */
  end(): Promise<void> {
    return (this.ending ??= this.shutDown());
  }

  private async save(): Promise<void> {
    const [host, namespace] = await Promise.all([this.lookAround(), pidNamespace()]);
    if (host && !this.ending) await this.record.update(() => ({ namespace, host, processes: this.known }));
  }

  /** Updates `known`, and returns the host's own identity. */
  private async lookAround(): Promise<ProcessIdentity | undefined> {
    const table = await readProcessTable();
    const { pid } = this.child;
    if (pid === undefined) return undefined;
    // The child's pid is not reused before Node has collected it, nor while its group has members.
    const isReused = this.hasExited && table.has(pid);
    const roots = isReused ? [] : [...table.values()].filter((row) => row.pid === pid || row.group === pid);
    const found = [...this.known, ...familyOf([...this.known, ...roots], table)];
    this.known = [...new Map(found.map((each) => [each.pid, { pid: each.pid, started: each.started }])).values()];
    const host = table.get(process.pid);
    return host && { pid: host.pid, started: host.started };
  }

  private async shutDown(): Promise<void> {
    await waitAtMost(STDIN_GRACE_MS, this.lookAround());
    this.child.stdin?.end();
    await waitAtMost(STDIN_GRACE_MS, this.exited);
    await this.lookAround();
    await endFamily(this.known);
    // Where the system would not list its processes, this is all that there is.
    if (!this.hasExited) this.killNow();
    await waitAtMost(EXIT_WAIT_MS, this.exited);
    for (const pipe of this.child.stdio) pipe?.destroy();
    ProcessTree.live.delete(this);
    await this.writes.run(() => this.record.delete()).catch(() => undefined);
  }

  private killNow(): void {
    const { pid } = this.child;
    if (pid === undefined || this.hasExited) return;
    if (!IS_WINDOWS) sendSignal(-pid, 'SIGKILL');
    else
      execFile(windowsTool('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], { windowsHide: true }, () => undefined);
  }
}
