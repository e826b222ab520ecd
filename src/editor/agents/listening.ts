import * as vscode from 'vscode';
import { editorSettingsOf, knownFolderOf, type EditorSettings } from '../../agentSetup/editorSettings';
import { canonicalJson } from '../../contracts/json';
import type { Settings } from '../../contracts/settings';
import { AgentServer, type AgentServerHost } from '../../gateway/agents/agentServer';
import type { AgentRegistry } from '../../gateway/agents/registry';
import type { EditorContext } from '../context';
import { folderScopes, readUserSettings } from '../workspace';
import { isTurnedOn } from './setting';

export function startListening(context: EditorContext, registry: AgentRegistry): Promise<AgentServer> {
  const storage = context.extension.globalStorageUri.fsPath;
  const editorSettings = (): Promise<EditorSettings> => Promise.resolve(currentSettings());
  const host: AgentServerHost = {
    ...context,
    admitsAgents: isTurnedOn,
    serveCommand: async (socket, request) =>
      (await import('../../agents/serveCommand')).serveCommand(
        { ...context, storage, editorSettings },
        socket,
        request,
      ),
  };
  return AgentServer.start(
    host,
    registry,
    folderScopes().map(({ folder }) => folder),
  );
}

export async function saveSettings({ extension, workspace }: EditorContext): Promise<void> {
  const storage = extension.globalStorageUri.fsPath;
  const current = currentSettings();
  const differing = Object.entries(workspace.settings).filter(
    ([name, value]) => canonicalJson(value) !== canonicalJson(current.settings[name as keyof typeof current.settings]),
  );
  const overrides: Partial<Settings> = Object.fromEntries(differing);
  await Promise.all([
    editorSettingsOf(storage).writeIfChanged(current),
    ...folderScopes().map(({ id, name, folder }) =>
      knownFolderOf(storage, folder).writeIfChanged({ id, name, folder, overrides }),
    ),
  ]);
}

function currentSettings(): EditorSettings {
  const own = vscode.workspace.getConfiguration('patchbay');
  return {
    terminalAgents: isTurnedOn(),
    fastStart: own.get('fastStart') !== false,
    catalogs: own.get('catalogs'),
    settings: readUserSettings(),
  };
}
