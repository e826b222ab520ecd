import type { ConfigEntry } from '../../config/types';
import type { FieldProblem } from '../../contracts/config';
import type { Scope, ServerKey } from '../../contracts/identity';
import type { Provenance } from '../../contracts/layers';
import type { Problem } from '../../contracts/problem';
import type { Settings } from '../../contracts/settings';
import type { ServerState } from '../../contracts/status';
import { clip } from '../../contracts/text';
import { listBlock, windowBlock } from '../../trust/policy';
import type { Approval, TrustRecord } from '../../trust/record';
import { missingSecrets, type Assessment } from './assessment';

/** An entry, and its place among the workspace's others. */
export interface Placement {
  readonly key: ServerKey;
  readonly id: string;
  readonly scope: Scope;
  readonly config: ConfigEntry;
  readonly provenance: Provenance;
  readonly label: string;
  readonly route: string;
  /** The name of the folder whose entry takes this one's place. */
  readonly shadowedBy?: string;
}

export interface Assessed {
  /** Missing until the entry has been read. */
  readonly assessment?: Assessment;
  readonly record: TrustRecord;
  /** The stored approval that covers the assessed configuration. */
  readonly approval?: Approval;
}

/** Why a server may not run. */
export interface Barrier {
  readonly state: ServerState;
  readonly problem: Problem;
}

/** The one decision on whether a server may run. One that has not been assessed yet has no launch to run. */
export function barrierOf(
  { id, config, shadowedBy }: Placement,
  { assessment, record, approval }: Assessed,
  settings: Settings,
): Barrier | undefined {
  if (shadowedBy)
    return stop('shadowed', `The folder ${shadowedBy} has a server with this id, which takes its place here.`);
  if (!config.entry) return { state: 'invalid', problem: describeInvalid(config.problems) };
  if (config.entry.enabled === false) return stop('disabled', 'It is disabled.', { action: 'enable' });
  const blocked = windowBlock(settings);
  if (blocked) return { state: 'blocked', problem: blocked };
  if (assessment?.problem) return { state: 'failed', problem: assessment.problem };
  const waiting: Barrier | undefined = assessment?.outOfReach && {
    state: 'needs-secret',
    problem: assessment.outOfReach,
  };
  if (!assessment?.prepared) return waiting;

  const { launch, described } = assessment.prepared.resolved;
  const listed = listBlock(settings, id, launch ?? described);
  if (listed) return { state: 'blocked', problem: listed };
  if (!approval) {
    const cause = record.approvals.some(({ context }) => context === assessment.prepared?.wanted.context)
      ? 'Its configuration has changed.'
      : `It has not been approved${record.approvals.length > 0 ? ' for this folder' : ''}.`;
    const message = `${cause} Review and approve it in Patchbay.`;
    return { state: 'needs-approval', problem: { kind: 'approval', message, fixes: [{ action: 'approve' }] } };
  }
  return launch ? waiting : { state: 'needs-secret', problem: describeMissing(missingSecrets(assessment.secrets)) };
}

export function describeInvalid(problems: readonly FieldProblem[]): Problem {
  const lines = problems
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  const field = problems[0]?.path[0];
  return {
    kind: 'config',
    message: clip(lines.join('\n'), 2000),
    fixes: [{ action: 'edit-config', field: typeof field === 'string' ? field : undefined }],
  };
}

export function describeMissing(names: readonly string[]): Problem {
  const list = names.map((name) => `"${name}"`).join(', ');
  return {
    kind: 'secret',
    message: `No value is stored for the ${names.length === 1 ? 'secret' : 'secrets'} ${list}. Set it to start the server.`,
    fixes: names.map((name) => ({ action: 'set-secret', name })),
  };
}

function stop(state: ServerState, message: string, ...fixes: NonNullable<Problem['fixes']>): Barrier {
  return { state, problem: { kind: 'unavailable', message, fixes } };
}
