import type {
  CallToolResult,
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestParams,
  ElicitResult,
  FetchLike,
  ListRootsResult,
  Progress,
  ResultTypeMap,
  ServerCapabilities,
  Tool,
} from '@modelcontextprotocol/client';
import type { Severity } from '../contracts/check';
import type { Disposable, Event } from '../contracts/events';
import type { ServerKey } from '../contracts/identity';
import type { KeySource, Launch, StdioLaunch, Timeouts } from '../contracts/launch';
import type { Log, Redact } from '../contracts/ports';
import type { Problem } from '../contracts/problem';
import type { Denial } from '../contracts/sandbox';
import type { ReportStep, ServerWarning } from '../contracts/status';
import type { Debugger } from './debug/types';
import type { Tracer } from './wire/traffic';

/** Answers a server's questions, in either era. A missing member means that there is nobody to ask. */
export interface Answerer {
  readonly elicit?: (params: ElicitRequestParams, signal: AbortSignal) => Promise<ElicitResult>;
  readonly sample?: (params: CreateMessageRequestParams, signal: AbortSignal) => Promise<CreateMessageResult>;
  readonly roots?: () => ListRootsResult;
}

export interface RequestOptions {
  /** On abort the server is told, and the request rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** For the questions that this request raises; the link's own answerer gets the rest. */
  readonly answerer?: Answerer;
  /** Runs right before the request is sent again, or after any wait to be sent, and stops that by throwing. */
  readonly beforeResend?: () => void;
}

export type FeatureMethod =
  | 'resources/list'
  | 'resources/templates/list'
  | 'resources/read'
  | 'prompts/list'
  | 'prompts/get'
  | 'completion/complete'
  | 'logging/setLevel';

export type FeatureResult<M extends FeatureMethod> = ResultTypeMap[M];

export interface ServerNotification {
  readonly method:
    | 'notifications/resources/list_changed'
    | 'notifications/resources/updated'
    | 'notifications/prompts/list_changed'
    | 'notifications/message'
    | 'notifications/elicitation/complete';
  readonly params?: Record<string, unknown>;
}

/** One complete listing, as the server sent it: neither redacted nor repaired. */
export interface ToolListing {
  /** Without duplicates. Each has a string `name` and is within the size and depth limits; nothing else is promised. */
  readonly tools: readonly ListedTool[];
  readonly rejected: readonly { readonly name: string; readonly reason: string }[];
}

export type ListedTool = { readonly name: string } & Partial<Record<keyof Tool, unknown>>;

/** A live, listed connection. Failures are `PatchbayError`s, already redacted; results and notifications are not. */
export interface Connection {
  readonly protocolVersion: string;
  readonly capabilities: ServerCapabilities;
  readonly instructions?: string;
  readonly description?: string;
  /** A new object after each listing. */
  readonly listing: ToolListing;
  readonly warnings: readonly ServerWarning[];
  /** How the server has departed from the protocol so far, each as the rest of a sentence about it. */
  readonly slips: ReadonlyMap<string, Severity>;
  /** From a call for which the server refused its key, until a call succeeds. */
  readonly refusal?: Problem;
  readonly onNotification: Event<ServerNotification>;
  refreshTools(): Promise<void>;
  callTool(name: string, args: Record<string, unknown>, options: RequestOptions): Promise<CallToolResult>;
  /** One request, and for a list one page. */
  request<M extends FeatureMethod>(
    method: M,
    params: Record<string, unknown>,
    options: RequestOptions,
  ): Promise<FeatureResult<M>>;
  /** Asks for `notifications/resources/updated`, in either era, until disposed. One at a time for a URI. */
  subscribe(uri: string, signal?: AbortSignal): Promise<Disposable>;
  notifyRootsChanged(): void;
}

export type LinkState =
  | { readonly kind: 'stopped' }
  | { readonly kind: 'starting'; readonly step: string }
  | { readonly kind: 'connected'; readonly connection: Connection }
  | { readonly kind: 'retrying'; readonly problem: Problem }
  /** No further try until the next `connect`: a crash loop, a missing program, a sign-in. */
  | { readonly kind: 'failed'; readonly problem: Problem };

/** What all links of a window share. */
export interface ConnectionHost {
  readonly clientVersion: string;
  /** For records that must outlive a killed host. */
  readonly storageDirectory: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Named in errors, in a remote workspace. */
  readonly machine?: string;
  /** Without one, `dev.debug` does nothing. */
  readonly debugger?: Debugger;
  /** May swap a command for a faster equivalent, or refuse it by throwing. `env` is the child's whole environment. */
  readonly prepareLaunch?: (
    launch: StdioLaunch,
    options: { env: Readonly<Record<string, string>>; signal: AbortSignal; report: ReportStep; log: Log },
  ) => Promise<StdioLaunch>;
}

export interface LinkOptions {
  /** Whose launch it is. */
  readonly key?: ServerKey;
  readonly launch: Launch;
  /** What a refusal can be blamed on. */
  readonly keys?: readonly KeySource[];
  /** Read at each use: a change of timeouts restarts nothing. */
  readonly timeouts: () => Timeouts;
  readonly host: ConnectionHost;
  /** Redacts by itself. */
  readonly log: Log;
  readonly redact: Redact;
  readonly capabilities: ClientCapabilities;
  readonly answerer: () => Answerer;
  /** For a sandboxed server: the folder that it keeps between runs, and who hears of what it is refused. */
  readonly privateHome?: string;
  readonly onDenial?: (denial: Denial) => void;
  readonly warn?: (message: string) => void;
  readonly trace?: Tracer;
  /** Gets the values of the server's cookies whenever it sets one, to mask them. */
  readonly onCookies?: (values: readonly string[]) => void;
  /** Adds OAuth to the requests for the MCP endpoint. A `PatchbayError` from it reaches the caller as it is. */
  readonly authorize?: (fetch: FetchLike) => FetchLike;
}
