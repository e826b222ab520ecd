import * as vscode from 'vscode';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import { ConfigDiagnostics } from './diagnostics';
import { CONFIG_FILES, scopeOf } from './documents';

/** Help with editing `mcp.json` and `mcp.local.json` by hand. Completion and hover come from the JSON Schema in the manifest. */
export function registerConfigFile(context: EditorContext): vscode.Disposable {
  const diagnostics = new ConfigDiagnostics(context);
  return vscode.Disposable.from(
    diagnostics,
    vscode.workspace.onDidSaveTextDocument(async (document) => {
      if (!vscode.workspace.isTrusted || scopeOf(context, document)?.layer !== 'personal') return;
      // The view says so if this fails.
      await (await import('../../config/layers/git')).keepOutOfGit(document.uri.fsPath).catch(() => undefined);
    }),
    vscode.languages.registerCodeLensProvider(CONFIG_FILES, {
      onDidChangeCodeLenses: context.workspace.onDidChangeAny,
      provideCodeLenses: async (document) => (await import('./lenses')).lensesOf(context, document),
    }),
    vscode.languages.registerCodeActionsProvider(
      CONFIG_FILES,
      {
        provideCodeActions: async (document, range) =>
          (await import('./quickFixes')).quickFixes(context, diagnostics, document, range),
      },
      {
        providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
      },
    ),
    registerCommands(context, {
      'patchbay.moveToSecret': async (key, path) => (await import('./secrets')).moveToSecret(context, key, path),
      'patchbay.mcpJson.setSecret': async (key, name) => (await import('./secrets')).setTypedSecret(context, key, name),
    }),
  );
}
