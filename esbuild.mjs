// Builds everything that the extension loads at run time. `node esbuild.mjs [--dev]` writes it to dist/.
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, posix, resolve } from 'node:path';
import * as esbuild from 'esbuild';
import { copyKeyring } from './scripts/lib/keyring.mjs';
import { ROOT } from './scripts/lib/project.mjs';

const LOADER = 'src/loadChunks.ts';

const NODE = {
  platform: 'node',
  target: 'node20',
  // Some `main` files, such as jsonc-parser's UMD, hide their imports from a bundler.
  mainFields: ['module', 'main'],
};

/** The editor applies the user's proxy and certificates by intercepting these modules under their bare names. */
const bareNetworkModules = {
  name: 'bare-network-modules',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:(http|https|net|tls)$/ }, ({ path }) => ({
      path: path.slice('node:'.length),
      external: true,
    }));
  },
};

/** Each `import * as vscode` would copy the API's hundreds of members at activation. This makes them share one copy. */
const sharedVscodeModule = {
  name: 'shared-vscode-module',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === 'shared' ? { path, external: true } : { path, namespace: 'shared' },
    );
    bundler.onLoad({ filter: /^vscode$/, namespace: 'shared' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

/** The SDK imports zod in a way that keeps its messages in every language: an eighth of the command, and none is used. */
const englishZod = {
  name: 'english-zod',
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/** Patchbay never has the SDK check a JSON Schema. Its default for that, Ajv, is 40% of its code and runs as it loads. */
const sdkWithoutAjv = {
  name: 'sdk-without-ajv',
  setup(bundler) {
    bundler.onLoad({ filter: /@modelcontextprotocol[\\/]\w+[\\/]dist[\\/]shimsNode\.mjs$/ }, () => ({
      contents: `
        export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from './validators/cfWorker.mjs';
        export { default as process } from 'node:process';
        export const CORS_IS_POSSIBLE = false;`,
    }));
  },
};

/** What loads together: at activation, right after it, with the first stored file, config file and server. */
const STAGES = [
  ['extension'],
  ['trust/vault', 'connection/process/orphans', 'editor/agents/launcher', 'editor/agents/listening'],
  ['contracts/stored'],
  ['config/document'],
  ['config/layers/compose', 'workspace/serverWork', 'workspace/calls/activity', 'pool/pool', 'tools/judge'],
].map((stage) => stage.map((name) => join(ROOT, 'src', `${name}.ts`)));

/**
 * esbuild makes a chunk for each set of entry points that share code, which would spread each stage over dozens of
 * files. Once a lazy module imports its stage and the earlier ones, and any other imports all, each falls into one.
 */
const chunksByStage = {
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

/** Hands each `import()` of a chunk to `src/loadChunks.ts`. */
function loadingInSlices(outputs, chunk, text) {
  const loader = Object.keys(outputs).find((path) => outputs[path].entryPoint === LOADER);
  const pathTo = (to, from) => `./${posix.relative(posix.dirname(from), to)}`;
  const present = withImports(outputs, chunk);
  const lazy = outputs[chunk].imports.filter(({ kind, external }) => kind === 'dynamic-import' && !external);
  return lazy.reduce((rewritten, { path }) => {
    const missing = [...withImports(outputs, path)].filter((each) => each === path || !present.has(each));
    const chunks = JSON.stringify(missing.map((each) => pathTo(each, loader)));
    const load = `require("${pathTo(loader, chunk)}").loadChunks(${chunks})`;
    return rewritten.replaceAll(`import("${pathTo(path, chunk)}")`, load);
  }, text);
}

/**
 * esbuild splits only ES modules, and the editor intercepts only `require`.
 * So the extension is split as ES modules, and each chunk is then rewritten as CommonJS.
 */
async function buildExtension(options) {
  const split = await esbuild.build({
    ...options,
    ...NODE,
    entryPoints: ['src/extension.ts', LOADER],
    format: 'esm',
    // It names each closure as that is made, which a window with many tools pays for while it opens.
    keepNames: false,
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    plugins: [bareNetworkModules, sharedVscodeModule, chunksByStage, englishZod, sdkWithoutAjv],
    write: false,
  });
  await mkdir(join(options.outdir, 'chunks'), { recursive: true });
  const { outputs } = split.metafile;
  await Promise.all(
    Object.keys(outputs).map(async (chunk) => {
      const { path, text } = split.outputFiles.find((file) => file.path === resolve(ROOT, chunk));
      const { code } = await esbuild.transform(loadingInSlices(outputs, chunk, text), {
        format: 'cjs',
        target: NODE.target,
        supported: { 'dynamic-import': false },
        minifyWhitespace: options.minify,
        sourcemap: options.sourcemap,
        logOverride: { 'empty-import-meta': 'error' },
      });
      await writeFile(path, code);
    }),
  );
  return split;
}

function buildBridge(options) {
  return esbuild.build({ ...options, ...NODE, entryPoints: { bridge: 'src/gateway/bridge/main.ts' }, format: 'cjs' });
}

/** One file, so that an update can replace it under a running command. */
export async function buildCli(options) {
  await copyKeyring(options.outdir);
  return esbuild.build({
    ...options,
    ...NODE,
    entryPoints: { cli: 'src/cli/main.ts' },
    format: 'cjs',
    banner: {
      js: "#!/usr/bin/env node\n'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;",
    },
    define: { 'import.meta.url': 'bundleUrl' },
    plugins: [englishZod, sdkWithoutAjv],
  });
}

function buildWebview(options) {
  return esbuild.build({
    ...options,
    entryPoints: { webview: 'webview/main.tsx' },
    format: 'iife',
    target: 'es2022',
    jsx: 'automatic',
    jsxImportSource: 'preact',
    loader: { '.ttf': 'file' },
    assetNames: '[name]',
  });
}

async function writeConfigSchema(outdir) {
  const { outputFiles } = await esbuild.build({
    ...NODE,
    absWorkingDir: ROOT,
    entryPoints: ['src/config/jsonSchema.ts'],
    bundle: true,
    format: 'esm',
    write: false,
  });
  const { configJsonSchema } = await import(
    `data:text/javascript;base64,${Buffer.from(outputFiles[0].contents).toString('base64')}`
  );
  await writeFile(join(outdir, 'mcp.schema.json'), JSON.stringify(configJsonSchema()));
}

/** Resolves to the files that contributed code, relative to the project. */
export async function build(outdir, { dev = false } = {}) {
  await mkdir(outdir, { recursive: true });
  const stale = (await readdir(outdir)).filter((name) => !name.endsWith('.vsix'));
  await Promise.all(stale.map((name) => rm(join(outdir, name), { recursive: true })));

  const options = {
    absWorkingDir: ROOT,
    outdir,
    bundle: true,
    metafile: true,
    minify: !dev,
    keepNames: true,
    sourcemap: dev && 'inline',
    legalComments: 'none',
    logLevel: 'warning',
  };
  const [bundles] = await Promise.all([
    Promise.all([buildExtension(options), buildBridge(options), buildCli(options), buildWebview(options)]),
    writeConfigSchema(outdir),
  ]);
  return bundles
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
}

if (process.argv[1] === import.meta.filename) await build(join(ROOT, 'dist'), { dev: process.argv.includes('--dev') });
