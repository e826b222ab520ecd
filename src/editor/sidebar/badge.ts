import * as vscode from 'vscode';
import { count } from '../../contracts/text';

/** Never shown: its `when` is false. */
const STAND_IN_ID = 'patchbay.badge';

/** The number on Patchbay's icon. A webview has no badge until it is first opened, so a tree beside it bears it until then. */
export class Badge implements vscode.Disposable {
  private standIn?: vscode.TreeView<vscode.TreeItem>;

  show(value: number, view: vscode.WebviewView | undefined): void {
    if (!view && value > 0) {
      const treeDataProvider = { getChildren: () => [], getTreeItem: (item: vscode.TreeItem) => item };
      this.standIn ??= vscode.window.createTreeView(STAND_IN_ID, { treeDataProvider });
    }
    if (this.standIn) this.standIn.badge = badgeOf(view ? 0 : value);
    if (view) view.badge = badgeOf(value);
  }

  dispose(): void {
    this.standIn?.dispose();
  }
}

/** The editor does not clear a webview's badge that is set to undefined; it hides one of zero. */
function badgeOf(value: number): vscode.ViewBadge {
  return { value, tooltip: value === 0 ? '' : `${count(value, 'item')} to look at` };
}
