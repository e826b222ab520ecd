import type { SecretStore } from '../../contracts/ports';
import { CommandSecrets } from './commandSecrets';
import { Copies } from './copies';
import { keychainDocument } from './record';

export interface CommandSecretsOptions {
  /** The storage is an editor's, and not the command's own. */
  readonly isEditors: boolean;
  /** Leads to the keychain. By default the process's own. */
  readonly env?: NodeJS.ProcessEnv;
}

/** The secret store of a host that has no editor. It asks the keychain only for values that are known to be there. */
export function commandSecrets(storage: string, { isEditors, env = process.env }: CommandSecretsOptions): SecretStore {
  return new CommandSecrets(new Copies(storage, env), isEditors);
}

export function probeKeychain(storage: string): Promise<void> {
  return new Copies(storage, process.env).probe();
}

/** Whether the user has chosen to keep an editor's secrets in the keychain as well. */
export async function isKeychainChosen(storage: string): Promise<boolean> {
  return (await keychainDocument(storage).read())?.isChosen ?? false;
}
