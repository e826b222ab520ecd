// How the extension's code is cut into chunks, and how those load.
import { join, posix } from 'node:path';
import { ROOT } from './project.mjs';

export const ENTRY = 'src/extension.ts';

/** What loads together: at activation, right after it, with the first stored file, config file and server. */
const STAGES = [
  ['editor/activation'],
  ['trust/vault', 'connection/process/orphans', 'editor/agents/launcher', 'editor/agents/listening'],
  ['contracts/stored'],
  ['config/document'],
  ['config/layers/compose', 'workspace/serverWork', 'workspace/calls/activity', 'pool/pool', 'tools/judge'],
].map((stage) => stage.map((name) => join(ROOT, 'src', `${name}.ts`)));

/**
 * esbuild makes a chunk for each set of entry points that share code, which would spread each stage over dozens of
 * files. Once a lazy module imports its stage and the earlier ones, and any other imports all, each falls into one.
 */
export const chunksByStage = {
  name: 'chunks-by-stage',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, async ({ path, kind, importer, resolveDir }) => {
      if (kind !== 'dynamic-import' || !importer.endsWith('.ts')) return undefined;
      const target = await bundler.resolve(path, { kind: 'import-statement', resolveDir });
      return target.path.endsWith('.ts') ? { path: target.path, namespace: 'lazy' } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => {
      const stage = STAGES.findIndex((paths) => paths.includes(path));
      const loaded = (stage < 0 ? STAGES : STAGES.slice(0, stage + 1)).flat();
      const imports = loaded.map((each) => `import ${JSON.stringify(each)};`).join('');
      return { contents: `${imports} export * from ${JSON.stringify(path)};`, resolveDir: ROOT };
    });
  },
};

/** A chunk, after all that it imports. */
function withImports(outputs, chunk, found = new Set()) {
  for (const { path, kind, external } of outputs[chunk].imports) {
    if (kind === 'import-statement' && !external && !found.has(path)) withImports(outputs, path, found);
  }
  return found.add(chunk);
}

/** Hands each `import()` in a chunk's text to the loader. `outputs` is from esbuild's metafile. */
export function loadingInSlices(outputs, chunk, text) {
  const entry = Object.keys(outputs).find((path) => outputs[path].entryPoint === ENTRY);
  const pathTo = (to) => `./${posix.relative(posix.dirname(chunk), to)}`;
  const present = withImports(outputs, entry, withImports(outputs, chunk));
  const lazy = outputs[chunk].imports.filter(({ kind, external }) => kind === 'dynamic-import' && !external);
  return lazy.reduce((rewritten, { path }) => {
    const missing = [...withImports(outputs, path)].filter((each) => each === path || !present.has(each));
    const chunks = JSON.stringify(missing.map((each) => posix.basename(each)));
    const load = `require("${pathTo(entry)}").chunks.load(${chunks})`;
    const call = `import("${pathTo(path)}")`;
    if (!text.includes(call)) throw new Error(`${chunk} has no ${call}. Has esbuild changed how it writes one?`);
    return rewritten.replaceAll(call, load);
  }, text);
}
