import * as vscode from 'vscode';
import { configPathOf } from '../config/layers/paths';
import type { FolderScope, Scope } from '../contracts/identity';
import { DEFAULT_SETTINGS, type Settings } from '../contracts/settings';
import { userScope } from '../workspace/scopes';
import type { Workspace } from '../workspace/types';
import { readPolicy, type ReadSetting } from './policy';

const WATCHED_SETTINGS = ['patchbay', 'chat.mcp', 'chat.customizations', 'chat.extensionTools'];
const MAX_IDLE_SECONDS = 86_400;

/** Tells the workspace of the editor's folders, settings and trust, now and whenever they change. */
export function followWorkspace(extension: vscode.ExtensionContext, workspace: Workspace): Promise<void> {
  const configure = (): Promise<void> => workspace.configure(readScopes(extension), readSettings());
  extension.subscriptions.push(onDidChangeFoldersOrSettings(configure));
  return configure();
}

export function onDidChangeFoldersOrSettings(listener: () => unknown): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeWorkspaceFolders(listener),
    vscode.workspace.onDidGrantWorkspaceTrust(listener),
    vscode.workspace.onDidChangeConfiguration((event) =>
      WATCHED_SETTINGS.some((section) => event.affectsConfiguration(section)) ? listener() : undefined,
    ),
  );
}

function readScopes({ globalStorageUri }: vscode.ExtensionContext): Scope[] {
  return [...folderScopes(), userScope(globalStorageUri.fsPath)];
}

export function folderScopes(): FolderScope[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri, name }) => ({ id: uri.toString(), name, folder: uri.fsPath, configPath: configPathOf(uri.fsPath) }));
}

/** As they are for a trusted folder that has no settings of its own. */
export function readUserSettings(): Settings {
  const configuration = vscode.workspace.getConfiguration();
  const withoutWorkspace: ReadSetting = (name) => {
    const { workspaceValue, globalValue, defaultValue } = configuration.inspect(name) ?? {};
    return workspaceValue === undefined ? configuration.get(name) : (globalValue ?? defaultValue);
  };
  return { ...readSettings(configuration, withoutWorkspace), workspaceTrusted: true };
}

function readSettings(
  configuration = vscode.workspace.getConfiguration(),
  read: ReadSetting = (name) => configuration.get(name),
): Settings {
  const oneOf = <T>(name: string, values: readonly T[]): T | undefined =>
    values.find((value) => value === read(`patchbay.${name}`));
  const idleSeconds = read('patchbay.idleSeconds');
  return {
    workspaceTrusted: vscode.workspace.isTrusted,
    toolExposure: oneOf('toolExposure', ['direct', 'search'] as const) ?? DEFAULT_SETTINGS.toolExposure,
    start: oneOf('start', ['on-demand'] as const) ?? DEFAULT_SETTINGS.start,
    toolChanges: oneOf('toolChanges', ['hold'] as const) ?? DEFAULT_SETTINGS.toolChanges,
    idleSeconds:
      typeof idleSeconds === 'number' && idleSeconds > 0
        ? Math.min(idleSeconds, MAX_IDLE_SECONDS)
        : DEFAULT_SETTINGS.idleSeconds,
    trustReadOnlyHints: read('patchbay.trustReadOnlyHints') === true,
    requireSandbox: read('patchbay.requireSandbox') === true,
    policy: readPolicy(configuration, read),
    extensionToolsEnabled: read('chat.extensionTools.enabled') !== false,
  };
}
