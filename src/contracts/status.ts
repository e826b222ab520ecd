import type { ServerCapabilities } from '@modelcontextprotocol/client';
import type { Exposure, StartMode } from './config';
import type { Scope, ServerKey } from './identity';
import { isForChat, type LayerFile, type Provenance } from './layers';
import type { PathFold } from './pathFolds';
import type { Problem } from './problem';
import type { Denial } from './sandbox';
import type { Permission } from './tools';

export type ServerState =
  | 'invalid'
  | 'shadowed'
  | 'disabled'
  | 'blocked'
  | 'needs-approval'
  | 'needs-secret'
  | 'needs-sign-in'
  /** On demand: its tools are offered, and no process runs. */
  | 'idle'
  | 'starting'
  | 'connected'
  | 'retrying'
  | 'failed';

export const STATE_WORDS: Readonly<Record<ServerState, string>> = {
  invalid: 'Invalid',
  shadowed: 'Shadowed',
  disabled: 'Disabled',
  blocked: 'Blocked',
  'needs-approval': 'Needs approval',
  'needs-secret': 'Needs a secret',
  'needs-sign-in': 'Needs sign-in',
  idle: 'Idle',
  starting: 'Starting',
  connected: 'Connected',
  retrying: 'Reconnecting',
  failed: 'Failed',
};

export function stateWords({ state, problem }: Pick<ServerStatus, 'state' | 'problem'>): string {
  if (problem?.awaitsSave) return 'Failed, waits for a save';
  return problem?.kind === 'key-refused' ? 'Key refused' : STATE_WORDS[state];
}

/** What the user sees before approving. Credentials are masked and invisible characters spelt out. */
export interface ApprovalRequest {
  readonly key: ServerKey;
  readonly label: string;
  /** Approving needs it, and fails once it is stale. */
  readonly hash: string;
  /** What is at stake, in a sentence. */
  readonly lead: string;
  /** For the long paths in the facts. */
  readonly folds: readonly PathFold[];
  /** What runs or is contacted, and which secrets and host variables it gets. */
  readonly facts: readonly { readonly name: string; readonly value: string }[];
  /** Against the last approval; empty for a new server. */
  readonly changes: readonly { readonly name: string; readonly before?: string; readonly after?: string }[];
  readonly warnings: readonly string[];
}

/** A trouble that leaves the server usable. */
export interface ServerWarning {
  readonly kind: 'refresh' | 'subscription' | 'output' | 'storage' | 'watch' | 'debug';
  readonly message: string;
}

export interface Offer {
  /** Changes with the configuration. */
  readonly generation: string;
  readonly capabilities: ServerCapabilities;
  readonly instructions?: string;
  /** What the server says that it is for. */
  readonly description?: string;
}

/** Holds no credential. The object stays the same for as long as nothing in it changes. */
export interface ServerStatus extends Provenance {
  readonly key: ServerKey;
  readonly id: string;
  /** The id, with its folder's name when two folders use it. */
  readonly label: string;
  /** Names it to the editor and in the gateway's route: the label, or a short form where the editor would cut two alike. */
  readonly route: string;
  readonly scope: Scope;
  readonly enabled: boolean;
  readonly state: ServerState;
  /** Why it waits or failed. */
  readonly problem?: Problem;
  /** While starting, or waiting to restart. */
  readonly progress?: { readonly step: string; readonly stderr: readonly string[] };
  readonly warnings: readonly ServerWarning[];
  readonly approval?: ApprovalRequest;
  readonly kind?: 'stdio' | 'remote';
  /** The command line, or the URL's origin. */
  readonly target?: string;
  readonly secrets: readonly { readonly name: string; readonly isSet: boolean; readonly prompt?: string }[];
  /** Present if its entry asks for one. */
  readonly sandbox?: {
    /** The user lets it run without on this machine. */
    readonly isWaived: boolean;
    /** Changes with the approved configuration. */
    readonly generation?: string;
    /** What its policy lets it reach, in the words of its approval. */
    readonly reach: ApprovalRequest['facts'];
    /** The variables for which it gets a stand-in. */
    readonly standIns: readonly string[];
    /** Newest first. */
    readonly denials: readonly Denial[];
  };
  readonly signedIn: boolean;
  readonly canSignIn: boolean;
  /** Present while a debugger is attached. */
  readonly isDebugged?: true;
  /** Negotiated by the live connection. */
  readonly protocolVersion?: string;
  /** Present while callers may use the server: it is approved, on, and has been listed with this configuration. */
  readonly offer?: Offer;
  /** During its first start in this window: what it offered the last time. */
  readonly expected?: Offer;
  readonly start: StartMode;
  readonly exposure: Exposure;
  /** Whether the entry sets `exposure` itself. */
  readonly exposureIsSet: boolean;
  readonly permission: Permission;
  /** Offered now. */
  readonly toolCount: number;
  readonly toolTokens: number;
  /** New or changed, and not yet accepted. */
  readonly changedTools: number;
}

/** The editor shows a server's cached tools from the moment that it opens, so a call may come before the offer does. */
export function offerToClients(server: Pick<ServerStatus, 'offer' | 'expected'> | undefined): Offer | undefined {
  return server?.offer ?? server?.expected;
}

/** One that restarts counts, since its calls wait for it. */
export function hasSearchedTools(server: ServerStatus | undefined): boolean {
  return server?.exposure === 'search' && isForChat(server) && (server.toolCount > 0 || server.expected !== undefined);
}

export function mayRestart({ state }: Pick<ServerStatus, 'state'>): boolean {
  return ['idle', 'starting', 'connected', 'retrying', 'failed', 'needs-sign-in'].includes(state);
}

export function needsAttention({ state, changedTools }: ServerStatus): boolean {
  return changedTools > 0 || state.startsWith('needs-') || state === 'invalid' || state === 'failed';
}

export interface FileError {
  readonly message: string;
  /** From 1. */
  readonly line?: number;
  readonly column?: number;
}

export interface LayerStatus extends LayerFile {
  readonly exists: boolean;
  readonly error?: FileError;
  /** The file cannot be read, and its servers come from the last version that could. */
  readonly usingLastGood: boolean;
  readonly serverCount: number;
  /** The file can be read, but has entries where they are not used, as after a stray brace. */
  readonly misplaced?: FileError;
  /** For an included file: the file that names it, and how. */
  readonly includedBy?: { readonly path: string; readonly as: string };
  /** Where it lies outside the folder, while it waits for the user's consent to be read. */
  readonly awaitsConsent?: string;
}

export interface ConfigFileStatus {
  readonly scope: Scope;
  /** Weakest first. Patchbay's own files are listed even where they do not exist. */
  readonly layers: readonly LayerStatus[];
}

export function unreadableFiles({
  files,
}: Pick<Overview, 'files'>): (LayerStatus & { error: FileError; scope: Scope })[] {
  return files.flatMap(({ scope, layers }) =>
    layers.flatMap(({ error, ...file }) => (error ? [{ ...file, error, scope }] : [])),
  );
}

export function misplacedEntries({
  files,
}: Pick<Overview, 'files'>): (LayerStatus & { misplaced: FileError; scope: Scope })[] {
  return files.flatMap(({ scope, layers }) =>
    layers.flatMap(({ misplaced, ...file }) => (misplaced ? [{ ...file, misplaced, scope }] : [])),
  );
}

/** Something about the whole window. */
export interface Notice {
  readonly id:
    | 'blocked'
    | 'gateway-blocked'
    | 'secrets-lost'
    | 'too-many-direct-tools'
    | 'moved-behind-search'
    | 'search-unreachable'
    | 'suggest-on-demand';
  readonly severity: 'info' | 'warning';
  readonly message: string;
  readonly setting?: string;
}

export interface Overview {
  readonly files: readonly ConfigFileStatus[];
  readonly notices: readonly Notice[];
  /** The machine that runs the servers, in a remote workspace. */
  readonly machine?: string;
  readonly directTools: number;
  readonly searchedTools: number;
  readonly directTokens: number;
  /** The definitions that search keeps out of every request. */
  readonly savedTokens: number;
}

/** One stage of a connection attempt, reported when it begins. */
export type ReportStep = (step: string) => void;

export interface TrialReport {
  readonly steps: readonly { readonly name: string; readonly ms: number }[];
  readonly protocolVersion?: string;
  readonly tools: readonly string[];
  readonly stderr: readonly string[];
  readonly problem?: Problem;
}
