import { secretNames } from '../../config/template';
import { watchFile } from '../../config/watch';
import { Emitter, type Disposable } from '../../contracts/events';
import { hasAuthorizationHeader } from '../../contracts/launch';
import { problemOf } from '../../contracts/problem';
import { UnreadableDocument } from '../../storage/document';
import { findApproval } from '../../trust/approval';
import { EMPTY_RECORD, type TrustRecord } from '../../trust/record';
import { OutOfReach } from '../../trust/secretStorage/values';
import type { ServerVault } from '../../trust/serverVault';
import type { WorkspaceContext } from '../context';
import { assess, checkoutOf, readSecrets, type Assessment } from './assessment';
import type { Assessed, Placement } from './gate';

/** Keeps what an entry expands to, and its approval, in step with its secrets and files. */
export class Assessor implements Disposable {
  private readonly changes = new Emitter();
  readonly onDidAssess = this.changes.event;
  private assessed: Assessed = { record: EMPTY_RECORD };
  private assessing?: Promise<void>;
  private isStale = false;
  private isDisposed = false;
  private fileWatchers = new Map<string, Disposable>();
  private readonly subscriptions: readonly Disposable[];

  constructor(
    private readonly context: WorkspaceContext,
    private readonly vault: ServerVault,
    private placement: Placement,
  ) {
    const reassess = (): void => void this.reassess();
    this.subscriptions = [vault.onDidChangeValues(reassess), vault.watch(vault.trust, reassess)];
    reassess();
  }

  get current(): Assessed {
    return this.assessed;
  }

  /** Set while a change is being looked at. */
  get pending(): Promise<void> | undefined {
    return this.assessing;
  }

  place(placement: Placement): void {
    const isEdited = placement.config.revision !== this.placement.config.revision;
    this.placement = placement;
    if (isEdited) void this.reassess();
  }

  /** Requests made during a round share one more. */
  reassess(): Promise<void> {
    if (this.isDisposed) return Promise.resolve();
    this.isStale = true;
    return (this.assessing ??= this.assessUntilCurrent());
  }

  dispose(): void {
    this.isDisposed = true;
    this.changes.dispose();
    for (const disposable of [...this.subscriptions, ...this.fileWatchers.values()]) disposable.dispose();
  }

  private async assessUntilCurrent(): Promise<void> {
    while (this.isStale && !this.isDisposed) {
      await this.vault.settled();
      this.isStale = false;
      const watched = this.fileWatchers;
      const { assessment, record } = await this.read();
      // A new watcher does not report what has changed since its file was read.
      this.isStale ||= [...this.fileWatchers.keys()].some((path) => !watched.has(path));
      if (this.isStale || this.isDisposed) continue;
      const approval = assessment?.prepared && findApproval(record, assessment.prepared.wanted);
      this.assessed = { assessment, record, approval };
    }
    this.assessing = undefined;
    this.changes.fire();
  }

  private async read(): Promise<{ assessment?: Assessment; record: TrustRecord }> {
    const { context, vault, placement, assessed } = this;
    const { entry } = placement.config;
    // An untrusted workspace does not even get to choose which files are read.
    if (!entry || !context.settings().workspaceTrusted) return { record: assessed.record };
    try {
      const [secrets, record = EMPTY_RECORD] = await Promise.all([
        readSecrets(vault, secretNames(entry), assessed.assessment?.secrets),
        vault.trust.read(),
      ]);
      let assessment = await assess(context, placement, entry, secrets);
      const isApproved = ({ prepared }: Assessment): unknown => prepared && findApproval(record, prepared.wanted);
      const { key, scope } = placement;
      // A window on the worktree approves a user's server for that folder, and not for its main checkout.
      if (scope.folder === undefined && checkoutOf(context, key, scope) && !isApproved(assessment)) {
        const own = await assess(context, placement, entry, secrets, '');
        if (isApproved(own)) assessment = own;
      }
      this.watchFiles(assessment.files);
      const launch = assessment.prepared?.resolved.launch;
      const usesSignIn = launch?.kind === 'remote' && !hasAuthorizationHeader(launch);
      const outOfReach = usesSignIn ? await vault.signInObstacle(launch.url) : undefined;
      return { assessment: { ...assessment, outOfReach }, record };
    } catch (error) {
      if (error instanceof UnreadableDocument) this.watchFiles([error.path]);
      const secrets = new Map(secretNames(entry).map((name) => [name, undefined]));
      const cause = error instanceof OutOfReach ? { outOfReach: error.problem } : { problem: problemOf(error) };
      return { assessment: { secrets, files: [], ...cause }, record: assessed.record };
    }
  }

  private watchFiles(paths: readonly string[]): void {
    if (this.isDisposed) return;
    const previous = this.fileWatchers;
    this.fileWatchers = new Map(
      paths.map((path) => [path, previous.get(path) ?? watchFile(path, () => void this.reassess())]),
    );
    for (const [path, watcher] of previous) if (!this.fileWatchers.has(path)) watcher.dispose();
  }
}
