import type { ConfigEntry } from '../../config/types';
import type { Answerer, ServerNotification } from '../../connection/types';
import type { StartMode } from '../../contracts/config';
import { Emitter, type Disposable } from '../../contracts/events';
import type { Scope, ServerKey } from '../../contracts/identity';
import type { Provenance } from '../../contracts/layers';
import type { QuestionOrigin } from '../../contracts/messages/questions';
import type { Log } from '../../contracts/ports';
import type { Problem } from '../../contracts/problem';
import type { DenialLog } from '../../pool/denialLog';
import type { Lease } from '../../pool/pool';
import { redactingLog } from '../../pool/redactingLog';
import { digest } from '../../trust/digest';
import { maySample, withSampling } from '../../trust/permissions';
import { EMPTY_RECORD, type TrustRecord } from '../../trust/record';
import type { ServerMasks } from '../../trust/redaction';
import type { ServerVault } from '../../trust/serverVault';
import type { WorkspaceContext } from '../context';
import { clientCapabilities, createAnswerer, rootsOf } from '../questions';
import type { Caller } from '../types';
import { checkoutOf, credentialsIn, type Assessment } from './assessment';
import { Assessor } from './assessor';
import { availabilityOf, type Availability } from './availability';
import { barrierOf, type Assessed, type Barrier, type Placement } from './gate';
import { KnownTools, type SavedLists } from './knownTools';
import { ServerView } from './serverView';

const CHANGED: Problem = { kind: 'unavailable', message: 'Its configuration or one of its secrets has changed.' };
const MOVED: Problem = { kind: 'unavailable', message: 'The workspace folders have changed.' };
const UNUSED_SECONDS = 0.5;

/** A lease, with the hash of the approval that allows it. */
export type ApprovedLease = Lease & {
  readonly approval: string;
  readonly isPrivate: boolean;
  readonly isWaived: boolean;
};

/** One server of one scope, for as long as it is there. It holds a lease exactly while nothing bars it. */
export class WorkspaceServer {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly notifications = new Emitter<ServerNotification>();
  readonly onNotification = this.notifications.event;
  readonly key: ServerKey;
  readonly vault: ServerVault;
  readonly masks: ServerMasks;
  readonly denials: DenialLog;
  readonly log: Log;
  readonly assessor: Assessor;
  readonly tools: KnownTools;
  readonly view: ServerView;

  wasUsed = false;
  private held?: ApprovedLease;
  private removal?: Barrier;
  private readonly denialWatch: Disposable;

  constructor(
    private readonly context: WorkspaceContext,
    private placement: Placement,
  ) {
    this.key = placement.key;
    this.vault = context.vault.of(this.key);
    this.masks = context.pool.masksOf(this.key);
    this.denials = context.pool.denialsOf(this.key);
    this.denialWatch = this.denials.onDidChange(() => this.reconcile());
    this.log = redactingLog(() => context.host.serverLog(this.label), this.masks.redactDiagnostics);
    this.assessor = new Assessor(context, this.vault, placement);
    this.tools = new KnownTools(this.vault, this.masks.redactOwn);
    this.view = new ServerView(this.masks.redactOwn, this.facts(this.barrier()));
    this.tools.onDidChange(() => this.reconcile());
    this.assessor.onDidAssess(() => {
      const { assessment } = this.assessed;
      if (assessment) this.masks.configure(credentialsIn(assessment));
      this.reconcile();
    });
  }

  get scope(): Scope {
    return this.placement.scope;
  }

  get config(): ConfigEntry {
    return this.placement.config;
  }

  get provenance(): Provenance {
    return this.placement.provenance;
  }

  get label(): string {
    return this.placement.label;
  }

  get route(): string {
    return this.placement.route;
  }

  get assessed(): Assessed {
    return this.assessor.current;
  }

  get availability(): Availability {
    return this.view.facts.availability;
  }

  get lease(): ApprovedLease | undefined {
    return this.held;
  }

  /** A user's server has lists for each folder that it was approved for. */
  get savedLists(): SavedLists {
    const folder = this.scope.folder === undefined ? this.assessed.approval?.context : undefined;
    const prefix = folder ? `${digest(folder)}.` : '';
    const { vault } = this;
    return {
      tools: vault.document('tools', prefix),
      prompts: vault.document('prompts', prefix),
      resources: vault.document('resources', prefix),
    };
  }

  get savesLists(): boolean {
    return this.context.role !== 'guest' && !this.isWatchedInWorktree;
  }

  /** A save is about to bring a new list. */
  get awaitsNewTools(): boolean {
    const instance = this.lease?.instance;
    return Boolean(instance?.isWatched && (instance.awaitsNewCode || this.availability.condition.state === 'starting'));
  }

  place(placement: Placement): void {
    const summary = ({ config, ...rest }: Placement): string => JSON.stringify([config.revision, rest]);
    if (summary(placement) === summary(this.placement)) return;
    const policies = [this.placement, placement].map(({ config }) => JSON.stringify(config.entry?.sandbox));
    this.placement = placement;
    this.assessor.place(placement);
    if (policies[0] !== policies[1]) this.denials.forget();
    this.reconcile();
  }

  /** Takes, renews or gives up its lease, to match its configuration, its approval and the settings. */
  reconcile(): void {
    const barrier = this.barrier();
    const { assessment } = this.assessed;
    const { held } = this;
    if (barrier) this.release(barrier.problem);
    else if (held?.approval !== assessment?.prepared?.wanted.hash) this.release(CHANGED);
    else if (held?.isPrivate !== this.isPrivate || held.isWaived !== this.isWaived) this.release(CHANGED);
    else if (!held.renew()) this.release(MOVED);

    if (!this.assessor.pending && !this.removal) {
      if (!barrier && !this.held && assessment) this.takeLease(assessment);
      this.tools.restore(this.savedLists, { renewsFindings: this.context.role === 'window' && this.savesLists });
    }
    this.view.update(this.facts(barrier));
    if (this.lease) this.drive(this.lease);
    this.changes.fire();
  }

  answerer(caller?: Caller, call?: QuestionOrigin['call']): Answerer {
    const approval = this.assessed.approval?.hash;
    return createAnswerer({
      label: () => this.label,
      prompts: this.context.host.questions,
      folders: () => this.folders,
      redact: this.masks.redact,
      elicit: caller?.elicit,
      origin: { serverKey: this.key, caller: caller?.name, call },
      consent: {
        granted: () => maySample(this.assessed.record, approval),
        grant: () => this.changeRecord((record) => withSampling(record, approval)),
      },
    });
  }

  async changeRecord(change: (record: TrustRecord) => TrustRecord): Promise<void> {
    await this.vault.update(this.vault.trust, (record) => change(record ?? EMPTY_RECORD));
    await this.assessor.pending;
  }

  /** Resolves once its processes have ended and it will store nothing more. */
  async remove(problem: Problem): Promise<void> {
    this.removal = { state: 'disabled', problem };
    this.assessor.dispose();
    this.denialWatch.dispose();
    this.reconcile();
    // The file's other readers let go of a shared instance in this same turn.
    await this.tools.close();
    await this.context.pool.ended(this.key);
  }

  get folders(): readonly Scope[] {
    return this.config.entry?.roots === false ? [] : this.context.folders();
  }

  /** Its code is a branch's, and what is stored stays the main checkout's. */
  private get isWatchedInWorktree(): boolean {
    return this.lease?.instance.isWatched === true && checkoutOf(this.context, this.key, this.scope) !== '';
  }

  private get isPrivate(): boolean {
    return !(this.config.entry?.share ?? this.context.role !== 'agent');
  }

  /** The user lets this configuration run without its sandbox. */
  private get isWaived(): boolean {
    const { approval, record } = this.assessed;
    return (
      approval !== undefined && record.unconfined === approval.configHash && !this.context.settings().requireSandbox
    );
  }

  private get start(): StartMode {
    return this.config.entry?.start ?? this.context.settings().start;
  }

  private get startsOnDemand(): boolean {
    const { role } = this.context;
    const hasOwnInstance = this.isPrivate || this.folders.some(({ checkout }) => checkout);
    return this.start === 'on-demand' || role === 'agent' || (role === 'guest' && hasOwnInstance);
  }

  /** An instance that a caller needed only for the list of tools ends soon after that. */
  private get idleSeconds(): number | undefined {
    if (this.availability.kind !== 'offered' || !this.startsOnDemand) return undefined;
    if (this.context.role !== 'window' && !this.wasUsed) return UNUSED_SECONDS;
    return this.start === 'on-demand' ? this.context.settings().idleSeconds : undefined;
  }

  private barrier(): Barrier | undefined {
    return this.removal ?? barrierOf(this.placement, this.assessed, this.context.settings());
  }

  private facts(barrier: Barrier | undefined): ServerView['facts'] {
    const { placement, assessed, start, lease, tools, startsOnDemand } = this;
    return {
      ...{ placement, assessed, start, settings: this.context.settings(), known: tools.record },
      availability: availabilityOf({ barrier, leased: lease, known: tools.record, startsOnDemand }),
      warnings: [lease?.instance.connection, lease?.instance.restarter, tools].flatMap((part) => part?.warnings ?? []),
      isWaived: this.isWaived,
      denials: this.denials.all,
      isDebugged: lease?.instance.isDebugged || undefined,
      signedIn: lease?.instance.signIn.isSignedIn ?? false,
      protocolVersion: lease?.instance.connection?.protocolVersion,
    };
  }

  private takeLease(assessment: Assessment): void {
    const { context, key, isPrivate, isWaived } = this;
    const { prepared } = assessment;
    if (!prepared?.resolved.launch) return;
    const launch = { ...prepared.resolved.launch, ...(isWaived && { sandbox: undefined }) };
    const lease = context.pool.lease({
      ...{ key, launch, isPrivate, keys: prepared.keys, answerer: this.answerer() },
      holder: context,
      credentials: credentialsIn(assessment),
      capabilities: clientCapabilities(context.host.questions, launch.roots),
      roots: () => rootsOf(this.folders).roots,
      timeouts: () => (this.assessed.assessment?.prepared ?? prepared).resolved.timeouts,
      idleSeconds: () => this.idleSeconds,
      reconsidering: () => this.assessor.pending,
      log: () => context.host.serverLog(this.label),
      warn: (message) => context.warn(this.label, message),
    });
    lease.instance.watchFiles();
    const listeners = [
      lease.instance.onDidChange(() => this.reconcile()),
      lease.instance.onNotification((notification) => this.notifications.fire(notification)),
    ];
    const held = (this.held = { ...lease, isPrivate, isWaived, approval: prepared.wanted.hash });
    lease.ended.addEventListener('abort', () => {
      for (const listener of listeners) listener.dispose();
      if (this.held !== held) return;
      this.held = undefined;
      this.reconcile();
    });
  }

  private release(reason: Problem): void {
    const { lease } = this;
    if (!lease) return;
    this.held = undefined;
    if (this.context.role === 'window') this.log.info(`Stopping. ${reason.message}`);
    void lease.release(reason);
  }

  /** A server that has no list yet is started to get one, whatever its start mode. */
  private drive({ instance, approval }: ApprovedLease): void {
    const { savesLists, tools } = this;
    tools.receive(instance, approval, {
      save: async (list) => (savesLists ? this.savedLists.tools.write(list) : undefined),
      pinsOwnChanges: !this.isWatchedInWorktree,
    });
    instance.watchIdleness();
    const isUnknown = tools.isUnread || (instance.isWatched && instance.restarter?.sources === undefined);
    const mayWait = this.availability.condition.state === 'idle' || (this.startsOnDemand && isUnknown);
    if (instance.state.kind === 'stopped' && !mayWait) instance.start();
  }
}
