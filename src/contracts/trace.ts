export const TRACE_LIMITS = {
  entries: 20_000,
  /** Of all entries together, with what is kept to replay them. */
  characters: 32_000_000,
  entryCharacters: 100_000,
} as const;

export type Direction = 'sent' | 'received';

/** The first three are JSON-RPC. `http` is what carried no message, and an `event` is Patchbay's own remark. */
export type TraceKind = 'request' | 'response' | 'notification' | 'http' | 'sign-in' | 'event';

/** One line of a trace. All its text is masked. */
export interface TraceRow {
  /** Rises in the order of the trace. */
  readonly id: number;
  readonly at: number;
  /** Whose instance of the server it is, such as "Editor" or "Agent 2". */
  readonly instance: string;
  readonly kind: TraceKind;
  readonly direction?: Direction;
  /** The method with its tool, prompt or resource, or the step. An answer has its request's. */
  readonly title: string;
  /** The JSON-RPC id, as JSON. */
  readonly rpcId?: string;
  readonly bytes?: number;
  /** Of an answer, since its request. */
  readonly durationMs?: number;
  readonly status?: number;
  readonly isError?: boolean;
  /** With the short-lived process that is only asked for its protocol. */
  readonly isProbe?: boolean;
  /** The id of its request, or of its answer. */
  readonly counterpart?: number;
}

export interface TraceState {
  /** Oldest first. */
  readonly rows: readonly TraceRow[];
  /** How many older ones have made room since it was last cleared. */
  readonly dropped: number;
  readonly isPaused: boolean;
}

export interface TraceDetail {
  /** Masked, indented JSON, or plain text. */
  readonly text: string;
  readonly isCut: boolean;
  readonly canReplay: boolean;
}

export const TRACE_GROUPS = ['all', 'requests', 'notifications', 'errors', 'connection'] as const;

export interface TraceFilter {
  /** Words that an entry must have, and with a leading `-` must not have. */
  readonly query: string;
  readonly group: (typeof TRACE_GROUPS)[number];
  readonly instance?: string;
}
