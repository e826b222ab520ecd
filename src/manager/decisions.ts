import type { ServerKey } from '../contracts/identity';
import { failure, PatchbayError } from '../contracts/problem';
import type { Permission, ToolChange } from '../contracts/tools';
import { withApproval } from '../trust/approval';
import { withRule } from '../trust/permissions';
import { describeChange } from '../trust/pins';
import type { PermissionRule } from '../trust/record';
import type { Registry } from './registry';
import type { ManagedServer } from './server';
import type { Trust } from './types';

export function staleApproval(label: string): PatchbayError {
  return failure(
    'approval',
    `"${label}" has changed since it was shown to you, and was not approved. Review it again.`,
  );
}

/** Stores what the user decides about servers and tools. */
export class Decisions implements Trust {
  constructor(private readonly registry: Registry) {}

  async approve(key: ServerKey, hash: string): Promise<void> {
    const server = await this.registry.fresh(key);
    const { barrier } = server;
    if (barrier?.state === 'blocked') throw new PatchbayError(barrier.problem);
    const wanted = server.assessment?.prepared?.wanted;
    if (wanted?.hash !== hash) throw staleApproval(server.label);
    await server.changeRecord((record) => withApproval(record, wanted));
  }

  permission(key: ServerKey, toolName: string): Permission {
    return this.registry.find(key)?.permissions.of(toolName) ?? 'default';
  }

  async setPermission(key: ServerKey, tool: string | undefined, permission: Permission | undefined): Promise<void> {
    const server = this.registry.get(key);
    const rule = permission && { tool, permission, grant: permission === 'allow' ? grantFor(server, tool) : undefined };
    await server.changeRecord((record) => withRule(record, tool, rule));
  }

  toolChanges(key: ServerKey): readonly ToolChange[] {
    const differences = this.registry.find(key)?.shelf.differences ?? [];
    return [...differences].map(([name, difference]) => describeChange(name, difference));
  }

  async acceptToolChanges(key: ServerKey, changes: readonly ToolChange[]): Promise<void> {
    await this.registry.get(key).shelf.accept(changes);
  }

  async resetSampling(key: ServerKey): Promise<void> {
    await this.registry.get(key).changeRecord((record) => ({ ...record, sampling: undefined }));
  }
}

/** A grant covers the tools as they are now, and none whose change the user has yet to review. */
function grantFor({ approval, shelf, label }: ManagedServer, tool: string | undefined): PermissionRule['grant'] {
  const definitions = [...(shelf.stock?.definitions ?? [])].filter(
    ([name]) => name === (tool ?? name) && !shelf.differences.has(name),
  );
  if (!approval || definitions.length === 0) {
    throw failure(
      'approval',
      `Approve "${label}", let it list its tools and review any changes before you let them run without asking.`,
    );
  }
  return { approval: approval.hash, definitions };
}
