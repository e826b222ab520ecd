// What the server commands do. It loads with the first of them.
import * as vscode from 'vscode';
import { stateWords, type ServerStatus } from '../../contracts/status';
import type { EditorContext } from '../context';
import { requestApproval } from './approval';
import { openConfig, openEntry, pickScope } from './configFile';
import { askInDialog } from './dialog';
import { askForMissingSecrets } from './secrets';

export { approveAll } from './approval';
export { fixServer } from './fixes';
export { setOption, switchTools } from './options';
export { confirmCall, setPermission } from './permissions';
export { openResult } from './results';
export { setSecret } from './secrets';
export { reviewToolChanges } from './toolChanges';

export async function approve(context: EditorContext, { key }: ServerStatus): Promise<void> {
  if (await requestApproval(context, key)) await askForMissingSecrets(context, [key]);
}

/** `name` is a server's key or a scope's id. Without one, the user picks a scope. */
export async function openScope(context: EditorContext, name: unknown): Promise<void> {
  const { workspace } = context;
  const server = typeof name === 'string' ? workspace.server(name) : undefined;
  if (server) return openEntry(context, server);
  const named = workspace.overview().files.find(({ scope }) => scope.id === name)?.scope;
  const scope = named ?? (await pickScope(context, 'Open mcp.json'));
  if (scope) await openConfig(context, scope);
}

export async function remove({ workspace }: EditorContext, server: ServerStatus): Promise<void> {
  const { key, label, source, overrides } = server;
  if (source.layer === 'included') {
    const reason = `It comes from ${source.name}, which Patchbay never writes. To remove it for everyone, edit that file.`;
    if (await askInDialog(`Disable the MCP server "${label}" for you?`, reason, 'Disable'))
      await workspace.edits.setEnabled(key, false);
    return;
  }
  const files = [source, ...overrides].map(({ path }) => path).join(' and ');
  const details = `Its entry leaves ${files}. Its secrets, sign-in, approval and permissions are deleted, and cannot be brought back.`;
  if (await askInDialog(`Remove the MCP server "${label}"?`, details, 'Remove')) await workspace.edits.remove(key);
}

export async function copyError({ label, state, problem, warnings }: ServerStatus): Promise<void> {
  const lines = [
    `${label}: ${stateWords({ state, problem })}`,
    ...(problem ? [`(${problem.kind}) ${problem.message}`, ...(problem.stderr ?? [])] : []),
    ...warnings.map(({ message }) => message),
  ];
  await vscode.env.clipboard.writeText(lines.join('\n'));
  vscode.window.setStatusBarMessage('Copied, with credentials masked.', 3000);
}
