import * as vscode from 'vscode';
import { USER_SCOPE_ID, type Scope } from '../../contracts/identity';
import type { LayerStatus, ServerStatus } from '../../contracts/status';
import { createPrivateFile } from '../../storage/files';
import type { EditorContext } from '../context';
import { pickOne } from '../pick';

const EMPTY_CONFIG = '{\n  "version": 3,\n  "mcpServers": {}\n}\n';

/** The only folder, or the user's scope where there is none; among several folders, the user picks. */
export async function pickScope({ workspace }: EditorContext, title: string): Promise<Scope | undefined> {
  const scopes = workspace.overview().files.map(({ scope }) => scope);
  if (scopes.filter(({ id }) => id !== USER_SCOPE_ID).length <= 1) return scopes[0];
  return pickOne(scopes, { title }, scopeRow);
}

export function scopeRow({ name, configPath }: Scope): vscode.QuickPickItem {
  return { label: name, description: configPath };
}

/** Opens the scope's `mcp.json`. */
export async function openConfig({ workspace }: EditorContext, { configPath }: Scope): Promise<void> {
  const layers = workspace.overview().files.flatMap(({ layers }) => layers);
  const file = layers.find(({ layer, path }) => layer === 'shared' && path === configPath);
  if (file) await openLayer(file);
}

/** Opens the file that has the last word on this field, or else the one that defines the server. */
export async function openEntry({ workspace }: EditorContext, server: ServerStatus, field?: string): Promise<void> {
  const { scope, id, source, overrides } = server;
  const setsField = (part: string): boolean => part.split('.', 1)[0] === field;
  const { path } = overrides.findLast(({ parts }) => parts.some(setsField)) ?? source;
  const layers = workspace.overview().files.find((file) => file.scope.id === scope.id)?.layers;
  const file = layers?.findLast((each) => each.path === path);
  if (file) await openLayer(file, id, field);
}

/** Opens the file at its error if it has one, else at the server, else at a misplaced entry. A missing `mcp.json` is created. */
export async function openLayer(file: LayerStatus, id?: string, field?: string): Promise<void> {
  const { layer, path } = file;
  const error = file.error ?? (id === undefined ? file.misplaced : undefined);
  if (layer === 'shared') await createPrivateFile(path, EMPTY_CONFIG);
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(path));
  const offset = error || id === undefined ? undefined : await offsetOf(editor.document.getText(), id, field);
  const position = error?.line
    ? new vscode.Position(error.line - 1, (error.column ?? 1) - 1)
    : offset !== undefined && editor.document.positionAt(offset);
  if (!position) return;
  editor.selection = new vscode.Selection(position, position);
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

async function offsetOf(text: string, id: string, field: string | undefined): Promise<number | undefined> {
  const { locateServer } = await import('../../config/edit');
  const { parseJsonTree, propertyOf } = await import('../../config/jsonTree');
  try {
    const entry = locateServer(id)(parseJsonTree(text));
    return ((field === undefined ? undefined : propertyOf(entry, field)?.keyNode) ?? entry)?.offset;
  } catch {
    // An included file may be TOML or YAML.
    return Math.max(text.indexOf(id), 0);
  }
}
