import type { Exposure } from '../contracts/config';
import type { ServerKey } from '../contracts/identity';
import { LIMITS } from '../contracts/limits';

export interface ServerCost {
  readonly key: ServerKey;
  readonly toolCount: number;
  readonly tokens: number;
  /** The entry's own choice, which always holds. */
  readonly exposure?: Exposure;
}

/** Under `auto`, the costliest servers move behind search until the direct tools fit. Order plays no part. */
export function chooseExposure(servers: readonly ServerCost[], setting: Exposure | 'auto'): Map<ServerKey, Exposure> {
  const chosen = new Map(
    servers.map(({ key, exposure }) => [key, exposure ?? (setting === 'auto' ? 'direct' : setting)]),
  );
  if (setting !== 'auto') return chosen;

  const room = Math.max(0, LIMITS.directTools - toolsOf(servers.filter(({ exposure }) => exposure === 'direct')));
  const movable = servers.filter(({ exposure, toolCount }) => exposure === undefined && toolCount > 0);
  // A server that cannot fit even alone goes first, so that it does not take smaller ones with it.
  const cannotFit = (server: ServerCost): number => Number(server.toolCount > room);
  movable.sort((a, b) => cannotFit(b) - cannotFit(a) || b.tokens - a.tokens || (a.key < b.key ? 1 : -1));

  let direct = toolsOf(movable);
  for (const { key, toolCount } of movable) {
    if (direct <= room) break;
    chosen.set(key, 'search');
    direct -= toolCount;
  }
  return chosen;
}

function toolsOf(servers: readonly ServerCost[]): number {
  return servers.reduce((sum, { toolCount }) => sum + toolCount, 0);
}
