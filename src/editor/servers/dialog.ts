import * as vscode from 'vscode';
import { clip } from '../../contracts/text';
import { plainMessage } from '../plainText';
import { textDocuments } from './documents';

const MAX_CHARACTERS = 1800;
const MAX_LINES = 36;

/** A system dialog does not scroll. */
export function fitsDialog(details: string): boolean {
  return details.length <= MAX_CHARACTERS && details.split('\n').length <= MAX_LINES;
}

/** A modal question. Details too long for it are also opened whole in an editor. */
export async function askInDialog<T extends string>(
  question: string,
  details: string,
  ...buttons: T[]
): Promise<T | undefined> {
  const fits = fitsDialog(details);
  if (!fits) await textDocuments.show('Details.txt', details);
  const start = clip(details.split('\n', MAX_LINES).join('\n'), MAX_CHARACTERS);
  const detail = fits
    ? details
    : `This is too long to show here. The whole text is open in the editor: cancel and read it first.\n\n${start}`;
  return vscode.window.showWarningMessage(plainMessage(question), { modal: true, detail }, ...buttons);
}
