import { join } from 'node:path';
import { ConfigFiles } from '../config/files';
import { reapOrphans } from '../connection/process/orphans';
import { messageOf } from '../contracts/problem';
import { StoredDocument } from '../storage/document';
import { digest } from '../trust/digest';
import { Vault } from '../trust/vault';
import { ActivityLog } from './calls/activity';
import type { HostContext } from './context';
import { Deferred } from './deferred';
import type { Core, Host, Workspace } from './types';
import { CLOSING, LiveWorkspace } from './workspace';

/** One for each host process. */
export function createCore(host: Host): Core {
  reapOrphans(host.storageDirectory).catch((error: unknown) => host.log.warn(messageOf(error)));
  const vault = new Vault(host.storageDirectory, host.secrets, host.log, host.env);
  const context: HostContext = {
    host,
    vault,
    pool: new Deferred(async () => new (await import('../pool/pool')).Pool(host, vault)),
    configFiles: new ConfigFiles({
      ...{ home: host.home, env: host.env, editorAlsoRuns: host.editorAlsoRuns },
      hasUnsavedChanges: (path) => host.hasUnsavedChanges?.(path) ?? false,
      choicesOf: (scopeId) =>
        new StoredDocument(join(host.storageDirectory, 'includes', `${digest(scopeId)}.json`), 'includeChoices'),
    }),
    activity: new ActivityLog(host),
    warn: (label, message, action) => {
      host.log.warn(`${label}: ${message}`);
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
    chooseKeychain: (isChosen) => vault.chooseKeychain(isChosen),
    dispose: async () => {
      const recorded = context.activity.close();
      vault.dispose();
      const closing = [...workspaces].map((workspace) => workspace.close());
      await Promise.all([recorded, ...closing, context.pool.value?.close(CLOSING)]);
    },
  };
}
