import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import * as vscode from 'vscode';
import type { Debugger, DebugTarget } from '../../connection/debug/types';
import { scopeIdOf, serverIdOf } from '../../contracts/identity';

const EXTENSIONS = {
  node: 'Enable the built-in extension "JavaScript Debugger" (ms-vscode.js-debug)',
  debugpy: 'Install or enable the extension "Python Debugger" (ms-python.debugpy)',
};

interface Manifest {
  readonly contributes?: { readonly debuggers?: readonly { readonly type?: string }[] };
}

/** The editor's own debuggers. They run where this extension does, so loopback is the server's in a remote workspace too. */
export const editorDebugger: Debugger = {
  prepare(type) {
    const extension = vscode.extensions.all.find(({ packageJSON }) =>
      (packageJSON as Manifest).contributes?.debuggers?.some((each) => each.type === type),
    );
    const where = vscode.env.remoteName === undefined ? '' : ' in the remote workspace';
    if (!extension) return Promise.reject(new Error(`${EXTENSIONS[type]}${where}, and reconnect.`));
    return Promise.resolve(type === 'debugpy' ? { library: join(extension.extensionPath, 'bundled', 'libs') } : {});
  },

  async attach(target, signal, onChange) {
    // The toolbar's Restart may make a new session from the same configuration, so that is what marks ours.
    const mark = randomUUID();
    const sessions = new Set<vscode.DebugSession>();
    const stop = (session: vscode.DebugSession): void =>
      void vscode.debug.stopDebugging(session).then(undefined, () => undefined);
    const listeners = vscode.Disposable.from(
      vscode.debug.onDidStartDebugSession((session) => {
        // The JavaScript debugger shows the process as a session below ours, and calls it "Remote Process".
        if (session.parentSession && sessions.has(session.parentSession)) session.name = session.parentSession.name;
        if (session.parentSession || session.configuration.patchbayTarget !== mark) return;
        if (signal.aborted) return stop(session);
        sessions.add(session);
        onChange(true);
      }),
      vscode.debug.onDidTerminateDebugSession((session) => {
        if (sessions.delete(session)) onChange(sessions.size > 0);
      }),
    );
    const starting = Promise.resolve(
      vscode.debug.startDebugging(
        folderOf(target),
        { ...configurationFor(target), patchbayTarget: mark },
        // Saving every open file would restart a watched server, and so attach again.
        { suppressSaveBeforeStart: true },
      ),
    );
    signal.addEventListener('abort', () => {
      sessions.forEach(stop);
      void Promise.allSettled([starting]).then(() => void listeners.dispose());
    });
    if (!(await starting)) throw new Error('The editor did not start a debug session.');
  },
};

/** Where the debugger looks for compiled files and their source maps. */
function folderOf({ server }: DebugTarget): vscode.WorkspaceFolder | undefined {
  const folders = vscode.workspace.workspaceFolders ?? [];
  return folders.find(({ uri }) => server && uri.toString() === scopeIdOf(server)) ?? folders[0];
}

function configurationFor({ type, server, port, path = '' }: DebugTarget): vscode.DebugConfiguration {
  const name = server ? `Patchbay: ${serverIdOf(server)}` : 'Patchbay';
  const common = { type, request: 'attach', name, internalConsoleOptions: 'neverOpen' };
  // Its stdout is the protocol, which must not be copied unmasked to the Debug Console.
  if (type === 'debugpy') return { ...common, connect: { host: '127.0.0.1', port }, redirectOutput: false };
  return {
    ...common,
    websocketAddress: `ws://127.0.0.1:${port}${path}`,
    autoAttachChildProcesses: false,
    attachExistingChildren: false,
  };
}
