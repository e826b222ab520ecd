import type { CallToolResult, Progress } from '@modelcontextprotocol/client';
import type { SavedServer } from '../config/import/types';
import type { LayeredConfig } from '../config/layers/layeredConfig';
import type { ConfigEntry } from '../config/types';
import type { SignInUi } from '../connection/oauth/types';
import type { ConnectionHost, FeatureMethod, FeatureResult, ServerNotification } from '../connection/types';
import type { CallRecord } from '../contracts/activity';
import type { CheckReport } from '../contracts/check';
import type { ImportOrigin, ServerDraft, ServerEntry } from '../contracts/config';
import type { Disposable, Event } from '../contracts/events';
import type { Scope, ServerKey } from '../contracts/identity';
import type { EditTarget, Runner, WritableLayer } from '../contracts/layers';
import type { ListItems, ListKind } from '../contracts/lists';
import type { Log, SecretStore } from '../contracts/ports';
import type { Problem } from '../contracts/problem';
import type { Denial } from '../contracts/sandbox';
import type { Settings } from '../contracts/settings';
import type { ApprovalRequest, Overview, ReportStep, ServerStatus, TrialReport } from '../contracts/status';
import type { ShownChange, ToolEdit } from '../contracts/toolDifference';
import type {
  Permission,
  NamedTool,
  OfferedTool,
  ToolChange,
  ToolRef,
  ToolRow,
  ToolSnapshot,
} from '../contracts/tools';
import type { Trace } from '../pool/trace/trace';
import type { KeyOffers } from './edits/keyOffers/types';
import type { CallerElicit, QuestionPrompts } from './questions';
import type { SavedCalls } from './savedCalls/types';

export interface CallConfirmation {
  readonly caller: string;
  readonly server: string;
  readonly toolName: string;
  /** Redacted, indented JSON. */
  readonly arguments: string;
}

export interface WarningAction {
  readonly label: string;
  run(): Promise<void>;
}

/** What the core needs of the program that runs it. */
export interface Host extends ConnectionHost {
  readonly home: string;
  readonly secrets: SecretStore;
  readonly log: Log;
  serverLog(label: string): Log;
  showWarning?(message: string, action?: WarningAction): void;
  hasUnsavedChanges?(path: string): boolean;
  /** For an editor: whether it runs this other client's file too, the folder's or else the user's. */
  readonly editorAlsoRuns?: (client: string, isInFolder: boolean) => boolean;
  /** "Always ask". Without it, such calls are refused. */
  confirmCall?(call: CallConfirmation, signal: AbortSignal): Promise<boolean>;
  readonly questions?: QuestionPrompts;
}

export interface Caller {
  /** Shown in Activity and in confirmations. */
  readonly name: string;
  readonly signal?: AbortSignal;
  /** Gets a tool call's id in Activity, before anything is sent. */
  readonly onBegin?: (id: string) => void;
  readonly onProgress?: (progress: Progress) => void;
  /** Takes the questions that this call raises; where it has no answer, Patchbay's own prompt does. */
  readonly elicit?: CallerElicit;
  /** The arguments have been doubles on their way, so a large number may have lost digits. */
  readonly roundsNumbers?: boolean;
}

export interface CallReply {
  /** Its id in Activity. */
  readonly id: string;
  /** Redacted, and whole. */
  readonly result: CallToolResult;
  /** Bounded too: exactly what a model gets. An `isError` result names the server and the tool. */
  readonly forModel: CallToolResult;
}

/** Resources, prompts and completions, behind the same guards as a call. Everything that comes back is redacted. */
export interface Features {
  request<M extends FeatureMethod>(
    key: ServerKey,
    method: M,
    params: Record<string, unknown>,
    caller: Caller,
  ): Promise<FeatureResult<M>>;
  /** What it listed when it last started. */
  saved<K extends ListKind>(key: ServerKey, kind: K): Promise<ListItems[K][]>;
  /** Shared among callers, kept across reconnects, and keeps an on-demand server running. */
  subscribe(key: ServerKey, uri: string, onUpdate: () => void): Promise<Disposable>;
  readonly onNotification: Event<{ readonly key: ServerKey; readonly notification: ServerNotification }>;
}

/** The saved entry that a draft takes the place of. */
export interface Replaces {
  readonly id: string;
  readonly revision: string;
  /** By default `in-place`. */
  readonly target?: EditTarget;
}

export interface NewServer extends ServerDraft {
  readonly origin?: ImportOrigin;
  /** By default `shared`. */
  readonly layer?: WritableLayer;
  /** Set if it takes the place of this saved entry of its name. Only secrets from the user renew an approval. */
  readonly over?: { readonly entry: ServerEntry; readonly by: 'user' | 'program' };
}

export interface Rename {
  readonly from: ServerKey;
  readonly formerId: string;
  readonly to: ServerKey;
}

/** Each is all or nothing, and resolves once `servers()` shows the change. None of them approves anything. */
export interface Edits {
  /** The entry as written, which may hold credentials in plain text. */
  read(key: ServerKey): ConfigEntry | undefined;
  /** What an import compares its servers with. */
  savedIn(scopeId: string): Promise<SavedServer[]>;
  /** With the `trial` that tested it, a draft needs no second approval. */
  add(scopeId: string, drafts: readonly NewServer[], trial?: Trial): Promise<ServerKey[]>;
  /** Secrets left out of the draft are kept, empty and unused ones are deleted, and a rename carries them along. */
  replace(scopeId: string, replaces: Replaces, draft: ServerDraft, trial?: Trial): Promise<ServerKey>;
  /** A switch or a fix: it goes to the personal file where the server's own is tracked or included. */
  update(key: ServerKey, change: (entry: ServerEntry) => ServerEntry): Promise<void>;
  /** With its secrets, approval, permissions and saved list. Resolves once its processes have ended. */
  remove(key: ServerKey): Promise<void>;
  setEnabled(key: ServerKey, enabled: boolean): Promise<void>;
  setToolsEnabled(key: ServerKey, toolNames: readonly string[], enabled: boolean): Promise<void>;
  /** For a value that the user entered: it renews the approval of an approved server. */
  setSecret(key: ServerKey, name: string, value: string): Promise<void>;
  /** Call it before saving this draft. Resolves to a function that takes back that change, and no later one. */
  checkpoint(key: ServerKey, draft: ServerDraft): Promise<() => Promise<void>>;
  /** For a `replace` that gave a server another name. A name changed in the file is a removal and a new server. */
  readonly onDidRename: Event<Rename>;
}

/** Call these only for a click on what the user was shown. */
export interface Trust {
  approve(key: ServerKey, hash: string): Promise<void>;
  /** For the whole server, or for one tool; `undefined` makes a tool follow its server again. */
  setPermission(key: ServerKey, toolName: string | undefined, permission: Permission | undefined): Promise<void>;
  /** What applies to a call of this tool now. */
  permission(key: ServerKey, toolName: string): Permission;
  toolChanges(key: ServerKey): readonly ToolChange[];
  /** What the last save that changed a watched server's tools did to them. It needs no review. */
  ownToolChanges(key: ServerKey): readonly ToolEdit[];
  acceptToolChanges(key: ServerKey, changes: readonly ShownChange[]): Promise<void>;
  /** The server's next request for a model asks the user again. */
  resetSampling(key: ServerKey): Promise<void>;
}

/** What the user decides about a scope's files. Each resolves once `servers()` shows it. */
export interface Layering {
  /** Where a change to this server goes, unless the user says otherwise. */
  defaultTarget(key: ServerKey): Promise<WritableLayer>;
  /** A scope's servers and files as they were last read. They may hold credentials in plain text. */
  read(scopeId: string): Pick<LayeredConfig, 'servers' | 'layers'>;
  /** Names files in `include`, from the folder. Their servers wait for approval. */
  include(scopeId: string, layer: WritableLayer, paths: readonly string[]): Promise<void>;
  /** Takes an item out of the personal file's `include`. What is stored for its servers stays. */
  stopIncluding(scopeId: string, item: string): Promise<void>;
  /** Takes one part, or all, out of what the personal file overrides. Stored secrets stay. */
  resetOverride(key: ServerKey, part?: string): Promise<void>;
  /** Lets an included file outside the folder be read. Call it only for a click on this `location`. */
  consent(scopeId: string, location: string): Promise<void>;
  chooseRunner(scopeId: string, file: string, client: string, runner: Runner): Promise<void>;
}

export interface Sandboxing {
  /** Rejects, with what would mend it, where no sandbox can be made. */
  check(): Promise<void>;
  /** Adds one of its `denials` to its policy. That waits for approval, unless the user has `clicked` on exactly this. */
  allow(key: ServerKey, denial: Pick<Denial, 'access' | 'target'>, isClicked?: boolean): Promise<void>;
  dismissDenials(key: ServerKey): void;
  /** For this machine and this configuration, where there is no sandbox. Call it only for the user's own answer. */
  runWithout(key: ServerKey, generation: string): Promise<void>;
  runWith(key: ServerKey): Promise<void>;
}

/** In memory only, redacted, and dropped oldest first. */
export interface CallDetails {
  readonly arguments: Record<string, unknown>;
  readonly result?: CallToolResult;
  readonly problem?: Problem;
  /** What its sandbox refused meanwhile. The result, or the problem, says so too. */
  readonly denials?: readonly Denial[];
  /** The server's log messages while it ran. */
  readonly log?: readonly string[];
}

export interface Activity {
  /** Newest first: this host's calls, and after `followHistory` those that any host made in the window's folders. */
  records(): readonly CallRecord[];
  /** Only for this host's own calls. */
  details(id: string): CallDetails | undefined;
  /** Puts a call's credentials back into its redacted arguments, for the same tool only. Fails if a mask would remain. */
  argumentsToRepeat(
    id: string,
    to: Pick<CallRecord, 'serverKey' | 'toolName'>,
    edited: Record<string, unknown>,
  ): Record<string, unknown>;
  clear(): void;
  readonly onDidChange: Event<void>;
}

/** A draft that can be connected once, without saving it. */
export interface Trial {
  readonly approval: ApprovalRequest;
  /** Once it has run: what the user approved for a server of this key. */
  launchApprovedFor(key: ServerKey): string | undefined;
  /** Call it only for a click on `approval`. */
  run(hash: string, report: ReportStep, signal: AbortSignal): Promise<TrialReport>;
}

/**
 * A `guest` serves one more caller of a window's workspace, and leaves the saving of lists to that. An `agent` has a
 * folder of its own: it starts a server at its first use, and shares only those that say so.
 */
export type Role = 'window' | 'guest' | 'agent';

/** One host's pool of instances, and the workspaces over it. */
export interface Core {
  /** Clears away what killed hosts have left: their servers, and unused secrets. The first server does so too. */
  tidy(): Promise<void>;
  /** For an editor: whether secrets are kept in the system's keychain as well. After a failure it keeps trying. */
  chooseKeychain(isChosen: boolean): Promise<void>;
  openWorkspace(role?: Exclude<Role, 'guest'>): Workspace;
  /** Resolves once every process has ended. Calls that are still running are recorded as cut off. */
  dispose(): Promise<void>;
}

/** The servers of a set of folders, as its callers see them. Every failure is a `PatchbayError` that is safe to show. */
export interface Workspace {
  /** Sets the scopes and the settings. Resolves when the files are read, and waits for no server. */
  configure(scopes: readonly Scope[], settings: Settings): Promise<void>;
  /** From now on `activity` also lists the earlier calls, and other hosts', in this workspace's folders. */
  followHistory(): Promise<void>;
  /** Reads every file again, without waiting for its watcher. */
  reload(): Promise<void>;
  readonly settings: Settings;
  /**
   * For one more caller, with these folders and settings. It has its own instances of the servers that are not shared.
   * `place` gives the scope that the guest has instead of one of these, as in a worktree.
   */
  openGuest(place?: (scope: Scope) => Scope): Promise<Workspace>;
  overview(): Overview;
  servers(): readonly ServerStatus[];
  server(key: ServerKey): ServerStatus | undefined;
  snapshot(): ToolSnapshot;
  /** One server's part of the snapshot. */
  toolsOf(key: ServerKey): readonly OfferedTool[];
  /** The last listing, also while the server is stopped. The array stays the same until a row changes. */
  toolRows(key: ServerKey): readonly ToolRow[];
  /** For all of the above, with the servers that it concerns. Bursts coalesce. */
  readonly onDidChange: Event<ReadonlySet<ServerKey>>;
  /** For listeners that go through every server. The more there are, the more changes of a burst come as one. */
  readonly onDidChangeAny: Event<void>;

  /** Resolves a client's name for a tool, once the servers that may have it have started. */
  findTool(ref: ToolRef, signal?: AbortSignal): Promise<NamedTool | undefined>;
  /** The one call path. */
  call(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<CallReply>;
  /** Records a call of a name that no callable tool of this server has, and resolves to the reason. */
  refuseCall(key: ServerKey, toolName: string, args: Record<string, unknown>, caller: Caller): Promise<string>;
  /** Its status, once it no longer waits for its first list of tools. This starts nothing. */
  started(key: ServerKey, signal?: AbortSignal): Promise<ServerStatus | undefined>;
  /** Starts the server if it may start, and resolves with its status once it is no longer starting. */
  settled(key: ServerKey, signal?: AbortSignal): Promise<ServerStatus>;
  restart(key: ServerKey): Promise<void>;
  refreshTools(key: ServerKey): Promise<void>;
  signIn(key: ServerKey, ui: SignInUi, signal: AbortSignal): Promise<void>;
  signOut(key: ServerKey): Promise<void>;
  trial(scopeId: string, draft: ServerDraft, replaces?: Replaces): Promise<Trial>;
  /** Their code loads at the first use. */
  keyOffers(): Promise<KeyOffers>;
  /** Records the traffic of all of this host's instances of the server, until the signal aborts. */
  openTrace(key: ServerKey, signal: AbortSignal): Promise<Trace>;
  savedCalls(): Promise<SavedCalls>;
  /** Of its last list of tools, and of what its connection has met so far. This starts nothing. */
  check(key: ServerKey): Promise<CheckReport | undefined>;
  /** Masks the credentials that Patchbay knows for this server. */
  redact(key: ServerKey, text: string): string;

  readonly features: Features;
  readonly edits: Edits;
  readonly layering: Layering;
  readonly sandboxing: Sandboxing;
  readonly trust: Trust;
  readonly activity: Activity;
  /** Gives up its leases, and resolves once the processes that only it used have ended. */
  close(): Promise<void>;
}
