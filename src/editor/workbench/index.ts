import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import { isRecord } from '../../contracts/json';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import { connectPage } from '../sidebar/connectedPage';

const VIEW_TYPE = 'patchbay.workbench';

/** One editor tab for each server. The editor opens them again after a reload, from the key that their pages save. */
export function registerWorkbench(context: EditorContext): vscode.Disposable {
  const { workspace } = context;
  const panels = new Map<ServerKey, vscode.WebviewPanel>();

  const retitle = (): void => {
    for (const [key, panel] of panels) {
      const label = workspace.server(key)?.label;
      if (label !== undefined) panel.title = titleOf(label);
    }
  };

  const show = (panel: vscode.WebviewPanel, key: ServerKey): Promise<void> => {
    panels.set(key, panel);
    panel.onDidDispose(() => panels.forEach((each, itsKey) => each === panel && panels.delete(itsKey)));
    panel.iconPath = new vscode.ThemeIcon('multiple-windows');
    return connectPage(context, panel.webview, { workbench: key, onDidDispose: panel.onDidDispose });
  };

  const open = async (key: ServerKey, label: string): Promise<void> => {
    const existing = panels.get(key);
    if (existing) return existing.reveal();
    // A hidden page keeps tracing, and keeps drafts that may hold credentials and so are never saved.
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    await show(vscode.window.createWebviewPanel(VIEW_TYPE, titleOf(label), vscode.ViewColumn.Active, options), key);
  };

  return vscode.Disposable.from(
    registerCommands(context, { 'patchbay.openWorkbench': { run: ({ key, label }) => open(key, label) } }),
    workspace.onDidChange(retitle),
    // The page follows by itself, and so keeps its drafts.
    workspace.edits.onDidRename(({ from, to }) => {
      const panel = panels.get(from);
      if (!panel) return;
      panels.get(to)?.dispose();
      panels.delete(from);
      panels.set(to, panel);
      retitle();
    }),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel, state: unknown) => {
        const key = isRecord(state) ? state.serverKey : undefined;
        // A restored tab is brought back only when it is first shown, so the server may have a newer one by now.
        if (typeof key === 'string' && !panels.has(key)) return show(panel, key);
        panel.dispose();
        if (typeof key === 'string') panels.get(key)?.reveal();
      },
    }),
  );
}

function titleOf(label: string): string {
  return `Workbench: ${label}`;
}
