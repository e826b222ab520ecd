import type { ServerKey } from './identity';

/** `error` is the tool's own `isError`; `failed` is any other failure; `unknown` was cut off by a crash. */
export type CallOutcome = 'running' | 'ok' | 'error' | 'failed' | 'cancelled' | 'unknown';

export interface CallRecord {
  readonly id: string;
  /** "Chat", "Sidebar", or a terminal agent's name. */
  readonly caller: string;
  readonly serverKey: ServerKey;
  readonly server: string;
  readonly toolName: string;
  readonly startedAt: number;
  readonly durationMs?: number;
  readonly outcome: CallOutcome;
}
