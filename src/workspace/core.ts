import { join } from 'node:path';
import { ConfigFiles } from '../config/files';
import { once } from '../contracts/async';
import { Deferred } from '../contracts/deferred';
import { messageOf } from '../contracts/problem';
import { StoredDocument } from '../storage/document';
import { digest } from '../trust/digest';
import type { HostContext } from './context';
import type { Core, Host, Workspace } from './types';
import { CLOSING, LiveWorkspace } from './workspace';

/** One for each host process. */
export function createCore(host: Host): Core {
  const { storageDirectory, log } = host;
  const vault = new Deferred(
    async () => new (await import('../trust/vault')).Vault(storageDirectory, host.secrets, log, host.env),
  );
  const activity = new Deferred(async () => new (await import('./calls/activity')).ActivityLog(host));
  const tidy = once(async () => {
    const reaping = import('../connection/process/orphans').then(({ reapOrphans }) => reapOrphans(storageDirectory));
    // A new vault sweeps its litter.
    await Promise.all([reaping, vault.load()]).catch((error: unknown) => log.warn(messageOf(error)));
  });
  const pool = new Deferred(async () => {
    // An orphan may hold what its successor needs.
    void tidy();
    return new (await import('../pool/pool')).Pool(host, await vault.load());
  });
  const context: HostContext = {
    ...{ host, vault, pool, activity },
    configFiles: new ConfigFiles({
      ...{ home: host.home, env: host.env, editorAlsoRuns: host.editorAlsoRuns },
      hasUnsavedChanges: (path) => host.hasUnsavedChanges?.(path) ?? false,
      choicesOf: (scopeId) =>
        new StoredDocument(join(storageDirectory, 'includes', `${digest(scopeId)}.json`), 'includeChoices'),
    }),
    warn: (label, message, action) => {
      log.warn(`${label}: ${message}`);
      host.showWarning?.(`${label}: ${message}`, action);
    },
  };
  const workspaces = new Set<Workspace>();
  return {
    openWorkspace: (role = 'window') => {
      const workspace: Workspace = new LiveWorkspace(context, { role, onClose: () => workspaces.delete(workspace) });
      workspaces.add(workspace);
      return workspace;
    },
    tidy,
    chooseKeychain: async (isChosen) => (await vault.load()).chooseKeychain(isChosen),
    dispose: async () => {
      const recorded = activity.value?.close();
      vault.whenLoaded((loaded) => loaded.dispose());
      const closing = [...workspaces].map((workspace) => workspace.close());
      await Promise.all([recorded, ...closing, pool.value?.close(CLOSING)]);
    },
  };
}
