import type { SignInUi } from '../connection/oauth/types';
import type { Disposable } from '../contracts/events';
import type { ServerKey } from '../contracts/identity';
import { withBinding } from './calls/binding';
import { callTool, refuseCall } from './calls/callPath';
import { ServerFeatures } from './calls/features';
import type { WorkspaceContext } from './context';
import { Decisions } from './edits/decisions';
import { ServerEdits } from './edits/edits';
import type { KeyOffers } from './edits/keyOffers/types';
import { SandboxDecisions } from './edits/sandboxing';
import { signOut } from './edits/signOut';
import { Trials } from './edits/trial';
import type { SavedCalls } from './savedCalls/types';
import type { Placement } from './servers/gate';
import { placementsOf, watchIdentities } from './servers/placements';
import { WorkspaceServer } from './servers/server';
import type { ScopeFile, ServerSet } from './servers/serverSet';
import type { Caller, CallReply } from './types';

/** All that a workspace does with servers. Most windows have none, so this code loads with the first. */
export class ServerWork {
  readonly features: ServerFeatures;
  readonly edits: ServerEdits;
  readonly sandboxing: SandboxDecisions;
  readonly trust: Decisions;
  readonly trials: Trials;

  constructor(
    private readonly context: WorkspaceContext,
    private readonly set: ServerSet,
  ) {
    this.features = new ServerFeatures(set);
    this.edits = new ServerEdits(context, set);
    this.edits.onDidRename((rename) => void this.savedCalls().then((calls) => calls.follow(rename)));
    this.trust = new Decisions(set);
    this.sandboxing = new SandboxDecisions(context, set, this);
    this.trials = new Trials(context);
  }

  placements(files: readonly ScopeFile[]): Placement[] {
    return placementsOf(this.context.vault, files);
  }

  watchIdentities(placements: readonly Placement[], onChange: () => void): Disposable[] {
    return watchIdentities(this.context.vault, placements, onChange);
  }

  createServer(placement: Placement): WorkspaceServer {
    return new WorkspaceServer(this.context, placement);
  }

  async call(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<CallReply> {
    return callTool(this.context, { server: this.set.get(key), toolName, args, caller });
  }

  async refuseCall(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<string> {
    return refuseCall(this.context, { server: this.set.get(key), toolName, args, caller });
  }

  async restart(key: ServerKey, guests: readonly ServerSet[]): Promise<void> {
    const reassessing = guests.map(async (set) => set.find(key)?.assessor.reassess());
    const [server] = await Promise.all([this.set.fresh(key), ...reassessing]);
    const instances = [this.set, ...guests].flatMap((set) => set.find(key)?.lease?.instance ?? []);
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

  async signOut(key: ServerKey, restart: () => Promise<void>): Promise<void> {
    await signOut(this.context, this.set.get(key), restart);
  }

  async savedCalls(): Promise<SavedCalls> {
    const { FiledCalls } = await import('./savedCalls/savedCalls');
    return new FiledCalls(this.context, this.set);
  }

  async keyOffers(): Promise<KeyOffers> {
    const { GivenKeys } = await import('./edits/keyOffers/offers');
    return new GivenKeys(this.context, this.set, this.edits);
  }
}
