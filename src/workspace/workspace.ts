import type { SignInUi } from '../connection/oauth/types';
import { Queue, withDeadline } from '../contracts/async';
import type { CheckReport } from '../contracts/check';
import type { ServerDraft } from '../contracts/config';
import { Deferred } from '../contracts/deferred';
import { paced, type Event } from '../contracts/events';
import type { Scope, ServerKey } from '../contracts/identity';
import { PatchbayError, type Problem } from '../contracts/problem';
import { DEFAULT_SETTINGS, type Settings } from '../contracts/settings';
import type { Overview, ServerStatus } from '../contracts/status';
import type { NamedTool, OfferedTool, ToolRef, ToolRow, ToolSnapshot } from '../contracts/tools';
import type { Trace } from '../pool/trace/trace';
import { Lookup } from './calls/lookup';
import type { FolderContext, HostContext } from './context';
import type { KeyOffers } from './edits/keyOffers/types';
import { LayerDecisions } from './edits/layering';
import { Publisher } from './published/publisher';
import type { SavedCalls } from './savedCalls/types';
import { ServerSet } from './servers/serverSet';
import type { ServerWork } from './serverWork';
import type {
  Activity,
  Caller,
  CallReply,
  Edits,
  Features,
  Replaces,
  Role,
  Sandboxing,
  Trial,
  Trust,
  Workspace,
} from './types';

export const CLOSING: Problem = { kind: 'unavailable', message: 'Patchbay is closing.' };
/** A locked keyring delays its own servers, and nothing else for longer than this. */
const FIRST_LOOK_MS = 10_000;
const PAUSE_MS_PER_SERVER = 2;

export class LiveWorkspace implements Workspace {
  settings: Settings = { ...DEFAULT_SETTINGS, workspaceTrusted: false };
  readonly onDidChange: Event<ReadonlySet<ServerKey>>;
  readonly onDidChangeAny: Event<void>;
  readonly activity: Activity;
  readonly features: Features;
  readonly edits: Edits;
  readonly layering: LayerDecisions;
  readonly sandboxing: Sandboxing;
  readonly trust: Trust;

  private readonly context: FolderContext;
  private readonly set: ServerSet;
  private readonly publisher: Publisher;
  private readonly lookup: Lookup;
  private readonly work: Deferred<ServerWork>;
  private readonly configuring = new Queue();
  private readonly guests = new Set<LiveWorkspace>();
  private scopes: readonly Scope[] = [];
  private followsHistory = false;

  constructor(
    private readonly shared: HostContext,
    private readonly options: {
      readonly role: Role;
      readonly place?: (scope: Scope) => Scope;
      readonly onClose: () => void;
    },
  ) {
    this.context = {
      ...shared,
      role: options.role,
      settings: () => this.settings,
      folders: () => this.scopes.filter(({ folder }) => folder !== undefined),
    };
    this.activity = shared.activity.part<Activity>((activity) => activity, {
      records: () => [],
      details: () => undefined,
      argumentsToRepeat: (_id, _to, edited) => edited,
      clear: () => undefined,
      onDidChange: shared.activity.event(({ onDidChange }) => onDidChange),
    });
    this.work = new Deferred(async () => {
      const [{ ServerWork }, vault, pool, activity] = await Promise.all([
        import('./serverWork'),
        shared.vault.load(),
        shared.pool.load(),
        shared.activity.load(),
      ]);
      return new ServerWork({ ...this.context, vault, pool, activity }, this.set);
    });
    this.set = new ServerSet(this.context, this.work);
    this.publisher = new Publisher(this.context, this.set);
    this.onDidChange = this.publisher.onDidChange;
    this.onDidChangeAny = paced(this.onDidChange, () => this.set.all().length * PAUSE_MS_PER_SERVER);
    this.lookup = new Lookup(this.set);
    this.layering = new LayerDecisions(this.set);
    this.features = this.work.part<Features>(({ features }) => features, {
      onNotification: this.work.event(({ features }) => features.onNotification),
    });
    this.edits = this.work.part<Edits>(({ edits }) => edits, {
      read: () => undefined,
      onDidRename: this.work.event(({ edits }) => edits.onDidRename),
    });
    this.trust = this.work.part<Trust>(({ trust }) => trust, {
      permission: () => 'default',
      toolChanges: () => [],
      ownToolChanges: () => [],
    });
    this.sandboxing = this.work.part<Sandboxing>(({ sandboxing }) => sandboxing, { dismissDenials: () => undefined });
  }

  async configure(scopes: readonly Scope[], settings: Settings): Promise<void> {
    const workspaces = [this, ...this.guests];
    const premises = (): string => JSON.stringify([this.context.folders(), this.settings.workspaceTrusted]);
    const before = premises();
    // Before any wait: a stricter policy holds from this moment. And for all at once, so that their leases stay equal.
    for (const workspace of workspaces) {
      const { place } = workspace.options;
      Object.assign(workspace, { scopes: place ? scopes.map(place) : scopes, settings });
    }
    await Promise.all(workspaces.map((workspace) => workspace.apply(premises() !== before)));
  }

  async openGuest(place?: (scope: Scope) => Scope): Promise<Workspace> {
    if (this.set.isClosed) throw new PatchbayError(CLOSING);
    const guest: LiveWorkspace = new LiveWorkspace(this.shared, {
      role: 'guest',
      place,
      onClose: () => this.guests.delete(guest),
    });
    this.guests.add(guest);
    await guest.configure(this.scopes, this.settings);
    return guest;
  }

  async followHistory(): Promise<void> {
    this.followsHistory = true;
    await (await this.shared.activity.load()).follow(this.context.folders());
  }

  async reload(): Promise<void> {
    await this.set.reload();
    await this.assessed();
  }

  overview(): Overview {
    return this.publisher.overview();
  }

  servers(): readonly ServerStatus[] {
    return this.publisher.servers();
  }

  server(key: ServerKey): ServerStatus | undefined {
    return this.publisher.published(key)?.status;
  }

  snapshot(): ToolSnapshot {
    return this.publisher.snapshot();
  }

  toolsOf(key: ServerKey): readonly OfferedTool[] {
    return this.publisher.published(key)?.tools ?? [];
  }

  toolRows(key: ServerKey): readonly ToolRow[] {
    return this.publisher.published(key)?.rows ?? [];
  }

  findTool(ref: ToolRef, signal?: AbortSignal): Promise<NamedTool | undefined> {
    return this.lookup.findTool(ref, signal);
  }

  async call(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<CallReply> {
    return (this.work.value ?? (await this.work.load())).call(key, toolName, args, caller);
  }

  async refuseCall(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<string> {
    return (await this.work.load()).refuseCall(key, toolName, args, caller);
  }

  async started(key: ServerKey, signal?: AbortSignal): Promise<ServerStatus | undefined> {
    await this.lookup.started(key, signal);
    return this.server(key);
  }

  async settled(key: ServerKey, signal?: AbortSignal): Promise<ServerStatus> {
    await this.lookup.start(key, signal);
    return this.publisher.statusOf(this.set.get(key));
  }

  async restart(key: ServerKey): Promise<void> {
    await (
      await this.work.load()
    ).restart(
      key,
      [...this.guests].map(({ set }) => set),
    );
  }

  async refreshTools(key: ServerKey): Promise<void> {
    await (await this.work.load()).refreshTools(key);
  }

  async signIn(key: ServerKey, ui: SignInUi, signal: AbortSignal): Promise<void> {
    await (await this.work.load()).signIn(key, ui, signal);
  }

  async signOut(key: ServerKey): Promise<void> {
    await (await this.work.load()).signOut(key, () => this.restart(key));
  }

  async trial(scopeId: string, draft: ServerDraft, replaces?: Replaces): Promise<Trial> {
    return (await this.work.load()).trials.prepare(this.set.file(scopeId).scope, draft, replaces);
  }

  async keyOffers(): Promise<KeyOffers> {
    return (await this.work.load()).keyOffers();
  }

  async openTrace(key: ServerKey, signal: AbortSignal): Promise<Trace> {
    return (await this.shared.pool.load()).openTrace(key, signal);
  }

  async savedCalls(): Promise<SavedCalls> {
    return (await this.work.load()).savedCalls();
  }

  async check(key: ServerKey): Promise<CheckReport | undefined> {
    const facts = this.set.find(key)?.view.facts;
    const slips = this.set.find(key)?.lease?.instance.connection?.slips ?? [];
    const shown = [...slips].map(([slip, severity]) => [this.redact(key, slip), severity] as const);
    return facts && (await import('./check/report')).checkReport(facts, shown);
  }

  redact(key: ServerKey, text: string): string {
    return (this.set.find(key)?.masks ?? this.shared.pool.value)?.redact(text) ?? text;
  }

  async close(): Promise<void> {
    this.options.onClose();
    const guests = [...this.guests].map((guest) => guest.close());
    await Promise.all([...guests, this.set.close(CLOSING), this.work.value?.trials.close(CLOSING)]);
    this.publisher.dispose();
  }

  private async apply(mustReassess: boolean): Promise<void> {
    this.work.value?.trials.enforcePolicy();
    for (const server of this.set.all()) {
      if (mustReassess) void server.assessor.reassess();
      server.reconcile();
    }
    const following = this.followsHistory ? this.followHistory() : undefined;
    await Promise.all([this.configuring.run(() => this.set.setScopes(this.scopes)), following]);
    await this.assessed();
  }

  private async assessed(): Promise<void> {
    const assessing = this.set.all().map(async ({ assessor, tools }) => {
      await assessor.pending;
      await tools.caughtUp();
    });
    await withDeadline(Promise.all(assessing), FIRST_LOOK_MS, () => []);
  }
}
