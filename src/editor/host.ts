import { homedir, hostname } from 'node:os';
import * as vscode from 'vscode';
import { isRecord } from '../contracts/json';
import type { SecretStore } from '../contracts/ports';
import { realPath } from '../storage/realPath';
import type { Host } from '../workspace/types';
import { createLaunchPreparer } from './catalog';
import type { Logs } from './logs';
import { createQuestionPrompts } from './questions';
import { tell } from './tell';

const PAGES_KEY = 'pages.v1';
const REMEMBERED_PAGES = 50;
/** The first minor version of VS Code that may run a folder's `.mcp.json`. 1.114 does not. */
const READS_DOT_MCP_FROM = 115;
/** The keys of `chat.mcp.discovery.enabled`. */
const DISCOVERED: Record<'inFolder' | 'inHome', Partial<Record<string, string>>> = {
  inFolder: { Cursor: 'cursor-workspace' },
  inHome: { Cursor: 'cursor-global', 'Claude Desktop': 'claude-desktop', Windsurf: 'windsurf' },
};

export function createHost(extension: vscode.ExtensionContext, logs: Logs): Host {
  return {
    clientVersion: (extension.extension.packageJSON as { version: string }).version,
    storageDirectory: extension.globalStorageUri.fsPath,
    env: process.env,
    home: homedir(),
    machine: vscode.env.remoteName === undefined ? undefined : hostname(),
    secrets: secretStore(extension),
    log: logs.main,
    serverLog: (label) => logs.of(label),
    showWarning: (message, action) => tell('warning', message, action),
    hasUnsavedChanges,
    editorAlsoRuns,
    confirmCall: async (...asked) => (await import('./servers/actions')).confirmCall(...asked),
    prepareLaunch: createLaunchPreparer(extension),
    debugger: {
      prepare: async (...args) => (await import('./debug/debugger')).editorDebugger.prepare(...args),
      attach: async (...args) => (await import('./debug/debugger')).editorDebugger.attach(...args),
    },
    questions: createQuestionPrompts(),
  };
}

function editorAlsoRuns(client: string, isInFolder: boolean): boolean {
  if (client === 'Claude Code') return isInFolder && Number(vscode.version.split('.')[1]) >= READS_DOT_MCP_FROM;
  const source = (isInFolder ? DISCOVERED.inFolder : DISCOVERED.inHome)[client];
  const enabled = vscode.workspace.getConfiguration().get('chat.mcp.discovery.enabled');
  return source !== undefined && (isRecord(enabled) ? enabled[source] : enabled) === true;
}

function secretStore({ secrets, globalState }: vscode.ExtensionContext): SecretStore {
  return {
    keys: async () => secrets.keys(),
    get: async (key) => secrets.get(key),
    store: async (key, value) => secrets.store(key, value),
    delete: async (key) => secrets.delete(key),
    onDidChange: (listener) => secrets.onDidChange(({ key }) => listener(key)),
    loadedAt: vscode.env.uiKind === vscode.UIKind.Web ? pageLoadedAt(globalState) : undefined,
  };
}

/** The extension host may be younger than its page, so the first one of each page notes its own start. */
function pageLoadedAt(state: vscode.Memento): number {
  const pages = new Map(state.get<[string, number][]>(PAGES_KEY, []));
  const loadedAt = pages.get(vscode.env.sessionId) ?? performance.timeOrigin;
  void state.update(PAGES_KEY, [...pages.set(vscode.env.sessionId, loadedAt)].slice(-REMEMBERED_PAGES));
  return loadedAt;
}

/** The file may be open under the name that a symlink points to. */
function hasUnsavedChanges(path: string): boolean {
  return vscode.workspace.textDocuments.some(({ isDirty, uri }) => isDirty && realPath(uri.fsPath) === realPath(path));
}
