import { setImmediate } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { registerAgents } from './agents';
import { createApi, type PatchbayApi } from './api';
import { registerCatalog } from './catalog';
import { registerConfigFile } from './configFile';
import type { EditorContext } from './context';
import { createHost } from './host';
import { registerImport } from './import';
import { registerKeychain } from './keychain';
import { Logs } from './logs';
import { registerProvider } from './provider';
import { registerQuestions } from './questions';
import { registerResources } from './resources';
import { registerSearchTools } from './searchTools';
import { registerServers } from './servers';
import { registerSidebar } from './sidebar';
import { registerSignIn } from './signIn';
import { registerStatusBar } from './statusBar';
import { registerWorkbench } from './workbench';
import { followWorkspace } from './workspace';
import { createCore } from '../workspace/core';
import type { Core } from '../workspace/types';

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
