import * as vscode from 'vscode';
import type { SignInCode } from '../../connection/oauth/types';
import { clip } from '../../contracts/text';
import { openInBrowser } from '../browser';
import { commandLink, plainMessage } from '../plainText';

const SHOWN_LINK_CHARACTERS = 300;

const ACTIONS = new Map<unknown, (code: SignInCode) => Thenable<unknown>>([
  ['Copy Code', ({ userCode }) => copy(userCode, 'code')],
  ['Copy Link', ({ link }) => copy(link.href, 'link')],
  ['Open Link', ({ link }) => openInBrowser(link)],
]);
const LABELS = [...ACTIONS.keys()].map(String);

/** For the sign-in's own notification, which goes when the code is of no more use. It can have links, but no buttons. */
export function codeMessage(server: string, code: SignInCode): string {
  const links = LABELS.map((label) => commandLink(label, 'patchbay.useSignInCode', server, label));
  return `${instruction(code)} on any device · ${links.join(' · ')}`;
}

/** Without an action it asks for one, for a user who has closed the notification. */
export async function useCode(server: string, code: SignInCode, action?: unknown): Promise<void> {
  const title = plainMessage(`Sign in to ${server}`);
  const detail = `On any device, ${instruction(code)}`;
  const chosen = action ?? (await vscode.window.showInformationMessage(title, { modal: true, detail }, ...LABELS));
  await ACTIONS.get(chosen)?.(code);
}

function instruction({ userCode, page }: SignInCode): string {
  return plainMessage(`enter the code ${userCode} at ${clip(page.href, SHOWN_LINK_CHARACTERS)}`);
}

async function copy(text: string, what: string): Promise<void> {
  await vscode.env.clipboard.writeText(text);
  vscode.window.setStatusBarMessage(`Copied the sign-in ${what}`, 3000);
}
