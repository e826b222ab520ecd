import { delimiter, dirname, join } from 'node:path';
import type { DebugOptions } from '../../contracts/launch';
import { readTextIfPresent, writePrivateFile } from '../../storage/files';
import { digest } from '../../trust/digest';
import { findCommand } from '../process/command';
import type { Program } from '../process/tree';
import { NODE_HOOK } from './nodeHook';
import { PYTHON_HOOK } from './pythonHook';

type Variables = Record<string, string>;

/** A hook travels in the environment, which reaches the server through any wrapper. A flag would reach only the first. */
export async function hookVariables(
  debug: DebugOptions,
  { env, cwd }: Program,
  { storageDirectory, library }: { readonly storageDirectory: string; readonly library?: string },
): Promise<Variables> {
  if (debug.type === 'node') {
    const hook = await install(storageDirectory, 'patchbayDebug.cjs', NODE_HOOK);
    // The inspector's address is its only lock, so it is not handed to whoever asks the port.
    const options = `--inspect-publish-uid=stderr --require "${hook.replace(/["\\]/g, '\\$&')}"`;
    return prepend(env, 'NODE_OPTIONS', options, ' ');
  }
  const { debugpyPath } = debug;
  const program = debugpyPath && (await findCommand(debugpyPath, env, cwd));
  if (debugpyPath && !program) throw new Error(`There is no program ${debugpyPath}. Correct "dev.debug.debugpyPath".`);
  const hook = await install(storageDirectory, 'sitecustomize.py', PYTHON_HOOK);
  return {
    ...prepend(env, 'PYTHONPATH', dirname(hook), delimiter),
    ...(program && { PATCHBAY_DEBUG_PROGRAM: program }),
    ...(library && { PATCHBAY_DEBUG_LIBRARY: library }),
  };
}

/** Named by its content, since another window may run another version. */
async function install(storageDirectory: string, name: string, text: string): Promise<string> {
  const path = join(storageDirectory, 'debug', digest(text), name);
  if ((await readTextIfPresent(path)) !== text) await writePrivateFile(path, text);
  return path;
}

function prepend(env: Program['env'], wanted: string, value: string, separator: string): Variables {
  const spelt = process.platform === 'win32' && Object.keys(env).find((name) => name.toUpperCase() === wanted);
  const name = spelt || wanted;
  return { [name]: env[name] ? value + separator + env[name] : value };
}
