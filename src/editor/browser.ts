import * as vscode from 'vscode';
import { isLoopback } from '../contracts/loopback';

/** Browsers read each pair as one host, and an editor on the web redirects only the first. */
const OTHER_SPELLINGS = new Map([
  ['localhost', 'LOCALHOST'],
  ['127.0.0.1', '127.1'],
]);

/**
 * Opens exactly this address, and is false if the user stopped that in the editor's own dialog. A `Uri` would be decoded
 * on the way, which breaks a query that holds another URL.
 */
export async function openInBrowser(url: URL): Promise<boolean> {
  const address = vscode.env.uiKind === vscode.UIKind.Web ? await addressOnTheWeb(url) : url.href;
  return vscode.env.openExternal(address as unknown as vscode.Uri);
}

/** code-server would open a loopback address at the root of its port proxy, without its path and query. */
async function addressOnTheWeb(url: URL): Promise<string> {
  const spelling = OTHER_SPELLINGS.get(url.hostname);
  if (!spelling) return url.href;
  const proxy = new URL((await vscode.env.asExternalUri(vscode.Uri.parse(url.origin))).toString(true));
  // A browser on the same machine needs no proxy, under whose path a login page would lose its cookies.
  if (isLoopback(proxy)) return url.href.replace(url.hostname, spelling);
  return proxy.href.replace(/\/$/, '') + url.pathname + url.search + url.hash;
}
