import { existsSync } from 'node:fs';
import type { Disposable } from '../../contracts/events';
import { serverKey, USER_SCOPE_ID, type Scope, type ServerKey } from '../../contracts/identity';
import { assignLabels } from '../../tools/names';
import type { Vault } from '../../trust/vault';
import type { Placement } from './gate';
import type { ScopeFile } from './serverSet';

/** In a worktree a server is its main checkout's, unless a window on the worktree has approved it as its own. */
export function identityOf(vault: Vault, scope: Scope, id: string): ServerKey {
  const own = serverKey(scope.id, id);
  return !scope.checkout || existsSync(vault.of(own).trust.path) ? own : serverKey(scope.checkout.id, id);
}

/** Reports that `identityOf` may have changed for one of these. */
export function watchIdentities(vault: Vault, placements: readonly Placement[], onChange: () => void): Disposable[] {
  return placements
    .filter(({ scope }) => scope.checkout)
    .map(({ scope, config }) => vault.of(serverKey(scope.id, config.id)))
    .map((own) => own.watch(own.trust, onChange));
}

/** Each entry's key and names. A folder's entry shadows the user's of the same id. */
export function placementsOf(vault: Vault, files: readonly ScopeFile[]): Placement[] {
  const entries = files.flatMap(({ scope, config: { servers } }) =>
    [...servers.values()].map(({ config, provenance }) => ({
      key: identityOf(vault, scope, config.id),
      id: config.id,
      scope,
      config,
      provenance,
    })),
  );
  const isUsers = ({ scope }: { scope: Scope }): boolean => scope.id === USER_SCOPE_ID;
  const folderById = new Map(entries.filter((entry) => !isUsers(entry)).map(({ id, scope }) => [id, scope.name]));
  const names = assignLabels(entries.filter((entry) => !isUsers(entry) || !folderById.has(entry.id)));
  return entries.map((entry) => ({
    ...entry,
    ...(names.get(entry.key) ?? { label: entry.id, route: entry.id, shadowedBy: folderById.get(entry.id) }),
  }));
}
