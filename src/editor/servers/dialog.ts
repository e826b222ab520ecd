import * as vscode from 'vscode';
import { clip } from '../../contracts/text';
import { plainMessage } from '../plainText';
import { textDocuments } from './documents';

/** A system dialog does not scroll. */
export const MAX_DETAIL_CHARACTERS = 1800;

/** A modal question. Details too long for it are also opened whole in an editor. */
export async function askInDialog<T extends string>(
  question: string,
  details: string,
  ...buttons: T[]
): Promise<T | undefined> {
  const fits = details.length <= MAX_DETAIL_CHARACTERS;
  if (!fits) await textDocuments.show('Details.txt', details);
  const detail = fits
    ? details
    : `This is too long to show here. The whole text is open in the editor: cancel and read it first.\n\n${clip(details, MAX_DETAIL_CHARACTERS)}`;
  return vscode.window.showWarningMessage(plainMessage(question), { modal: true, detail }, ...buttons);
}
