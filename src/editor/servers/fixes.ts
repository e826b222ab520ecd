import * as vscode from 'vscode';
import type { ServerEntry } from '../../contracts/config';
import { isRecord } from '../../contracts/json';
import { failure, fixLabel, type Fix } from '../../contracts/problem';
import { waiverQuestion } from '../../contracts/sandboxWaiver';
import type { ServerStatus } from '../../contracts/status';
import { revealInvisible } from '../../contracts/text';
import type { EditorContext } from '../context';
import { pickOne } from '../pick';
import { pickPath } from '../pickPath';
import { requestApproval } from './approval';
import { openEntry } from './configFile';
import { askInDialog } from './dialog';
import { offeredFixes } from './offeredFixes';

const PATH_FIELDS = { 'pick-command': 'command', 'pick-ca-file': 'caFile', 'pick-cwd': 'cwd' };

/** Runs the fix that `wanted` names among those that the server offers; without one, the user picks. */
export async function fixServer(context: EditorContext, server: ServerStatus, wanted: unknown): Promise<void> {
  const offered = offeredFixes(server);
  if (!isRecord(wanted)) {
    const picked = await pickOne(offered, { title: `Fix ${server.label}` }, (fix) => ({
      label: revealInvisible(fixLabel(fix)),
    }));
    if (picked) await apply(context, server, picked);
    return;
  }
  // Addresses and variable names come from Patchbay's own diagnosis, never from a command's argument.
  const fix = findFix(offered, wanted) ?? harmless(wanted);
  if (!fix) throw failure('unavailable', `That fix no longer applies to "${server.label}". Look at its status again.`);
  await apply(context, server, fix);
}

function findFix(offered: readonly Fix[], wanted: Record<string, unknown>): Fix | undefined {
  const sameAction = offered.filter(({ action }) => action === wanted.action);
  const named = sameAction.filter((fix) => 'name' in fix && fix.name === wanted.name);
  // Another key or target must never take the place of the one that was clicked.
  if (wanted.action === 'replace-key') return named.find((fix) => 'from' in fix && fix.from === wanted.from);
  if (wanted.action === 'allow')
    return sameAction.find((fix) => 'target' in fix && fix.target === wanted.target && fix.access === wanted.access);
  return named[0] ?? sameAction[0];
}

/** A failed call offers these too, while the server itself has no problem. */
function harmless({ action, name, field }: Record<string, unknown>): Fix | undefined {
  if (action === 'set-secret' && typeof name === 'string') return { action, name };
  if (action === 'edit-config') return { action, field: typeof field === 'string' ? field : undefined };
  if (action === 'reload-window') return { action };
  return action === 'restart' || action === 'sign-in' || action === 'show-log' ? { action } : undefined;
}

async function apply(context: EditorContext, server: ServerStatus, fix: Fix): Promise<unknown> {
  const { key } = server;
  const { executeCommand } = vscode.commands;
  const change = async (edit: (entry: ServerEntry) => ServerEntry): Promise<boolean> => {
    await context.workspace.edits.update(key, edit);
    return requestApproval(context, key);
  };
  switch (fix.action) {
    case 'approve':
    case 'enable':
    case 'restart':
      return executeCommand(`patchbay.${fix.action}`, key);
    case 'sign-in':
      return executeCommand('patchbay.signIn', key);
    case 'show-log':
      return executeCommand('patchbay.showLog', key);
    case 'set-secret':
      return executeCommand('patchbay.setSecret', key, fix.name);
    case 'replace-key':
      return (await import('./replaceKey')).replaceKey(context, server, fix);
    case 'trust-workspace':
      return executeCommand('workbench.trust.manage');
    case 'reload-window':
      return executeCommand('workbench.action.reloadWindow');
    case 'allow':
      await context.workspace.sandboxing.allow(key, fix);
      return requestApproval(context, key);
    case 'copy-command':
      await vscode.env.clipboard.writeText(fix.command);
      return vscode.window.setStatusBarMessage('Copied. Run it in a terminal, and then reconnect.', 5000);
    case 'add-sandbox':
      return change((entry) => ({ ...entry, sandbox: true }));
    case 'run-without-sandbox':
      return runWithoutSandbox(context, server);
    case 'open-editor':
      return undefined;
    case 'open-setting':
      return executeCommand('workbench.action.openSettings', fix.setting);
    case 'install':
      return vscode.env.openExternal(vscode.Uri.parse(fix.url));
    case 'edit-config':
      return openEntry(context, server, fix.field);
    case 'pick-command':
    case 'pick-ca-file':
    case 'pick-cwd': {
      const path = await pickPath(fix.action === 'pick-cwd' ? 'folder' : 'file', { title: fixLabel(fix) });
      return path && change((entry) => ({ ...entry, [PATH_FIELDS[fix.action]]: path }));
    }
    case 'forward-env': {
      const forwarded = Object.fromEntries(fix.names.map((name) => [name, `\${env:${name}}`]));
      return change((entry) => ({ ...entry, env: { ...entry.env, ...forwarded } }));
    }
  }
}

async function runWithoutSandbox({ workspace }: EditorContext, server: ServerStatus): Promise<void> {
  const { question, lines } = waiverQuestion(server, workspace.overview().machine);
  if (await askInDialog(question, lines.join('\n\n'), fixLabel({ action: 'run-without-sandbox' })))
    await workspace.sandboxing.runWithout(server.key, server.sandbox?.generation ?? '');
}
