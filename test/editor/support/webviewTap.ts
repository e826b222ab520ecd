import type { Page } from 'playwright-core';

// The workbench gives a webview its HTML and its messages through a MessagePort.
// `__name` is what tsx adds to the functions that a test passes to `evaluate`.
const TAP = `
  globalThis.__name ??= (named) => named;
  if (window === top && !window.sentToWebviews) {
    window.sentToWebviews = [];
    const post = MessagePort.prototype.postMessage;
    MessagePort.prototype.postMessage = function (data, ...rest) {
      if (data?.channel === 'message') sentToWebviews.push(data.args.message);
      if (data?.channel === 'content') sentToWebviews.push(data.args.contents);
      return post.call(this, data, ...rest);
    };
  }`;

export async function tapWebviews(page: Page): Promise<void> {
  await page.addInitScript(TAP);
  await page.evaluate(`{${TAP}}`);
}

/** What was sent since the last call. */
export function drainWebviewMessages(page: Page): Promise<unknown[]> {
  return page.evaluate('window.sentToWebviews?.splice(0) ?? []');
}
