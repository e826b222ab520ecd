import * as vscode from 'vscode';
import { plainLabel, plainMessage } from './plainText';

/** How a value is listed. The texts may come from a file or a server, so they are shown as plain text. */
type RowOf<T> = (value: T) => Pick<vscode.QuickPickItem, 'label' | 'description' | 'detail' | 'picked'>;
type Options = vscode.QuickPickOptions & { readonly title: string };

export async function pickOne<T>(values: readonly T[], options: Options, rowOf: RowOf<T>): Promise<T | undefined> {
  const title = plainMessage(options.title);
  return (await vscode.window.showQuickPick(itemsOf(values, rowOf), { ...options, title }))?.value;
}

export async function pickMany<T>(values: readonly T[], options: Options, rowOf: RowOf<T>): Promise<T[] | undefined> {
  const title = plainMessage(options.title);
  const picked = await vscode.window.showQuickPick(itemsOf(values, rowOf), { ...options, title, canPickMany: true });
  return picked?.map(({ value }) => value);
}

function itemsOf<T>(values: readonly T[], rowOf: RowOf<T>): (vscode.QuickPickItem & { value: T })[] {
  return values.map((value) => {
    const { label, description, detail, picked } = rowOf(value);
    const texts = { description: description && plainLabel(description), detail: detail && plainLabel(detail) };
    return { label: plainLabel(label), ...texts, picked, value };
  });
}
