import { inTurn } from './contracts/async';

const loaded = new Map<string, unknown>();

/**
 * What the build makes of each `import()`, whose `require` would load all that it needs in one block of the host.
 * The chunks are named from this file's folder, each after those that it imports. Resolves to the last one's exports.
 */
export async function loadChunks(chunks: readonly string[]): Promise<unknown> {
  let exports;
  for (const chunk of chunks) {
    if (!loaded.has(chunk)) loaded.set(chunk, await inTurn<unknown>(() => module.require(chunk)));
    exports = loaded.get(chunk);
  }
  return exports;
}
