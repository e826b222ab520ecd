import type { SignInUi } from '../connection/oauth/types';
import { Queue, withDeadline } from '../contracts/async';
import type { ServerDraft } from '../contracts/config';
import { paced, type Event } from '../contracts/events';
import type { Scope, ServerKey } from '../contracts/identity';
import { PatchbayError, type Problem } from '../contracts/problem';
import { DEFAULT_SETTINGS, type Settings } from '../contracts/settings';
import type { Overview, ServerStatus } from '../contracts/status';
import type { NamedTool, OfferedTool, ToolRef, ToolRow, ToolSnapshot } from '../contracts/tools';
import type { Trace } from '../pool/trace/trace';
import type { ActivityLog } from './calls/activity';
import { withBinding } from './calls/binding';
import { callTool, refuseCall } from './calls/callPath';
import { ServerFeatures } from './calls/features';
import { Lookup } from './calls/lookup';
import type { HostContext, WorkspaceContext } from './context';
import { Decisions } from './edits/decisions';
import { ServerEdits } from './edits/edits';
import type { KeyOffers } from './edits/keyOffers/types';
import { LayerDecisions } from './edits/layering';
import { SandboxDecisions } from './edits/sandboxing';
import { signOut } from './edits/signOut';
import { Trials } from './edits/trial';
import { Publisher } from './published/publisher';
import { ServerSet } from './servers/serverSet';
import type { Caller, CallReply, Replaces, Role, Trial, Workspace } from './types';

export const CLOSING: Problem = { kind: 'unavailable', message: 'Patchbay is closing.' };
/** A locked keyring delays its own servers, and nothing else for longer than this. */
const FIRST_LOOK_MS = 10_000;
const PAUSE_MS_PER_SERVER = 2;

export class LiveWorkspace implements Workspace {
  settings: Settings = { ...DEFAULT_SETTINGS, workspaceTrusted: false };
  readonly onDidChange: Event<ReadonlySet<ServerKey>>;
  readonly onDidChangeAny: Event<void>;
  readonly activity: ActivityLog;
  readonly features: ServerFeatures;
  readonly edits: ServerEdits;
  readonly layering: LayerDecisions;
  readonly sandboxing: SandboxDecisions;
  readonly trust: Decisions;

  private readonly context: WorkspaceContext;
  private readonly set: ServerSet;
  private readonly publisher: Publisher;
  private readonly lookup: Lookup;
  private readonly trials: Trials;
  private readonly configuring = new Queue();
  private readonly guests = new Set<LiveWorkspace>();
  private scopes: readonly Scope[] = [];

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
    this.activity = shared.activity;
    this.set = new ServerSet(this.context);
    this.publisher = new Publisher(this.context, this.set);
    this.onDidChange = this.publisher.onDidChange;
    this.onDidChangeAny = paced(this.onDidChange, () => this.set.all().length * PAUSE_MS_PER_SERVER);
    this.lookup = new Lookup(this.set);
    this.features = new ServerFeatures(this.set);
    this.edits = new ServerEdits(this.context, this.set);
    this.layering = new LayerDecisions(this.set);
    this.trust = new Decisions(this.set);
    this.sandboxing = new SandboxDecisions(this.context, this.set, this);
    this.trials = new Trials(this.context);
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
    return this.set.find(key)?.view.rows ?? [];
  }

  findTool(ref: ToolRef, signal?: AbortSignal): Promise<NamedTool | undefined> {
    return this.lookup.findTool(ref, signal);
  }

  async call(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<CallReply> {
    return callTool(this.context, { server: this.set.get(key), toolName, args, caller });
  }

  async refuseCall(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<string> {
    return refuseCall(this.context, { server: this.set.get(key), toolName, args, caller });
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
    const guests = [...this.guests].map(async ({ set }) => set.find(key)?.assessor.reassess());
    const [server] = await Promise.all([this.set.fresh(key), ...guests]);
    const instances = [this, ...this.guests].flatMap(({ set }) => set.find(key)?.lease?.instance ?? []);
    this.context.pool.retire(key, instances, { kind: 'unavailable', message: 'It was restarted.' });
    server.lease?.instance.start();
  }

  async refreshTools(key: ServerKey): Promise<void> {
    const server = this.set.get(key);
    await withBinding(server, { name: 'Patchbay' }, `Listing the tools of "${server.label}"`, async (binding) => {
      await (await binding.connect()).refreshTools();
      await server.tools.caughtUp();
    });
  }

  async signIn(key: ServerKey, ui: SignInUi, signal: AbortSignal): Promise<void> {
    const server = this.set.get(key);
    await withBinding(server, { name: 'Patchbay', signal }, `The sign-in to "${server.label}"`, async (binding) => {
      await binding.settle();
      await (await binding.instance.signIn.session()).signIn(ui, binding.signal);
    });
  }

  async signOut(key: ServerKey): Promise<void> {
    await signOut(this.context, this.set.get(key), () => this.restart(key));
  }

  async trial(scopeId: string, draft: ServerDraft, replaces?: Replaces): Promise<Trial> {
    return this.trials.prepare(this.set.file(scopeId).scope, draft, replaces);
  }

  async keyOffers(): Promise<KeyOffers> {
    const { GivenKeys } = await import('./edits/keyOffers/offers');
    return new GivenKeys(this.context, this.set, this.edits);
  }

  openTrace(key: ServerKey, signal: AbortSignal): Promise<Trace> {
    return this.context.pool.openTrace(key, signal);
  }

  redact(key: ServerKey, text: string): string {
    return (this.set.find(key)?.masks ?? this.context.pool).redact(text);
  }

  async close(): Promise<void> {
    this.options.onClose();
    const guests = [...this.guests].map((guest) => guest.close());
    await Promise.all([...guests, this.set.close(CLOSING), this.trials.close(CLOSING)]);
    this.publisher.dispose();
  }

  private async apply(mustReassess: boolean): Promise<void> {
    this.trials.enforcePolicy();
    for (const server of this.set.all()) {
      if (mustReassess) void server.assessor.reassess();
      server.reconcile();
    }
    const following = this.options.role === 'window' ? this.activity.follow(this.context.folders()) : undefined;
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
