import { asksForSignIn } from '../../contracts/problem';
import type { ServerStatus } from '../../contracts/status';
import { count } from '../../contracts/text';
import type { Instance } from '../../pool/instance';
import type { Barrier } from './gate';
import type { ToolRecord } from './knownTools';

type Condition = Pick<ServerStatus, 'state' | 'problem' | 'progress'>;

/** Whether a server's tools can be used, with what to tell the user. Everything else derives from it. */
export type Availability = { readonly condition: Condition } & (
  | { readonly kind: 'barred'; readonly barrier: Barrier }
  /** It may run, and has listed nothing under this approval, or failed before it could list again. */
  | { readonly kind: 'unlisted' }
  /** On its first start, with a list from the last time. Clients are told of it, and their calls wait. */
  | { readonly kind: 'expected'; readonly tools: ToolRecord }
  /** It stays so through a reconnect or a failure, so that the next use can try again. */
  | { readonly kind: 'offered'; readonly tools: ToolRecord }
);

export interface Circumstances {
  readonly barrier?: Barrier;
  /** With the hash of the approval that it is leased under. */
  readonly leased?: { readonly instance: Instance; readonly approval: string };
  readonly known?: ToolRecord;
  readonly startsOnDemand: boolean;
}

export function availabilityOf({ barrier, leased, known, startsOnDemand }: Circumstances): Availability {
  if (barrier) return { kind: 'barred', barrier, condition: barrier };
  if (!leased) return { kind: 'unlisted', condition: starting('Reading its configuration') };
  const { instance, approval } = leased;
  const tools = known?.approval === approval ? known : undefined;
  // The saved list of a watched server holds only while its files are the same.
  const isCurrent = !instance.isWatched || tools?.live || (tools?.sources ?? '') === instance.restarter?.sources;
  const mayRest = startsOnDemand && Boolean(isCurrent);
  const condition = conditionOf(instance, tools, mayRest);
  if (tools && (mayRest || tools.live?.visit === instance.visit)) return { kind: 'offered', tools, condition };
  return tools && !instance.visit.hasFailed ? { kind: 'expected', tools, condition } : { kind: 'unlisted', condition };
}

function conditionOf(instance: Instance, tools: ToolRecord | undefined, startsOnDemand: boolean): Condition {
  const { state, signIn, stderr } = instance;
  switch (state.kind) {
    case 'stopped':
      return tools && startsOnDemand ? { state: 'idle' } : starting('Waiting to start', stderr);
    case 'starting':
      return starting(state.step, stderr);
    case 'connected':
      if (signIn.problem) return { state: 'needs-sign-in', problem: signIn.problem };
      if (state.connection.refusal) return { state: 'failed', problem: state.connection.refusal };
      if (tools?.live?.connection.deref() !== state.connection) return starting('Checking its tools', stderr);
      return { state: 'connected', ...waitingToRestart(instance.restarter?.awaitedCalls) };
    case 'retrying':
    case 'failed':
      return { state: asksForSignIn(state.problem) ? 'needs-sign-in' : state.kind, problem: state.problem };
  }
}

function waitingToRestart(calls = 0): Pick<Condition, 'progress'> {
  const step = `Its files have changed. It restarts after ${count(calls, 'running call')}.`;
  return calls > 0 ? { progress: { step, stderr: [] } } : {};
}

function starting(step: string, stderr: readonly string[] = []): Condition {
  return { state: 'starting', progress: { step, stderr: [...stderr] } };
}
