import * as vscode from 'vscode';

/** Opens exactly this address. A `Uri` would be decoded on the way, which breaks a query that holds another URL. */
export async function openInBrowser(url: URL): Promise<void> {
  await vscode.env.openExternal(url.href as unknown as vscode.Uri);
}
