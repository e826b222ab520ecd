import * as vscode from 'vscode';
import { WHAT_TURNING_ON_MEANS } from '../../contracts/agents';
import { isTurnedOn, SETTING } from './setting';

/** Resolves to whether terminal agents may use the editor's servers. If they may not yet, the user is asked. */
export async function ensureTurnedOn(): Promise<boolean> {
  if (isTurnedOn()) return true;
  const question = 'Let terminal agents use your MCP servers?';
  if (
    !(await vscode.window.showInformationMessage(question, { modal: true, detail: WHAT_TURNING_ON_MEANS }, 'Turn On'))
  )
    return false;
  await turnOn();
  return true;
}

/** Call it only for the user's own answer. */
export async function turnOn(): Promise<void> {
  await vscode.workspace.getConfiguration().update(SETTING, true, vscode.ConfigurationTarget.Global);
}
