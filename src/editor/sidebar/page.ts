import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import type { ViewName } from '../../contracts/messages';

export interface PageContent {
  /** The server whose workbench the page shows; without one, it is the sidebar. */
  readonly workbench?: ServerKey;
  /** The view that the sidebar was opened for. A message would come only after it has shown another. */
  readonly firstView?: ViewName;
}

/** Scripts need the nonce, and nothing can be fetched. Inline styles are allowed because the toolkit needs them. */
export function pageHtml(webview: vscode.Webview, assets: vscode.Uri, { workbench, firstView }: PageContent): string {
  const nonce = randomBytes(16).toString('base64');
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} 'unsafe-inline'`,
    `font-src ${webview.cspSource} data:`,
    'img-src data:',
  ].join('; ');
  return `<!DOCTYPE html>
<html lang="en">
  <head>
    <meta charset="UTF-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Patchbay</title>
    <link rel="stylesheet" href="${asset('webview.css')}">
  </head>
  <body>
    <div id="root" data-workbench="${encodeURIComponent(workbench ?? '')}" data-view="${firstView ?? ''}"></div>
    <script nonce="${nonce}" src="${asset('webview.js')}"></script>
  </body>
</html>`;
}
