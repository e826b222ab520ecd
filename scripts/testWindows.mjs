// `npm run test:windows [-- FILE | FOLDER ...] [--grep PATTERN]`: runs tests in a Windows Node under wine.
import { closeSync, createReadStream, openSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { envWithoutNpm, loopbackOnly, succeeds } from './lib/processes.mjs';
import { installDependencies, main, ROOT } from './lib/project.mjs';
import { windowsNode } from './lib/toolchain.mjs';

/** The tests whose subject depends on the system. docs/contributing.md lists what they cover. */
const SUITE = [
  'test/unit/config',
  'test/unit/connection/processes.test.ts',
  'test/integration/config',
  'test/integration/loading',
  'test/integration/storage',
  'test/integration/connection/processes.test.ts',
  'test/integration/connection/sockets.test.ts',
  'test/integration/connection/windows.test.ts',
  'test/integration/gateway/bridge.test.ts',
  'test/integration/workspace/storedFormats.test.ts',
  'test/integration/workspace/secrets.test.ts',
];

/** Wine's drive Z: is the root folder. */
const onWindows = (path) => `Z:${path.replaceAll('/', '\\')}`;

async function compile(outdir) {
  const { build } = await import('esbuild');
  const common = { absWorkingDir: ROOT, platform: 'node', format: 'cjs', logLevel: 'error' };
  const sources = ['src/**/*.ts', 'test/**/*.ts'];
  await build({ ...common, entryPoints: sources, outdir, supported: { 'dynamic-import': false } });
  await build({ ...common, entryPoints: ['src/gateway/bridge/main.ts'], bundle: true, outfile: `${outdir}/bridge.js` });
}

/** Prints what is added to a file, until `work` has ended. */
async function follow(path, work) {
  let start = 0;
  for (let hasEnded = false; !hasEnded;) {
    hasEnded = await Promise.race([work.then(() => true), delay(200, false)]);
    for await (const chunk of createReadStream(path, { start })) {
      start += chunk.length;
      process.stdout.write(chunk);
    }
  }
  return work;
}

await main(async () => {
  const { values, positionals } = parseArgs({ allowPositionals: true, options: { grep: { type: 'string' } } });
  await installDependencies();
  const { wine, node } = await windowsNode();
  const scratch = await mkdtemp(join(tmpdir(), 'patchbay-windows-'));
  const [compiled, log, counts] = ['compiled', 'output.log', 'counts.json'].map((name) => join(scratch, name));
  // The Windows Node cannot write to a pipe or a terminal of Linux.
  const output = openSync(log, 'a');
  try {
    await compile(compiled);
    const args = [
      ...[node, '--require', onWindows(join(ROOT, 'scripts/lib/winePreload.cjs')), 'node_modules/mocha/bin/mocha.js'],
      ...[
        '--no-config',
        '--recursive',
        '--extension',
        'test.ts',
        '--timeout',
        '180000',
        '--forbid-only',
        process.stdout.isTTY ? '--color' : '--no-color',
        '--exit',
      ],
      ...['--reporter', './scripts/lib/countingReporter.cjs', '--reporter-option', `output=${onWindows(counts)}`],
      ...(values.grep ? ['--grep', values.grep] : []),
      ...(positionals.length > 0 ? positionals.map((path) => relative(ROOT, resolve(path))) : SUITE),
    ];
    const env = { ...envWithoutNpm(), PATCHBAY_COMPILED: onWindows(compiled), WINEPATH: onWindows(dirname(node)) };
    const options = { cwd: ROOT, env: { ...env, LC_ALL: 'C.UTF-8' }, stdio: ['ignore', output, output] };
    const ok = await follow(log, succeeds(...loopbackOnly(wine, args), options));
    const { passed = 0, failed = 1, skipped = 0 } = JSON.parse(await readFile(counts, 'utf8').catch(() => '{}'));
    console.log(`${passed} passed, ${failed} failed, ${skipped} skipped`);
    process.exitCode = ok && passed > 0 ? 0 : 1;
  } finally {
    closeSync(output);
    await rm(scratch, { recursive: true, force: true });
  }
});
