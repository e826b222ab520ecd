import * as vscode from 'vscode';
import type { EditorContext } from '../context';
import { pageHtml, type PageContent } from './page';

interface PageOptions extends PageContent {
  readonly onDidDispose: vscode.Event<void>;
  /** A page has loaded, and takes messages from now on. */
  readonly onReady?: () => void;
}

/** Loads the page into a webview and answers it until that goes. The handlers, and zod with them, load only now. */
export async function connectPage(
  context: EditorContext,
  webview: vscode.Webview,
  { onDidDispose, onReady = (): void => undefined, ...content }: PageOptions,
): Promise<void> {
  const { extension, log, ready } = context;
  const channel = Promise.all([import('./handlers'), ready]).then(([{ openChannel }]) =>
    openChannel(
      context,
      { log, onReady, post: (reply) => void webview.postMessage(reply) },
      content.workbench ? 'Workbench' : 'Sidebar',
    ),
  );
  webview.onDidReceiveMessage(async (message) => (await channel).receive(message));
  onDidDispose(async () => (await channel).cancelAll());
  const assets = vscode.Uri.joinPath(extension.extensionUri, 'dist');
  webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [assets] };
  webview.html = pageHtml(webview, assets, content);
  await channel;
}
