// Builds everything that the extension loads at run time. `node esbuild.mjs [--dev]` writes it to dist/.
import { createHash } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as esbuild from 'esbuild';
import { chunksByStage, ENTRY, loadingInSlices } from './scripts/lib/chunks.mjs';
import { copyKeyring } from './scripts/lib/keyring.mjs';
import { ROOT } from './scripts/lib/project.mjs';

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

/** See src/workspace/servers/revision.ts. */
const reviewRevision = {
  name: 'review-revision',
  setup(bundler) {
    bundler.onLoad({ filter: /workspace[\\/]servers[\\/]revision\.ts$/ }, async () => {
      const { outputFiles } = await esbuild.build({
        ...NODE,
        absWorkingDir: ROOT,
        entryPoints: ['src/tools/judge.ts', 'src/trust/pins.ts', 'src/trust/digest.ts'],
        bundle: true,
        format: 'esm',
        outdir: 'unwritten',
        write: false,
      });
      const hash = createHash('sha256');
      for (const { contents } of outputFiles) hash.update(contents);
      return { contents: `export const REVIEW_REVISION = '${hash.digest('base64url')}';` };
    });
  },
};

/**
 * esbuild splits only ES modules, and the editor intercepts only `require`.
 * So the extension is split as ES modules, and each chunk is then rewritten as CommonJS.
 */
async function buildExtension(options) {
  const split = await esbuild.build({
    ...options,
    ...NODE,
    entryPoints: [ENTRY],
    format: 'esm',
    // It names each closure as that is made, which a window with many tools pays for while it opens.
    keepNames: false,
    splitting: true,
    chunkNames: 'chunks/[name]-[hash]',
    plugins: [bareNetworkModules, sharedVscodeModule, chunksByStage, englishZod, sdkWithoutAjv, reviewRevision],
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
    plugins: [englishZod, sdkWithoutAjv, reviewRevision],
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
