import * as vscode from 'vscode';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import { ResourceFiles, SCHEME } from './documents';

export function registerResources(context: EditorContext): vscode.Disposable {
  const files = new ResourceFiles(context);
  return vscode.Disposable.from(
    files,
    vscode.workspace.registerFileSystemProvider(SCHEME, files, { isCaseSensitive: true, isReadonly: true }),
    registerCommands(context, {
      'patchbay.openResource': {
        among: ({ offer }) => offer?.capabilities.resources,
        run: async (server, uri) => (await import('./commands')).chooseResource(context, files, server, uri),
      },
      'patchbay.previewPrompt': {
        among: ({ offer }) => offer?.capabilities.prompts,
        run: async (server, name) => (await import('./commands')).choosePrompt(context, server, name),
      },
    }),
  );
}
