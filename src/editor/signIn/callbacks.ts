import * as vscode from 'vscode';
import type { AcceptCallback } from '../../connection/oauth/types';
import type { Disposable } from '../../contracts/events';
import { failure } from '../../contracts/problem';

export const CALLBACK_PATH = '/callback';

/** Brings redirects that reach the editor, or that the user pastes, to the sign-in that waits for them. */
export class Callbacks {
  private readonly waiting = new Set<AcceptCallback>();

  get isWaiting(): boolean {
    return this.waiting.size > 0;
  }

  receive(accept: AcceptCallback): Disposable {
    this.waiting.add(accept);
    return { dispose: () => void this.waiting.delete(accept) };
  }

  deliver(query: URLSearchParams): boolean {
    return [...this.waiting].some((accept) => accept(query));
  }

  async askForPasted(): Promise<void> {
    const pasted = await vscode.window.showInputBox({
      title: 'Paste Sign-in Callback URL',
      prompt: 'Copy the whole address of the page that the browser ended on, even if that page did not load.',
      placeHolder: 'http://127.0.0.1:…/callback?code=…&state=…',
      ignoreFocusOut: true,
      validateInput: (text) => {
        const query = queryOf(text);
        const isAnswer = query.has('state') && (query.has('code') || query.has('error'));
        return isAnswer
          ? undefined
          : 'A callback URL has "code=" and "state=" in it. Finish signing in in the browser first.';
      },
    });
    if (pasted === undefined || this.deliver(queryOf(pasted))) return;
    throw failure('sign-in', 'That address is from another sign-in. Paste the one from the newest browser tab.');
  }
}

/** Browsers may leave out the scheme when an address is copied, so it is not parsed as a URL. */
function queryOf(address: string): URLSearchParams {
  return new URLSearchParams(/\?([^#\s]*)/.exec(address)?.[1]);
}
