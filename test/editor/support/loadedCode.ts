import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { EditorWindow } from './window';

/** Text that each library has and no other code has, and that minifying keeps. */
const MARKERS = {
  'the SDK': 'Server does not support',
  zod: '$ZodError',
  'the sandbox': '--unshare-user',
  masking: 'redactArguments',
};

/** How much of the extension's code this window has loaded, and which sizeable libraries are in it. */
export async function loadedCode(window: EditorWindow): Promise<{ bytes: number; libraries: string[] }> {
  const { folder, loaded } = await window.run(({ vscode, require }) => ({
    folder: vscode.extensions.getExtension('patchbay.patchbay')!.extensionPath,
    loaded: Object.keys(require.cache).filter((path) => /patchbay\.patchbay-[^\\/]+[\\/]dist/.test(path)),
  }));
  assert.ok(loaded.length > 0, "Found none of the extension's files in the module cache.");
  const read = (paths: string[]) => paths.map((path) => readFileSync(path, 'utf8')).join('');
  const chunks = join(folder, 'dist', 'chunks');
  const allCode = read(readdirSync(chunks).map((name) => join(chunks, name)));
  const code = read(loaded);
  const libraries = Object.entries(MARKERS).flatMap(([library, marker]) => {
    assert.ok(allCode.includes(marker), `No chunk holds the marker of ${library}.`);
    return code.includes(marker) ? [library] : [];
  });
  return { bytes: Buffer.byteLength(code), libraries };
}
