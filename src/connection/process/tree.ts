import { spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Writable } from 'node:stream';
import { isDeepStrictEqual } from 'node:util';
import spawnScript from 'cross-spawn';
import { Queue } from '../../contracts/async';
import type { StoredDocument } from '../../storage/document';
import { waitAtMost } from '../deadline';
import type { CommandLine } from './command';
import { endFamily, familyOf, sendSignal } from './family';
import { processRecord } from './orphans';
import { pidNamespace, readProcesses, readProcessTable, windowsTool, type ProcessIdentity } from './table';

const STDIN_GRACE_MS = 1_000;
const EXIT_WAIT_MS = 2_000;
const RECORD_WAIT_MS = 10_000;
const IS_WINDOWS = process.platform === 'win32';
/** On Windows a look at the processes costs a start of PowerShell. */
const SURVEY_BEAT_MS = IS_WINDOWS ? 60_000 : 2_000;
const CROWDED_BEAT_MS = 250;
const FEW_TREES = 16;

export interface Program extends CommandLine {
  readonly cwd: string;
  /** The whole environment. */
  readonly env: Readonly<Record<string, string>>;
  /** What it reads from descriptor 3. */
  readonly thirdDescriptor?: string;
}

export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** It never started. */
  readonly error?: Error;
}

function identityOf({ pid, started }: ProcessIdentity): ProcessIdentity {
  return { pid, started };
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
  /** Resolves once the child would be found if this host were killed. On Windows it ends with its host anyway. */
  readonly recorded: Promise<unknown>;
  private readonly record: StoredDocument<'processes'>;
  private readonly writes = new Queue();
  private known: readonly ProcessIdentity[] = [];
  private hasExited = false;
  private hasBeenActive = false;
  private nextSurvey?: NodeJS.Timeout;
  private ending?: Promise<void>;

  constructor({ command, args, cwd, env, thirdDescriptor }: Program, storageDirectory: string) {
    // Detached, it leads a process group, which its descendants stay in even when their parents are gone.
    const stdio = Array<'pipe'>(thirdDescriptor === undefined ? 3 : 4).fill('pipe');
    const options = { cwd, env, stdio, detached: !IS_WINDOWS, windowsHide: true };
    // cross-spawn cannot see a Store app's alias, and would hand it to cmd.exe.
    const start = /\.exe$/i.test(command) ? spawn : spawnScript;
    this.child = start(command, args, options) as ChildProcessWithoutNullStreams;
    this.exited = new Promise<Exit>((resolve) => {
      const exit = (outcome: Exit): void => {
        this.hasExited = true;
        resolve(outcome);
      };
      this.child.on('exit', (code, signal) => exit({ code, signal }));
      this.child.on('error', (error) => exit({ code: null, signal: null, error }));
    });
    for (const pipe of this.child.stdio) pipe?.on('error', () => undefined);
    (this.child.stdio[3] as Writable | undefined)?.end(thirdDescriptor);
    this.record = processRecord(storageDirectory);
    ProcessTree.live.add(this);
    // It has had no time to start others.
    const surveying = this.survey(() => readProcesses([process.pid, this.child.pid ?? process.pid]));
    this.recorded = IS_WINDOWS ? Promise.resolve() : waitAtMost(RECORD_WAIT_MS, surveying);
  }

  /** Call it when the process has done something: it may have started others. */
  noteActivity(): void {
    if (this.nextSurvey || this.ending) return;
    // Looks fall on a common beat, so that all trees share one reading. Among few, the first follows the start-up.
    const firstBeatMs = ProcessTree.live.size > FEW_TREES ? CROWDED_BEAT_MS : 1;
    const beatMs = this.hasBeenActive ? SURVEY_BEAT_MS : firstBeatMs;
    const ms = beatMs - (performance.now() % beatMs);
    this.hasBeenActive = true;
    this.nextSurvey = setTimeout(() => void this.survey(), ms).unref();
  }

  /** Closes stdin, then sends SIGTERM, then SIGKILL. Resolves, never rejecting, when all of the tree has ended. */
  end(stdinGraceMs = STDIN_GRACE_MS): Promise<void> {
    return (this.ending ??= this.shutDown(stdinGraceMs));
  }

  /** Notes who belongs to the tree now, so that they are found after their parents, or this host, have died. */
  private survey(read = readProcessTable): Promise<void> {
    this.nextSurvey = undefined;
    // Without the record only the cleanup after a killed host is lost, which is no reason to stop a server.
    return this.writes.run(() => this.save(read)).catch(() => undefined);
  }

  private async save(read: typeof readProcessTable): Promise<void> {
    const before = this.known;
    const host = await this.lookAround(read);
    if (!host || this.ending || isDeepStrictEqual(before, this.known)) return;
    const namespace = await pidNamespace();
    await this.record.update(() => ({ namespace, host, processes: this.known }));
  }

  /** Updates `known`, and returns the host's own identity. */
  private async lookAround(read = readProcessTable): Promise<ProcessIdentity | undefined> {
    const table = await read();
    const { pid } = this.child;
    if (pid === undefined) return undefined;
    // The child's pid is not reused before Node has collected it, nor while its group has members.
    const isReused = this.hasExited && table.has(pid);
    const roots = isReused ? [] : [...table.values()].filter((row) => row.pid === pid || row.group === pid);
    const first = this.known.filter((each) => each.pid === pid);
    const others = familyOf([...this.known, ...roots], table).filter((each) => first.length === 0 || each.pid !== pid);
    // The child itself stays listed after its end, since its pid names the group.
    if (table.size > 0) this.known = [...first, ...others.map(identityOf)];
    const host = table.get(process.pid);
    return host && identityOf(host);
  }

  private async shutDown(stdinGraceMs: number): Promise<void> {
    clearTimeout(this.nextSurvey);
    await waitAtMost(STDIN_GRACE_MS, this.lookAround());
    this.child.stdin?.end();
    await waitAtMost(stdinGraceMs, this.exited);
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
    if (!IS_WINDOWS) return sendSignal(-pid, 'SIGKILL');
    // Synchronous, or it would die with a host that is exiting.
    spawnSync(windowsTool('taskkill.exe'), ['/pid', String(pid), '/t', '/f'], {
      windowsHide: true,
      timeout: EXIT_WAIT_MS,
    });
    // A policy can forbid taskkill.
    this.child.kill();
  }
}
