import { join } from 'node:path';
import type * as vscode from 'vscode';
import type * as Activation from './editor/activation';
import type { PatchbayApi } from './editor/api';
import { BytecodeCache } from './loading/bytecode';
import { ChunkLoader } from './loading/chunks';

/** The build hands it every `import()`. */
export let chunks: ChunkLoader;

let bytecode: BytecodeCache | undefined;
let activation: typeof Activation | undefined;

/** All else is imported from here on, since only now is it known where its bytecode is. */
export async function activate(extension: vscode.ExtensionContext): Promise<PatchbayApi> {
  const folder = join(__dirname, 'chunks');
  bytecode = new BytecodeCache(join(extension.globalStorageUri.fsPath, 'bytecode'), folder);
  chunks = new ChunkLoader(folder, bytecode, require);
  activation = await import('./editor/activation');
  return activation.activate(extension);
}

export async function deactivate(): Promise<void> {
  await Promise.all([activation?.deactivate(), bytecode?.save()]);
}
