import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { binFolder, installLauncher } from '../../agentSetup/launcher';
import type { EditorContext } from '../context';

/** Comparing the installed command reads megabytes, which can wait for the window's first tools. */
const COMPARE_AFTER_MS = 2_000;

/** Keeps the `patchbay` command in the editor's storage, and on the PATH of the editor's terminals. */
export async function keepLauncher({ extension }: EditorContext): Promise<void> {
  const storage = extension.globalStorageUri.fsPath;
  if (existsSync(binFolder(storage))) await delay(COMPARE_AFTER_MS);
  await installLauncher(storage, extension.asAbsolutePath('dist/cli.js'), process.execPath);
  const terminals = extension.environmentVariableCollection;
  terminals.description = 'Adds the `patchbay` command.';
  terminals.prepend('PATH', binFolder(storage) + delimiter);
}
