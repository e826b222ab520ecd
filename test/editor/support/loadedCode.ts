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

/** Which of the extension's chunks this window has loaded, how much code that is, and which sizeable libraries are in it. */
export async function loadedCode(
  window: EditorWindow,
): Promise<{ chunks: string[]; bytes: number; libraries: string[] }> {
  const { folder, required, imported } = await window.run(({ vscode, require }) => {
    const required = Object.keys(require.cache).filter((path) => /patchbay\.patchbay-[^\\/]+[\\/]dist/.test(path));
    const { chunks } = require(required.find((path) => path.endsWith('extension.js'))!);
    const folder = vscode.extensions.getExtension('patchbay.patchbay')!.extensionPath;
    return { folder, required, imported: [...chunks.loaded.keys()] as string[] };
  });
  assert.ok(imported.length > 0, 'The loader names no chunk.');
  const read = (paths: string[]) => paths.map((path) => readFileSync(path, 'utf8')).join('');
  const chunks = join(folder, 'dist', 'chunks');
  const allCode = read(readdirSync(chunks).map((name) => join(chunks, name)));
  const code = read([...required, ...imported.map((name) => join(chunks, name))]);
  const libraries = Object.entries(MARKERS).flatMap(([library, marker]) => {
    assert.ok(allCode.includes(marker), `No chunk holds the marker of ${library}.`);
    return code.includes(marker) ? [library] : [];
  });
  return { chunks: imported, bytes: Buffer.byteLength(code), libraries };
}
