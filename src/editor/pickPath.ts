import * as vscode from 'vscode';
import { escapeTemplate } from '../config/template';

/** The path as `mcp.json` would hold it. */
export async function pickPath(kind: 'folder' | 'file', more: vscode.OpenDialogOptions): Promise<string | undefined> {
  const options = { canSelectFolders: kind === 'folder', canSelectFiles: kind === 'file', ...more };
  const picked = await vscode.window.showOpenDialog(options);
  return picked?.[0] && escapeTemplate(picked[0].fsPath);
}
