import * as vscode from 'vscode';
import { messageOf } from '../../contracts/problem';
import { registerCommands, showFailure } from '../commands';
import type { EditorContext } from '../context';
import { onDidChangeFoldersOrSettings } from '../workspace';
import { AgentService } from './service';
import { isTurnedOn } from './setting';

/** Lets the terminal agents that the user has connected use this window's servers. */
export function registerAgents(context: EditorContext): vscode.Disposable {
  const service = new AgentService(context);
  const report = (error: unknown): void =>
    isTurnedOn() ? showFailure(context, error) : context.log.warn(messageOf(error));
  const update = (): void => void service.update().catch(report);
  update();
  void context.activated
    .then(async () => (await import('./launcher')).keepLauncher(context))
    .catch((error: unknown) => context.log.warn(`The patchbay command could not be installed: ${messageOf(error)}`));
  return vscode.Disposable.from(
    service,
    onDidChangeFoldersOrSettings(update),
    registerCommands(context, {
      'patchbay.connectAgent': async () => (await import('./commands')).connectAgent(context, service),
      'patchbay.installCommand': async () => (await import('./installation')).installForTerminals(context),
      'patchbay.revokeAgent': async () => (await import('./commands')).revokeAgent(service),
    }),
  );
}
