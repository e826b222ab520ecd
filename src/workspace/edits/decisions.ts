import type { ServerKey } from '../../contracts/identity';
import { failure, PatchbayError } from '../../contracts/problem';
import type { ShownChange, ToolEdit } from '../../contracts/toolDifference';
import type { Permission, ToolChange } from '../../contracts/tools';
import { withApproval } from '../../trust/approval';
import { withRule } from '../../trust/permissions';
import { describeChange } from '../../trust/pins';
import type { PermissionRule } from '../../trust/record';
import type { ServerSet } from '../servers/serverSet';
import type { WorkspaceServer } from '../servers/server';
import type { Trust } from '../types';

export function staleApproval(label: string): PatchbayError {
  return failure(
    'approval',
    `"${label}" has changed since it was shown to you, and was not approved. Review it again.`,
  );
}

/** Stores what the user decides about servers and tools. */
export class Decisions implements Trust {
  constructor(private readonly set: ServerSet) {}

  async approve(key: ServerKey, hash: string): Promise<void> {
    const server = await this.set.fresh(key);
    const { state, problem } = server.availability.condition;
    if (state === 'blocked' && problem) throw new PatchbayError(problem);
    const wanted = server.assessed.assessment?.prepared?.wanted;
    if (wanted?.hash !== hash) throw staleApproval(server.label);
    await server.changeRecord((record) => withApproval(record, wanted));
    // It may have been written by hand. The view says so if this fails.
    const { source, overrides } = server.provenance;
    const personal = [source, ...overrides].find(({ layer }) => layer === 'personal');
    if (personal) await (await import('../../config/layers/git')).keepOutOfGit(personal.path).catch(() => undefined);
  }

  permission(key: ServerKey, toolName: string): Permission {
    return this.set.find(key)?.view.permissions.of(toolName) ?? 'default';
  }

  async setPermission(key: ServerKey, tool: string | undefined, permission: Permission | undefined): Promise<void> {
    const server = this.set.get(key);
    const rule = permission && { tool, permission, grant: permission === 'allow' ? grantFor(server, tool) : undefined };
    await server.changeRecord((record) => withRule(record, tool, rule));
  }

  toolChanges(key: ServerKey): readonly ToolChange[] {
    const differences = this.set.find(key)?.tools.record?.differences ?? [];
    return [...differences].map(([name, difference]) => describeChange(name, difference));
  }

  ownToolChanges(key: ServerKey): readonly ToolEdit[] {
    return this.set.find(key)?.tools.ownChanges ?? [];
  }

  async acceptToolChanges(key: ServerKey, changes: readonly ShownChange[]): Promise<void> {
    await this.set.get(key).tools.accept(changes);
  }

  async resetSampling(key: ServerKey): Promise<void> {
    await this.set.get(key).changeRecord((record) => ({ ...record, sampling: undefined, earlierSampling: undefined }));
  }
}

/** A grant covers the tools as they are now, and none whose change the user has yet to review. */
function grantFor(
  { assessed: { approval }, tools: { record }, label }: WorkspaceServer,
  tool: string | undefined,
): PermissionRule['grant'] {
  const definitions = [...(record?.definitions ?? [])].filter(
    ([name]) => name === (tool ?? name) && !record?.differences.has(name),
  );
  if (!approval || definitions.length === 0) {
    throw failure(
      'approval',
      `Approve "${label}", let it list its tools and review any changes before you let them run without asking.`,
    );
  }
  return { approval: approval.hash, definitions };
}
