import { extname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../../connection/deadline';
import type { Link } from '../../connection/link';
import type { Connection, LinkOptions } from '../../connection/types';
import { abortable } from '../../contracts/async';
import { Emitter, type Disposable } from '../../contracts/events';
import type { WatchedFiles } from '../../contracts/launch';
import { failure } from '../../contracts/problem';
import type { ServerWarning } from '../../contracts/status';
import { clip, count } from '../../contracts/text';
import { FileWatcher } from './fileWatcher';
import { OwnWrites } from './ownWrites';
import { Sources } from './sources';

/** Just over the 50 ms by which the watcher may hold back the second half of a save. */
const QUIET_MS = 60;
/** What a process wrote as it ended is reported a little later. */
const LAST_WRITES_MS = 200;
/** A file that never stops changing does not put off the restart for ever. */
const LONGEST_BURST_MS = 3_000;
/** A longer one stands at a breakpoint, so a change during it is probably the author's. */
const LONGEST_DEBUGGED_START_MS = 5_000;
const LONGEST_SCAN_MS = 10_000;
/** A remote server restarts by its author's own means, some time after the save. */
const REMOTE_RETURN_MS = 15_000;
const REMOTE_LISTINGS_MS = [500, 1_500, 4_000, 10_000];
const NAME_CHARACTERS = 200;

interface Owner extends Pick<LinkOptions, 'launch' | 'log' | 'timeouts'> {
  readonly ended: AbortSignal;
  /** Resolves once the server's earlier instances have left nothing running. */
  earlierEnded(): Promise<unknown>;
  /** Keeps the instance from stopping for idleness. */
  hold(): Disposable;
}

/** Restarts a link after a burst of changes to its files, once its running calls have ended. */
export class Restarter {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  /** A digest of the files that the link last started with, or will start with. Missing until they have been read. */
  sources?: string;
  /** The first value of `sources`. */
  firstSources?: string;
  private readonly files = new Sources();
  private readonly ownWrites = new OwnWrites();
  private readonly watcher: FileWatcher;
  private firstNames: ReadonlySet<string> = new Set();
  private trouble?: string;
  private burst?: { readonly since: number; readonly timer: NodeJS.Timeout };
  private timers: NodeJS.Timeout[];
  /** How long the server is to stay stopped at the next restart. */
  private pauseMs = 0;
  private pause?: { readonly ending: AbortController; since?: number };
  private calls = 0;
  private restarts = 0;
  private restartedAt = -Infinity;
  private begunAt = 0;
  /** When the last start ended, well or badly. Missing during one. */
  private startedAt?: number = -Infinity;

  constructor(
    private readonly watched: WatchedFiles,
    private readonly link: Link,
    private readonly owner: Owner,
  ) {
    this.timers = [setTimeout(() => this.scanned(), LONGEST_SCAN_MS)];
    link.onDidChange(() => this.linkChanged());
    this.watcher = new FileWatcher(watched, {
      file: (name, stamp) => this.noteFile(name, stamp),
      scanned: () => this.scanned(),
      trouble: (message) => this.noteTrouble(message),
    });
  }

  /** The running code is no longer that on disk. */
  get isDue(): boolean {
    return this.sources !== undefined && (this.burst !== undefined || this.files.hasChanges);
  }

  /** How many calls a restart is waiting for. */
  get awaitedCalls(): number {
    return this.isDue && !this.burst ? this.calls : 0;
  }

  /** A remote server may still be on its way back with the code of the last save. */
  get awaitsRemote(): boolean {
    return this.owner.launch.kind === 'remote' && performance.now() - this.restartedAt < REMOTE_RETURN_MS;
  }

  get warnings(): ServerWarning[] {
    const { folder, patterns } = this.watched;
    const isUnmatched = this.sources !== undefined && this.files.isEmpty && !this.trouble;
    const unmatched = `No file in ${folder} matches ${clip(patterns.join(', '), NAME_CHARACTERS)} yet. If one should, correct "dev.watch".`;
    return [this.trouble, isUnmatched && unmatched, this.describeOwnWrites()].flatMap((message) =>
      message ? [{ kind: 'watch', message }] : [],
    );
  }

  /** A connection to the code on disk. A start that a save has overtaken does not fail the caller. */
  async connect(signal?: AbortSignal): Promise<Connection> {
    for (;;) {
      await this.until(() => this.sources !== undefined && !this.isDue, signal);
      this.owner.ended.throwIfAborted();
      if (this.isDue) continue;
      const { restarts } = this;
      const isOvertaken = (): boolean => this.isDue || this.restarts !== restarts;
      try {
        const connection = await this.link.connect(signal);
        if (!isOvertaken()) return connection;
      } catch (error) {
        signal?.throwIfAborted();
        if (isOvertaken()) continue;
        if (!this.awaitsRemote || this.link.state.kind !== 'retrying') throw error;
        await this.until(() => this.link.state.kind !== 'retrying' || this.isDue, signal);
      }
    }
  }

  /** Puts off a restart while a caller uses the connection. */
  use(): Disposable {
    this.calls++;
    return {
      dispose: () => {
        this.calls--;
        if (this.isDue) this.restartIfFree();
      },
    };
  }

  noteNewTools(): void {
    this.ownWrites.noteProgress();
  }

  /** After the owner's end. */
  close(): Promise<void> {
    for (const timer of [...this.timers, this.burst?.timer]) clearTimeout(timer);
    this.pause?.ending.abort();
    return this.watcher.close();
  }

  private scanned(): void {
    if (this.sources !== undefined) return;
    this.timers.forEach(clearTimeout);
    this.sources = this.firstSources = this.files.commit();
    this.firstNames = new Set(this.files.names);
    this.changes.fire();
  }

  private noteTrouble(message: string): void {
    if (this.trouble !== undefined) return;
    this.trouble = message;
    this.owner.log.warn(message);
    this.changes.fire();
  }

  private noteFile(name: string, stamp: string | undefined): void {
    if (this.sources === undefined) return this.files.note(name, stamp);
    if (!this.files.isNews(name, stamp)) return;
    const now = performance.now();
    const { blamed } = this.ownWrites;
    // A server may give its log another name in each run.
    const key = this.firstNames.has(name) ? name : `*${extname(name)}`;
    const isAtBreakpoint = this.link.isDebugged && now - this.begunAt > LONGEST_DEBUGGED_START_MS;
    const runningSince = this.startedAt ?? (isAtBreakpoint ? this.begunAt : undefined);
    if (now - (this.pause?.since ?? now) > LAST_WRITES_MS) this.ownWrites.clear(key);
    const verdict = this.ownWrites.judge(name, key, runningSince === undefined ? undefined : now - runningSince);
    if (verdict === 'own') {
      if (blamed?.when === this.ownWrites.blamed?.when) return;
      this.owner.log.warn(this.describeOwnWrites() ?? '');
      return this.changes.fire();
    }
    this.files.note(name, stamp);
    this.pauseMs = Math.max(this.pauseMs, verdict.pauseMs);
    const since = this.burst?.since ?? now;
    const quietMs = Math.min(QUIET_MS, since + LONGEST_BURST_MS - now);
    clearTimeout(this.burst?.timer);
    const end = (): void => {
      this.burst = undefined;
      this.restartIfFree();
    };
    this.burst = { since, timer: setTimeout(end, Math.max(quietMs, 0)) };
  }

  private restartIfFree(): void {
    if (this.owner.ended.aborted) return;
    if (this.files.hasChanges && !this.burst && this.calls === 0) this.restart();
    this.changes.fire();
  }

  /** A stopped server is started too, or its saved list would go stale. */
  private restart(): void {
    const { owner, link } = this;
    const isRemote = owner.launch.kind === 'remote';
    const [first = '', ...others] = this.files.changed;
    const names = `${clip(first, NAME_CHARACTERS)}${others.length > 0 ? ` and ${count(others.length, 'other file')}` : ''}`;
    owner.log.info(`${isRemote ? 'Reconnecting' : 'Restarting'}, since ${names} changed.`);
    this.sources = this.files.commit();
    this.restarts++;
    this.restartedAt = performance.now();
    this.beginRun();
    const hold = owner.hold();
    void Promise.allSettled([link.restart(this.nextWait())]).then(() => hold.dispose());
    this.timers.forEach(clearTimeout);
    this.timers = isRemote ? REMOTE_LISTINGS_MS.map((ms) => setTimeout(() => this.listAgain(), ms).unref()) : [];
  }

  /** What the next process waits for once the last has ended. A later restart, or the end, cuts it short. */
  private nextWait(): () => Promise<unknown> {
    const { pauseMs } = this;
    this.pauseMs = 0;
    this.pause?.ending.abort();
    const pause: NonNullable<Restarter['pause']> = (this.pause = { ending: new AbortController() });
    const { signal } = pause.ending;
    return async () => {
      pause.since = performance.now();
      await Promise.allSettled([
        abortable(this.owner.earlierEnded(), signal),
        pauseMs > 0 && delay(pauseMs, undefined, { signal }),
      ]);
      pause.since = undefined;
    };
  }

  /** The first listing may have come from the old process, and one that keeps no stream open leaves unnoticed. */
  private listAgain(): void {
    const { state } = this.link;
    if (state.kind === 'connected') state.connection.refreshTools().catch(() => undefined);
    else if (state.kind === 'retrying') this.link.connect().catch(() => undefined);
  }

  private beginRun(): void {
    this.startedAt = undefined;
    this.begunAt = performance.now();
    this.ownWrites.beginRun();
  }

  private linkChanged(): void {
    if (this.link.state.kind !== 'starting') this.startedAt ??= performance.now();
    else if (this.startedAt !== undefined) this.beginRun();
  }

  private describeOwnWrites(): string | undefined {
    const { blamed } = this.ownWrites;
    if (!blamed) return undefined;
    const name = clip(blamed.name, NAME_CHARACTERS);
    const effect = blamed.when === 'starting' ? 'its changes during a start are ignored' : 'its changes are ignored';
    return `${name} changes in every run, so the server seems to write it, and ${effect}. Add "!${clip(blamed.key.replace(/^\*/, '**/*'), NAME_CHARACTERS)}" to "dev.watch". If the changes were yours, restart the server.`;
  }

  private async until(isDone: () => boolean, signal: AbortSignal | undefined): Promise<void> {
    if (isDone()) return;
    const { callSeconds } = this.owner.timeouts();
    const message = `It waited ${callSeconds} s for earlier calls to end before its restart, and nothing was sent. Cancel them, or restart it.`;
    let listeners: Disposable[] = [];
    let timer: NodeJS.Timeout | undefined;
    const done = new Promise<void>((resolve, reject) => {
      listeners = [this.onDidChange, this.link.onDidChange].map((event) => event(() => isDone() && resolve()));
      const expire = (): void => {
        if (this.awaitedCalls > 0 && !this.link.isDebugged) reject(failure('timeout', message, { action: 'restart' }));
        else timer?.refresh();
      };
      timer = setTimeout(expire, Math.min(callSeconds * 1000, LONGEST_TIMER_MS));
    });
    await abortable(abortable(done, this.owner.ended), signal).finally(() => {
      clearTimeout(timer);
      for (const listener of listeners) listener.dispose();
    });
  }
}
