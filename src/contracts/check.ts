/** An `error` breaks in some client; a `warning` may, or costs much. */
export type Severity = 'error' | 'warning';

export interface CheckFinding {
  readonly severity: Severity;
  readonly code: 'dropped' | 'schema' | 'name' | 'description' | 'stdout' | 'protocol' | 'listing' | 'cost';
  /** Missing if it concerns the whole server. */
  readonly tool?: string;
  readonly message: string;
  /** JSON pointers into the tool's input schema. */
  readonly places?: readonly string[];
}

/** What would break in other clients, or cost too much. `patchbay check --json` prints it, so it only gains members. */
export interface CheckReport {
  readonly server: string;
  readonly errors: number;
  readonly warnings: number;
  /** Errors first. */
  readonly findings: readonly CheckFinding[];
  /** Estimated, for each request that carries all the definitions. */
  readonly tokens: number;
  /** The costliest first. */
  readonly tools: readonly { readonly name: string; readonly tokens: number }[];
}
