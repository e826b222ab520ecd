import type { Severity } from '../contracts/check';
import type { ReportStep } from '../contracts/status';
import type { ServerOutput } from './process/output';
import type { Task } from './tasks/task';
import type { LinkOptions } from './types';

/** What each step of one try at connecting is given. */
export interface Attempt {
  readonly options: LinkOptions;
  readonly signal: AbortSignal;
  readonly report: ReportStep;
  readonly output: ServerOutput;
  /** Collects how the server departs from the protocol. */
  readonly slips: Map<string, Severity>;
  /** The link's running tasks, which outlive a connection. */
  readonly tasks: Set<Task>;
  /** The revision that a watched server spoke before its restart, which spares a probe. */
  readonly spoken?: string;
}
