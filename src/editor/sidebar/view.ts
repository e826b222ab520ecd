import type * as vscode from 'vscode';
import type { Route, ToWebview } from '../../contracts/messages';
import type { EditorContext } from '../context';
import { inbox } from '../questions/waiting';
import { attentionLines } from '../statusBar/summary';
import { Badge } from './badge';
import { connectPage } from './connectedPage';

export class SidebarView implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private isReady = false;
  private pendingRoute: Route | undefined;
  private readonly badge = new Badge();

  constructor(private readonly context: EditorContext) {
    context.extension.subscriptions.push(
      this.badge,
      inbox.onDidChange(() => this.followQuestions()),
    );
  }

  async resolveWebviewView(view: vscode.WebviewView): Promise<void> {
    this.view = view;
    view.onDidDispose(() => {
      this.view = undefined;
      this.isReady = false;
      this.updateBadge();
    });
    view.onDidChangeVisibility(() => this.followQuestions());
    this.followQuestions();
    await connectPage(this.context, view.webview, {
      firstView: this.pendingRoute?.view,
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
    const { workspace } = this.context;
    const attention = attentionLines(workspace.servers(), workspace.overview());
    this.badge.show(attention.length + inbox.waiting.questions.length, this.view);
  }

  /** Every view of the sidebar shows the questions. */
  private followQuestions(): void {
    if (this.view?.visible) inbox.markSeen();
    this.updateBadge();
  }

  private post(message: ToWebview): void {
    void this.view?.webview.postMessage(message);
  }
}
