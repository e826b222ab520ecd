import type { OAuthOptions, Protocol, Timeouts } from './launch';

export type Exposure = 'direct' | 'search';
export type StartMode = 'eager' | 'on-demand';

/** One entry of `mcpServers` in Patchbay's own spelling, with variables as written. It has a `command` or a `url`. */
export interface ServerEntry {
  enabled?: boolean;
  command?: string;
  args?: string[];
  cwd?: string;
  env?: Record<string, string>;
  envFile?: string;
  url?: string;
  transport?: 'auto' | 'streamable-http' | 'sse';
  headers?: Record<string, string>;
  oauth?: OAuthOptions;
  caFile?: string;
  protocol?: Protocol;
  includeTools?: string[];
  excludeTools?: string[];
  timeouts?: Partial<Timeouts>;
  start?: StartMode;
  exposure?: Exposure;
  /** What to say when asking for each `${secret:NAME}`. */
  secretPrompts?: Record<string, string>;
}

export interface FieldProblem {
  /** Inside the entry; empty for the entry as a whole. */
  readonly path: readonly (string | number)[];
  readonly message: string;
}

/** A server to be written, with the values of the `${secret:NAME}` references that are known. */
export interface ServerDraft {
  readonly id: string;
  readonly entry: ServerEntry;
  readonly secrets?: Readonly<Record<string, string>>;
}
