import { realpathSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import * as vscode from 'vscode';
import type { SecretStore } from '../contracts/ports';
import type { ManagerHost } from '../manager/types';
import { createLaunchPreparer } from './catalog';
import type { Logs } from './logs';
import { createQuestionPrompts } from './questions';
import { confirmCall } from './servers/permissions';

export function createHost(extension: vscode.ExtensionContext, logs: Logs): ManagerHost {
  return {
    clientVersion: (extension.extension.packageJSON as { version: string }).version,
    storageDirectory: extension.globalStorageUri.fsPath,
    env: process.env,
    home: homedir(),
    machine: vscode.env.remoteName === undefined ? undefined : hostname(),
    secrets: secretStore(extension.secrets),
    log: logs.main,
    serverLog: (label) => logs.of(label),
    hasUnsavedChanges,
    confirmCall,
    prepareLaunch: createLaunchPreparer(extension),
    questions: createQuestionPrompts(),
  };
}

function secretStore(secrets: vscode.SecretStorage): SecretStore {
  return {
    keys: async () => secrets.keys(),
    get: async (key) => secrets.get(key),
    store: async (key, value) => secrets.store(key, value),
    delete: async (key) => secrets.delete(key),
    onDidChange: (listener) => secrets.onDidChange(({ key }) => listener(key)),
  };
}

function hasUnsavedChanges(path: string): boolean {
  return vscode.workspace.textDocuments.some(({ isDirty, uri }) => isDirty && realPath(uri.fsPath) === realPath(path));
}

/** The file may be open under the name that a symlink points to. */
function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}
