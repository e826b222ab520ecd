import { existsSync } from 'node:fs';
import type * as vscode from 'vscode';
import type { ConnectionHost } from '../../connection/types';
import { packagesFolder } from '../../storage/packagesFolder';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';

/** Out of the way of the servers that start with the window. */
const PRUNE_AFTER_MS = 60_000;

export function registerCatalog(context: EditorContext): vscode.Disposable {
  const pruning = setTimeout(() => {
    if (existsSync(packagesFolder(context.extension.globalStorageUri.fsPath)))
      void import('./services').then(({ prunePackages }) => prunePackages(context));
  }, PRUNE_AFTER_MS);
  context.extension.subscriptions.push({ dispose: () => clearTimeout(pruning) });
  return registerCommands(context, {
    'patchbay.install': async (id) => (await import('./commands')).install(context, id),
    'patchbay.update': async (server) => (await import('./commands')).update(context, server),
    'patchbay.searchRegistry': async (query) => (await import('./commands')).searchRegistry(context, query),
    'patchbay.refreshCatalogs': async () => (await import('./commands')).refreshCatalogs(context),
  });
}

/** Every local server starts through this, and only a pinned package loads any more of the catalog. */
export function createLaunchPreparer(extension: vscode.ExtensionContext): NonNullable<ConnectionHost['prepareLaunch']> {
  return async (launch, options) => {
    if (!(await import('../../catalog/packages/pin')).copiedPin(launch)) return launch;
    return (await import('./services')).launchPreparerOf(extension)(launch, options);
  };
}
