import type { FieldProblem } from '../contracts/config';
import type { Problem } from '../contracts/problem';
import type { ServerState } from '../contracts/status';
import { clip } from '../contracts/text';
import { listBlock, windowBlock } from '../trust/policy';
import { missingSecrets } from './assessment';
import type { ManagerContext } from './context';
import type { ManagedServer } from './server';

/** Why a server may not run. */
export interface Barrier {
  readonly state: ServerState;
  readonly problem: Problem;
}

/** The one decision on whether a server may run: starting it and calling it both ask here. */
export function barrierOf(server: ManagedServer, context: ManagerContext): Barrier | undefined {
  const { config, assessment } = server;
  if (server.removed) return stop('disabled', 'It was removed.');
  if (server.shadowedBy) {
    return stop('shadowed', `The folder ${server.shadowedBy} has a server with this id, which takes its place here.`);
  }
  if (!config.entry) return { state: 'invalid', problem: describeInvalid(config.problems) };
  if (config.entry.enabled === false) return stop('disabled', 'It is disabled.', { action: 'enable' });

  const settings = context.settings();
  const blocked = windowBlock(settings);
  if (blocked) return { state: 'blocked', problem: blocked };
  if (assessment?.problem) return { state: 'failed', problem: assessment.problem };
  if (!assessment?.prepared) return stop('starting', 'Its configuration is still being read. Try again.');

  const { launch, described } = assessment.prepared.resolved;
  const listed = listBlock(settings, server.id, launch ?? described, context.host.env);
  if (listed) return { state: 'blocked', problem: listed };
  if (!server.approval) {
    const message =
      server.record.approvals.length > 0
        ? 'Its configuration has changed. Review and approve it in the Patchbay view.'
        : 'It has not been approved. Review and approve it in the Patchbay view.';
    return { state: 'needs-approval', problem: { kind: 'approval', message, fixes: [{ action: 'approve' }] } };
  }
  return launch ? undefined : { state: 'needs-secret', problem: describeMissing(missingSecrets(assessment.secrets)) };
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
