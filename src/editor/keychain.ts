import * as vscode from 'vscode';
import { messageOf } from '../contracts/problem';
import type { Core } from '../workspace/types';
import { registerCommands } from './commands';
import type { EditorContext } from './context';
import { tell } from './tell';

const SETTING = 'patchbay.keychain';

const QUESTION = "Keep secrets in the system's keychain as well?";
const DETAIL = [
  'The patchbay command and terminal agents can then use servers that have a secret or a sign-in while no window is open.',
  'Any program that runs as you may be able to read them there while the keychain is unlocked. They are never written to a file.',
  `Turning off the setting ${SETTING} takes them out again.`,
].join('\n\n');

/** Follows the user's choice to keep secrets in the system's keychain as well. */
export function registerKeychain(context: EditorContext, core: Core): vscode.Disposable {
  const isChosen = (): boolean => vscode.workspace.getConfiguration().get(SETTING) === true;
  const apply = async (): Promise<void> => {
    const isOn = isChosen();
    try {
      await core.chooseKeychain(isOn);
      if (isOn) tell('info', "Secrets are now kept in the system's keychain too.");
    } catch (error) {
      const outcome = isOn ? 'Secrets are not in the keychain yet' : 'The keychain is not emptied yet';
      tell('warning', `${outcome}, and Patchbay will keep trying. ${messageOf(error)}`);
    }
  };
  // A failure at the start is no news to the user.
  context.activated
    .then(() => core.chooseKeychain(isChosen()))
    .catch((error: unknown) => context.log.warn(messageOf(error)));
  return vscode.Disposable.from(
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration(SETTING) && apply()),
    registerCommands(context, {
      'patchbay.useKeychain': async () => {
        if (isChosen()) return apply();
        if (await vscode.window.showInformationMessage(QUESTION, { modal: true, detail: DETAIL }, 'Turn On')) {
          await vscode.workspace.getConfiguration().update(SETTING, true, vscode.ConfigurationTarget.Global);
        }
      },
    }),
  );
}
