import type { Connection } from '../../connection/types';
import type { Disposable } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import { messageOf } from '../../contracts/problem';
import type { SavedCall, SkippedRestart } from '../../contracts/savedCalls';
import type { Instance } from '../../pool/instance';
import type { WorkspaceServer } from '../servers/server';
import type { ServerSet } from '../servers/serverSet';
import type { RestartRunner } from './types';

/** A connection that ends this soon after the calls may have been ended by them, as by a write to a watched file. */
const SOON_MS = 2_000;
const MOST_SHORT_ROUNDS = 3;

/** One connection, and the calls that were made for it. */
interface Round {
  readonly instance: Instance;
  readonly connection: Connection;
  hasEndedInCall?: boolean;
}

/** Runs the chosen calls when a server comes back, unless that could go on for ever. */
export class RestartFollower implements Disposable {
  private readonly subscription: Disposable;
  private server: WorkspaceServer;
  private isDisposed = false;
  private last?: Round;
  private seen?: { readonly instance: Instance; readonly sources?: string };
  /** What leads to the next connection. A first start has no cause, and nor has the waking of an idle server. */
  private cause?: 'restart' | 'failure';
  /** In a row. */
  private shortRounds = 0;

  constructor(
    set: ServerSet,
    key: ServerKey,
    private readonly chosen: () => Promise<readonly SavedCall[]>,
    private readonly runner: RestartRunner,
  ) {
    this.server = set.get(key);
    // A server that leaves its file and comes back, as when a branch is switched, is a new object.
    this.subscription = set.onDidChangeServer((changed) => {
      if (changed.key !== key) return;
      this.server = set.find(key) ?? this.server;
      this.look();
    });
    this.look();
  }

  dispose(): void {
    this.subscription.dispose();
    this.isDisposed = true;
  }

  private look(): void {
    const instance = this.server.lease?.instance;
    if (!instance) return;
    const { state } = this.server.availability.condition;
    const { seen, last } = this;
    const { connection, restarter } = instance;
    const wasSaved = seen?.sources !== undefined && seen.sources !== restarter?.sources;
    this.seen = { instance, sources: restarter?.sources };
    if (seen && (seen.instance !== instance || wasSaved)) this.cause = 'restart';
    else if (!connection && (state === 'failed' || state === 'retrying')) this.cause ??= 'failure';

    if (state !== 'connected' || !connection || connection === last?.connection) return;
    const { cause } = this;
    this.cause = undefined;
    this.last = { instance, connection };
    if (!cause) return;
    // A remote server that is back has been restarted by its author, for all that Patchbay can tell.
    const hasCrashed = cause === 'failure' && (this.server.config.entry?.url === undefined || last?.hasEndedInCall);
    const skipped = hasCrashed ? 'crashed' : this.shortRounds >= MOST_SHORT_ROUNDS ? 'looping' : undefined;
    this.run(this.last, skipped).catch((error: unknown) => this.server.log.warn(messageOf(error)));
  }

  private async run(round: Round, skipped: SkippedRestart | undefined): Promise<void> {
    const { instance, connection } = round;
    const isLive = (): boolean => !this.isDisposed && instance.connection === connection;
    const calls = await this.chosen();
    if (calls.length === 0 || !isLive()) return;
    this.runner.onRestart(skipped);
    // A round counts as short until its connection has outlasted it.
    this.shortRounds = skipped ? 0 : this.shortRounds + 1;
    if (skipped) return;
    // A call after the connection's end would start the server again, and one after a save belongs to the next round.
    for (const call of calls) if (isLive() && !instance.awaitsNewCode) await this.runner.run(call);
    round.hasEndedInCall = !isLive();
    setTimeout(() => isLive() && (this.shortRounds = 0), SOON_MS).unref();
  }
}
