import { setImmediate } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { registerAgents } from './editor/agents';
import { createApi, type PatchbayApi } from './editor/api';
import { registerCatalog } from './editor/catalog';
import { registerConfigFile } from './editor/configFile';
import type { EditorContext } from './editor/context';
import { createHost } from './editor/host';
import { registerImport } from './editor/import';
import { registerKeychain } from './editor/keychain';
import { Logs } from './editor/logs';
import { registerProvider } from './editor/provider';
import { registerQuestions } from './editor/questions';
import { registerResources } from './editor/resources';
import { registerSearchTools } from './editor/searchTools';
import { registerServers } from './editor/servers';
import { registerSidebar } from './editor/sidebar';
import { registerSignIn } from './editor/signIn';
import { registerStatusBar } from './editor/statusBar';
import { registerWorkbench } from './editor/workbench';
import { followWorkspace } from './editor/workspace';
import { createCore } from './workspace/core';
import type { Core } from './workspace/types';

let core: Core | undefined;

export async function activate(extension: vscode.ExtensionContext): Promise<PatchbayApi> {
  const logs = new Logs();
  const host = createHost(extension, logs);
  core = createCore(host);
  const workspace = core.openWorkspace();
  const ready = followWorkspace(extension, workspace);
  const activated = ready.then(() => setImmediate());
  const context: EditorContext = {
    extension,
    core,
    workspace,
    ready,
    activated,
    log: logs.main,
    version: host.clientVersion,
  };
  extension.subscriptions.push(
    logs,
    registerServers(context, logs),
    registerProvider(context),
    registerSearchTools(context),
    registerSidebar(context),
    registerWorkbench(context),
    registerStatusBar(context),
    registerConfigFile(context),
    registerImport(context),
    registerCatalog(context),
    registerSignIn(context),
    registerKeychain(context, core),
    registerQuestions(context),
    registerResources(context),
    registerAgents(context),
  );
  void activated.then(() => context.core.tidy());
  await context.ready;
  return createApi(context);
}

export async function deactivate(): Promise<void> {
  await core?.dispose();
}
