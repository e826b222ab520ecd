import type * as vscode from 'vscode';
import type { Route, ToWebview } from '../../contracts/messages';
import { count } from '../../contracts/text';
import type { EditorContext } from '../context';
import { attentionLines } from '../statusBar/summary';
import { connectPage } from './connectedPage';

export class SidebarView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private isReady = false;
  private pendingRoute: Route | undefined;

  constructor(private readonly context: EditorContext) {}

  async resolveWebviewView(view: vscode.WebviewView): Promise<void> {
    this.view = view;
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
    });
    this.updateBadge();
    await connectPage(this.context, view.webview, {
      onDidDispose: view.onDidDispose,
      onReady: () => {
        this.isReady = true;
        if (this.pendingRoute) this.navigate(this.pendingRoute);
      },
    });
  }

  navigate(route: Route): void {
    this.pendingRoute = this.isReady ? undefined : route;
    if (this.isReady) this.post({ kind: 'navigate', route });
  }

  updateBadge(): void {
    if (!this.view) return;
    const { workspace } = this.context;
    const value = attentionLines(workspace.servers(), workspace.overview()).length;
    // The editor does not clear a webview's badge that is set to undefined; it hides one of zero.
    this.view.badge = { value, tooltip: value === 0 ? '' : `${count(value, 'item')} to look at` };
  }

  private post(message: ToWebview): void {
    void this.view?.webview.postMessage(message);
  }
}
