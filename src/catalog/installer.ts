import { cleanupForNewConfig } from '../config/emptyConfig';
import { freeName } from '../config/extractSecrets';
import { abortable, Queue } from '../contracts/async';
import type { CatalogEntry, JobStatus, Listing, SetupRequest } from '../contracts/catalog';
import type { ServerDraft, ServerEntry } from '../contracts/config';
import { Emitter } from '../contracts/events';
import { serverKey, type Scope, type ServerKey } from '../contracts/identity';
import { failure, messageOf, PatchbayError, problemOf } from '../contracts/problem';
import { STATE_WORDS, type ServerStatus } from '../contracts/status';
import type { Workspace } from '../workspace/types';
import { isInstanceOf, isUpdateFor, savedServer, savedServers } from './installed';
import { Job, type Answer } from './job';
import { listingObstacle, machineObstacle, offerObstacle } from './sandboxChoice';
import { withPolicy, withSandboxDefaults } from './sandboxPolicy';
import { isUnfinished, needsSetup, presetEntry, SetupForm, type SavedServer } from './setup';
import { summarizeUpdate } from './updateSummary';

export interface InstallerHost {
  readonly workspace: Workspace;
  signIn(key: ServerKey, signal: AbortSignal): PromiseLike<unknown>;
}

export interface InstallOptions {
  /** Adds a server beside those that the listing has already, with answers of its own. */
  readonly another?: boolean;
}

/**
 * Installs, sets up and updates servers, each as a transaction: one at a time for a server id, and undone when it is
 * cancelled. A cancelled one rejects with a `cancelled` problem, once nothing of it is left.
 */
export class Installer {
  private readonly workspace: Workspace;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly running = new Map<Job, { readonly slot: ServerKey; readonly done: Promise<ServerStatus> }>();
  private readonly queues = new Map<ServerKey, Queue>();
  /** By scope, while any job runs: of two cancelled installs, the last may not be the one that made the file. */
  private readonly cleanups = new Map<string, ReturnType<typeof cleanupForNewConfig>>();

  constructor(private readonly host: InstallerHost) {
    this.workspace = host.workspace;
  }

  /** Oldest first. */
  jobs(): Job[] {
    return [...this.running.keys()];
  }

  /** Resolves with the server as it is left, which may be waiting or failed: the entry stays either way. */
  install(listing: Listing, scopeId: string, { another = false }: InstallOptions = {}): Promise<ServerStatus> {
    const { entry } = listing;
    return this.transact('install', listing, serverKey(scopeId, entry.id), async (job) => {
      const present = savedServers(this.workspace).find(
        (saved) => saved.status.scope.id === scopeId && isInstanceOf(entry, saved),
      );
      if (present && !another) return present.status;
      const preset = await this.newEntry(entry, scopeId);
      job.signal.throwIfAborted();
      const id = freeName(entry.id, { has: (name) => this.workspace.server(serverKey(scopeId, name)) !== undefined });
      const key = (job.serverKey = serverKey(scopeId, id));
      const asks = another || needsSetup(entry);
      const cleanUp = (job.undo = this.cleanupIn(scopeId));
      await this.workspace.edits.add(scopeId, [{ id, entry: { ...(asks && { enabled: false }), ...preset } }]);
      job.undo = async () => {
        if (this.workspace.server(key)) await this.workspace.edits.remove(key);
        await cleanUp();
      };
      if (asks && !(await this.collect(job, this.saved(key), { enable: true }))) {
        return this.saved(key).status;
      }
      return this.bringUp(job, key);
    });
  }

  /** The guided form again, for a server that is saved already. One that is off with all its answers stays off. */
  setUp(listing: Listing, key: ServerKey): Promise<ServerStatus> {
    return this.transact('setup', listing, key, async (job) => {
      job.serverKey = key;
      const saved = this.saved(key);
      const isSaved = await this.collect(job, saved, { enable: isUnfinished(listing.entry, saved) });
      return isSaved ? this.bringUp(job, key) : this.saved(key).status;
    });
  }

  /** Anything short of a connection puts the old version back, with its approval. A disabled server stays off. */
  update(listing: Listing, key: ServerKey): Promise<ServerStatus> {
    return this.transact('update', listing, key, async (job) => {
      job.serverKey = key;
      const saved = this.saved(key);
      if (!isUpdateFor(listing.entry, saved.entry))
        throw failure('unavailable', `${saved.status.label} is up to date.`);
      const next = { ...saved, entry: presetEntry(listing.entry, saved.entry) };
      const summary = summarizeUpdate(saved.entry, next.entry, saved.redact);
      if (!(await job.ask({ stage: 'review', summary }, this.untilEdited(saved))).proceed) job.cancel();

      if (new SetupForm(listing.entry, next).isComplete) {
        await this.replace(job, saved, { id: saved.status.id, entry: next.entry });
      } else if (!(await this.collect(job, next, { enable: false }))) job.cancel();

      return this.bringUpOrFail(job, key, `${summary.to} did not connect, so ${summary.from} was put back.`);
    });
  }

  /** Gives an installed server the listed policy. As with an update, anything short of a connection takes it back. */
  sandbox(listing: Listing, key: ServerKey): Promise<ServerStatus> {
    return this.transact('sandboxing', listing, key, async (job) => {
      job.serverKey = key;
      const saved = this.saved(key);
      const obstacle = offerObstacle(listing.entry, saved) ?? (await machineObstacle(this.workspace));
      if (obstacle) throw failure('unavailable', `${saved.status.label} cannot be given a sandbox. ${obstacle}`);
      await this.replace(job, saved, { id: saved.status.id, entry: withPolicy(listing.entry, saved.entry) });
      return this.bringUpOrFail(job, key, 'did not connect in the sandbox, so its entry was put back.');
    });
  }

  private scopeOf(scopeId: string): Scope | undefined {
    return this.workspace.overview().files.find(({ scope }) => scope.id === scopeId)?.scope;
  }

  /** Takes away an `mcp.json` that only installs have needed. */
  private cleanupIn(scopeId: string): () => Promise<void> {
    const scope = this.scopeOf(scopeId);
    const cleanUp = this.cleanups.get(scopeId) ?? (scope && cleanupForNewConfig(scope.configPath));
    this.cleanups.set(scopeId, cleanUp);
    // An empty file that cannot be deleted must not hide why the install ended.
    return async () =>
      cleanUp?.().then(
        () => this.workspace.reload(),
        () => undefined,
      );
  }

  private async newEntry(listed: CatalogEntry, scopeId: string): Promise<ServerEntry> {
    const obstacle = listingObstacle(listed, this.scopeOf(scopeId)) ?? (await machineObstacle(this.workspace));
    return obstacle ? presetEntry(listed) : withPolicy(listed, presetEntry(withSandboxDefaults(listed)));
  }

  private async bringUpOrFail(job: Job, key: ServerKey, outcome: string): Promise<ServerStatus> {
    const status = await this.bringUp(job, key);
    if (status.state === 'needs-approval') job.cancel();
    if (status.state === 'connected' || status.state === 'disabled') return status;
    const message = `${status.label} ${outcome} ${status.problem?.message ?? `${STATE_WORDS[status.state]}.`}`;
    throw new PatchbayError({ kind: status.problem?.kind ?? 'unavailable', message, stderr: status.problem?.stderr });
  }

  private transact(
    kind: JobStatus['kind'],
    listing: Listing,
    slot: ServerKey,
    work: (job: Job) => Promise<ServerStatus>,
  ): Promise<ServerStatus> {
    for (const [other, run] of this.running) {
      const isRepeat = run.slot === slot && other.kind === kind && other.listing.ref === listing.ref;
      if (isRepeat && !other.signal.aborted) return run.done;
    }
    const job = new Job(kind, listing, () => this.changes.fire(), this.workspace.onDidChange);
    const queue = this.queues.get(slot) ?? new Queue();
    this.queues.set(slot, queue);
    const done = queue
      .run(() => this.runOrUndo(job, work))
      .finally(() => {
        this.running.delete(job);
        if (this.running.size === 0) this.cleanups.clear();
        this.changes.fire();
      });
    this.running.set(job, { slot, done });
    this.changes.fire();
    return done;
  }

  private async runOrUndo(job: Job, work: (job: Job) => Promise<ServerStatus>): Promise<ServerStatus> {
    try {
      job.signal.throwIfAborted();
      const status = await work(job);
      job.signal.throwIfAborted();
      return status;
    } catch (error) {
      const cause: unknown = job.signal.aborted ? job.signal.reason : error;
      job.cancel();
      try {
        await job.undo?.();
      } catch (undoError) {
        const { name } = job.listing.entry;
        throw failure('config', `The ${job.kind} of ${name} was stopped, but not undone. ${messageOf(undoError)}`);
      }
      throw cause;
    }
  }

  /** Asks until the answers are saved, or the user puts it off. */
  private async collect(job: Job, saved: SavedServer, { enable }: { enable: boolean }): Promise<boolean> {
    const form = new SetupForm(job.listing.entry, saved);
    let request: SetupRequest = form.request;
    for (;;) {
      const { proceed, values = {} } = await job.ask({ stage: 'setup', request }, this.untilEdited(saved));
      if (!proceed) return false;
      request = { ...form.request, errors: await form.errorsIn(values) };
      if (Object.keys(request.errors).length > 0) continue;
      const draft = form.draft(values);
      const { enabled: _enabled, ...enabledEntry } = draft.entry;
      try {
        await this.replace(job, saved, enable ? { ...draft, entry: enabledEntry } : draft);
        return true;
      } catch (error) {
        if (problemOf(error).kind !== 'config') throw error;
        request = { ...request, problem: messageOf(error) };
      }
    }
  }

  private async replace(job: Job, { status, revision }: SavedServer, draft: ServerDraft): Promise<void> {
    job.signal.throwIfAborted();
    const restore = job.undo ? undefined : await this.workspace.edits.checkpoint(status.key, draft);
    await this.workspace.edits.replace(status.scope.id, { id: status.id, revision }, draft);
    // A server that the user removed meanwhile stays removed.
    job.undo ??= async () => this.workspace.server(status.key) && restore?.();
  }

  private async bringUp(job: Job, key: ServerKey): Promise<ServerStatus> {
    const isWaiting = (): boolean => this.workspace.server(key)?.state === 'needs-approval';
    if (isWaiting()) await job.ask({ stage: 'approval' }, () => (isWaiting() ? undefined : { proceed: true }));
    if (isWaiting()) return this.saved(key).status;

    const status = await this.connect(job, key);
    // A server that takes both a key and a sign-in refuses the key alone.
    const wantsBoth = job.listing.entry.signIn && status.problem?.fixes?.some(({ action }) => action === 'sign-in');
    if (status.state !== 'needs-sign-in' && !wantsBoth) return status;
    job.enter({ stage: 'sign-in' });
    await abortable(this.host.signIn(key, job.signal), job.signal);
    return this.connect(job, key);
  }

  private connect(job: Job, key: ServerKey): Promise<ServerStatus> {
    job.enter({ stage: 'connecting' });
    return this.workspace.settled(this.saved(key).status.key, job.signal);
  }

  /** A question about an entry lapses when the user edits the entry by other means. */
  private untilEdited({ status, revision }: SavedServer): () => Answer | undefined {
    return () => (this.workspace.edits.read(status.key)?.revision === revision ? undefined : { proceed: false });
  }

  private saved(key: ServerKey): SavedServer {
    const saved = savedServer(this.workspace, key);
    if (!saved) throw failure('cancelled', 'The server was removed.');
    return saved;
  }
}
