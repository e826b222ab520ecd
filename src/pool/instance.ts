import { setMaxListeners } from 'node:events';
import type { FetchLike } from '@modelcontextprotocol/client';
import { Link } from '../connection/link';
import type { Connection, LinkOptions, LinkState, ServerNotification } from '../connection/types';
import { abortable } from '../contracts/async';
import { Emitter, type Disposable } from '../contracts/events';
import { mostVerbose, OWN_LOG_LEVEL } from '../contracts/logLevels';
import { PatchbayError, type Problem } from '../contracts/problem';
import type { Denial } from '../contracts/sandbox';
import type { ServerMasks } from '../trust/redaction';
import type { ServerVault } from '../trust/serverVault';
import { LiveLists } from './liveLists';
import { ResourceWatches, type ResourceWatch } from './resourceWatches';
import { SignIn } from './signIn';
import type { Restarter } from './watch/restarter';

export interface InstanceOptions extends Omit<LinkOptions, 'authorize' | 'redact'> {
  readonly vault: ServerVault;
  readonly masks: ServerMasks;
  /** `undefined` keeps it running. */
  readonly idleSeconds: () => number | undefined;
  /** Resolves once the server's earlier processes have ended. */
  readonly earlierEnded: () => Promise<unknown>;
  readonly warn: (message: string) => void;
}

/** A server's state and its tools belong to the account that it was reached with. A new sign-in begins a new visit. */
export interface Visit {
  readonly hasFailed: boolean;
}

/** One launch, kept running for whoever leases it. It is never started again after its end. */
export class Instance {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly notifications = new Emitter<ServerNotification>();
  readonly onNotification = this.notifications.event;
  readonly signIn: SignIn;
  readonly lists: LiveLists;
  private readonly watches: ResourceWatches;
  private readonly link: Link;
  private readonly ending = new AbortController();
  /** Present soon after `watchFiles`, if its launch has any. */
  restarter?: Restarter;
  private watching?: Promise<void>;
  private currentVisit = { hasFailed: false };
  private listening?: { readonly connection: Connection; readonly subscription: Disposable };
  private logLevel?: unknown;
  private holds = 0;
  private idle?: { readonly seconds: number; readonly timer: NodeJS.Timeout };

  constructor(private readonly options: InstanceOptions) {
    const { launch, masks, log } = options;
    setMaxListeners(0, this.ended);
    this.signIn = new SignIn(options, this.ended);
    this.lists = new LiveLists(masks);
    this.watches = new ResourceWatches(log);
    const authorize =
      (fetch: FetchLike): FetchLike =>
      async (url, init) =>
        (await this.signIn.session()).authorize(fetch)(url, init);
    this.link = new Link({
      ...options,
      // The server never sees a client secret, so it cannot be the one that refuses it.
      keys: options.keys?.filter(({ places }) => places.some(({ kind }) => kind !== 'client secret')),
      redact: masks.redactDiagnostics,
      onCookies: (values) => masks.noteCookies(values),
      authorize: launch.kind === 'remote' ? authorize : undefined,
    });
    this.link.onDidChange(() => this.linkChanged());
    this.signIn.onDidChange(({ isNewAccount }) => (isNewAccount ? this.beginVisit() : this.changes.fire()));
  }

  /** Its reason says why. */
  get ended(): AbortSignal {
    return this.ending.signal;
  }

  get state(): LinkState {
    return this.link.state;
  }

  get visit(): Visit {
    return this.currentVisit;
  }

  get stderr(): readonly string[] {
    return this.link.stderr;
  }

  get isDebugged(): boolean {
    return this.link.isDebugged;
  }

  explainDenials(errorText: string, since: number): Denial[] {
    return this.link.explainDenials(errorText, since);
  }

  get connection(): Connection | undefined {
    return this.state.kind === 'connected' ? this.state.connection : undefined;
  }

  get isWatched(): boolean {
    return this.link.isWatched;
  }

  /** Its connection is missing or outdated because of a save, and `connect` waits for the next one. */
  get awaitsNewCode(): boolean {
    return this.restarter !== undefined && (this.restarter.isDue || this.state.kind === 'starting');
  }

  async connect(signal?: AbortSignal): Promise<Connection> {
    await abortable(this.options.earlierEnded(), signal);
    if (this.watching) await abortable(this.watching, signal);
    this.ended.throwIfAborted();
    return (this.restarter ?? this.link).connect(signal);
  }

  /** From now on it restarts when the files of its `dev.watch` change. */
  watchFiles(): void {
    const { options, link, ended } = this;
    const files = options.launch.dev?.watch;
    if (!files) return;
    link.isWatched = true;
    this.watching ??= import('./watch/restarter').then(({ Restarter }) => {
      if (ended.aborted) return;
      this.restarter = new Restarter(files, link, { ...options, ended, hold: () => this.hold() });
      this.restarter.onDidChange(() => this.changes.fire());
      this.changes.fire();
    });
  }

  /** A failure shows in its state. */
  start(): void {
    this.connect().catch(() => undefined);
  }

  /** Keeps it from stopping for idleness. */
  hold(): Disposable {
    this.holds++;
    this.watchIdleness();
    return {
      dispose: () => {
        this.holds--;
        this.watchIdleness();
      },
    };
  }

  /** Starts it, and keeps it running and subscribed across reconnects. */
  watchResource(uri: string, onUpdate: () => void): ResourceWatch {
    const hold = this.hold();
    const watch = this.watches.add(uri, onUpdate);
    if (this.state.kind === 'stopped') this.start();
    return { subscribed: watch.subscribed, dispose: () => [hold, watch].forEach((part) => part.dispose()) };
  }

  /** All its leases hear one log, so each connection is told the most verbose level that any has asked for. */
  async askForLogs(level: unknown): Promise<void> {
    const before = this.logLevel;
    this.logLevel = mostVerbose(before, level);
    if (this.logLevel !== before) await this.tellLogLevel();
  }

  /** Also for when `idleSeconds` may have changed. */
  watchIdleness(): void {
    const isRunning = this.state.kind === 'connected' || this.state.kind === 'retrying';
    const mayStop = this.holds === 0 && !this.ended.aborted && (isRunning || this.idle !== undefined);
    const seconds = mayStop && !this.isDebugged ? this.options.idleSeconds() : undefined;
    if (seconds === this.idle?.seconds) return;
    clearTimeout(this.idle?.timer);
    const stop = (): void => {
      this.idle = undefined;
      if (this.state.kind !== 'failed') void this.link.stop();
    };
    this.idle = seconds === undefined ? undefined : { seconds, timer: setTimeout(stop, seconds * 1000).unref() };
  }

  /** Resolves once nothing of it runs any more. */
  async end(reason: Problem): Promise<void> {
    this.ending.abort(new PatchbayError(reason));
    this.watchIdleness();
    this.listening?.subscription.dispose();
    await Promise.all([this.link.stop(), this.restarter?.close()]);
    this.signIn.dispose();
  }

  /** A server that cannot be told keeps its own level. */
  private async tellLogLevel(): Promise<void> {
    const level = this.logLevel && mostVerbose(this.logLevel, OWN_LOG_LEVEL);
    if (level) await this.connection?.request('logging/setLevel', { level }, {}).catch(() => undefined);
  }

  private beginVisit(): void {
    this.currentVisit = { hasFailed: false };
    void this.link.stop();
    this.start();
    this.changes.fire();
  }

  private linkChanged(): void {
    if (this.ended.aborted) return;
    const { connection } = this;
    this.currentVisit.hasFailed ||= 'problem' in this.state;
    if (connection !== this.listening?.connection) {
      this.listening?.subscription.dispose();
      this.listening = connection && {
        connection,
        subscription: connection.onNotification((note) => this.heard(note)),
      };
      this.watches.follow(connection);
      void this.tellLogLevel();
    }
    this.watchIdleness();
    this.changes.fire();
  }

  private heard(notification: ServerNotification): void {
    const { method, params } = notification;
    if (method === 'notifications/resources/updated') this.watches.updated(params?.uri);
    if (method === 'notifications/prompts/list_changed') this.lists.forgetPrompts();
    this.notifications.fire(notification);
  }
}
