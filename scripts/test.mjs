// `npm test [-- STEP | FILE | FOLDER ...] [--grep PATTERN] [--bail]`. With no names, it runs every step.
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import { parseArgs } from 'node:util';
import { envWithoutNpm, loopbackOnly, succeeds } from './lib/processes.mjs';
import { installDependencies, main, ROOT } from './lib/project.mjs';
import { refillNpmCache } from './lib/published.mjs';
import { releasedPackage } from './lib/release.mjs';
import { chooseEditor, debugpy, node24, pythonServer, secretService, useSandboxTools, uv } from './lib/toolchain.mjs';

const CHECKS = {
  lint: [
    ['eslint/bin/eslint.js', '.'],
    ['prettier/bin/prettier.cjs', '--check', '--log-level=warn', '.'],
  ],
  types: [
    ['typescript/bin/tsc', '-p', '.'],
    ['typescript/bin/tsc', '-p', 'webview'],
  ],
};

/** A timeout only ends a test that hangs, so it leaves room for a busy machine. */
const TIMEOUTS = { unit: 120_000, integration: 180_000, editor: 600_000 };

/** What a test file needs from the network is fetched first, since tests have loopback only. */
const DOWNLOADS = {
  'integration/gateway/bridge.test.ts': node24,
  'integration/catalog/uvTool.test.ts': () => pythonServer().then(uv),
  'integration/catalog/publishedServers.test.ts': () => Promise.all([pythonServer(), refillNpmCache()]),
  'integration/cli/standalone.test.ts': secretService,
  'integration/keychain/secrets.test.ts': secretService,
  'integration/keychain/signIn.test.ts': secretService,
  'integration/connection/debug.test.ts': () => debugpy().then(uv),
  'editor/debug.test.ts': debugpy,
  'editor/keychain.test.ts': secretService,
  'editor/uvTool.test.ts': () => pythonServer().then(uv),
  'editor/upgrade.test.ts': releasedPackage,
};

/** A check counts only when it fails, so that the total of passes is a count of tests. */
async function runCheck(name) {
  const outcomes = await Promise.all(
    CHECKS[name].map(([script, ...args]) =>
      succeeds(process.execPath, [join(ROOT, 'node_modules', script), ...args], { cwd: ROOT }),
    ),
  );
  return { failed: outcomes.filter((ok) => !ok).length };
}

async function runTier(name, paths, { grep, bail }) {
  const editor = name === 'editor' && (await chooseEditor());
  if (name !== 'unit') await useSandboxTools().catch(report);
  for (const [file, download] of Object.entries(DOWNLOADS)) {
    // Without it that file fails, and the others still run.
    if (paths.some((path) => join(ROOT, 'test', file).startsWith(path))) await download().catch(report);
  }
  const scratch = await mkdtemp(join(tmpdir(), 'patchbay-counts-'));
  const countsPath = join(scratch, 'counts.json');
  const mocha = [
    join(ROOT, 'node_modules', 'mocha', 'bin', 'mocha.js'),
    ...['--timeout', String(TIMEOUTS[name]), '--forbid-only'],
    ...['--reporter', './scripts/lib/countingReporter.cjs', '--reporter-option', `output=${countsPath}`],
    ...(grep ? ['--grep', grep] : []),
    ...(bail ? ['--bail'] : []),
    ...paths,
  ];
  // Desktop VS Code is downloaded by the tests themselves.
  const [command, args] = editor === 'desktop' ? [process.execPath, mocha] : loopbackOnly(process.execPath, mocha);
  const ok = await succeeds(command, args, { cwd: ROOT, env: envWithoutNpm() });
  const counts = existsSync(countsPath) ? JSON.parse(await readFile(countsPath, 'utf8')) : {};
  await rm(scratch, { recursive: true });
  // A file that does not load, or a crash, fails without any test failing.
  return { ...counts, failed: counts.failed || (ok ? 0 : 1) };
}

function report(error) {
  console.error(error.message);
  return { failed: 1 };
}

/** Maps each chosen step to the paths that it runs. */
function chooseSteps(names) {
  const all = [...Object.keys(CHECKS), ...Object.keys(TIMEOUTS)];
  const steps = new Map();
  for (const name of names.length > 0 ? names : all) {
    const path = all.includes(name) ? join(ROOT, 'test', name) : resolve(name);
    const step = relative(join(ROOT, 'test'), path).split(sep)[0];
    if (!all.includes(step)) throw new Error(`"${name}" is neither a step (${all.join(', ')}) nor a path in a tier.`);
    steps.set(step, [...(steps.get(step) ?? []), path]);
  }
  return steps;
}

await main(async () => {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { grep: { type: 'string' }, bail: { type: 'boolean' } },
  });
  const steps = chooseSteps(positionals);
  await installDependencies();

  const results = [];
  for (const [name, paths] of steps) {
    console.log(`\n== ${name}`);
    const startedAt = performance.now();
    const counts = name in CHECKS ? await runCheck(name) : await runTier(name, paths, values).catch(report);
    results.push({ name, passed: 0, skipped: 0, ...counts, seconds: (performance.now() - startedAt) / 1000 });
  }

  console.log();
  // A long log may be cut to its end, which would lose the failures of an early step.
  for (const { failures = [] } of results.slice(0, -1)) for (const failure of failures) console.log(`${failure}\n`);
  for (const { name, failed, skipped, seconds } of results) {
    console.log(
      `${name}: ${failed ? 'FAILED' : 'ok'} in ${seconds.toFixed(0)} s${skipped ? `, ${skipped} skipped` : ''}`,
    );
  }
  const total = (count) => results.reduce((sum, result) => sum + result[count], 0);
  const foundNothing = results.some(({ name }) => name in TIMEOUTS) && !total('passed') && !total('skipped');
  if (foundNothing && !total('failed')) console.error('No test matched.');
  console.log(`${total('passed')} passed, ${total('failed')} failed`);
  process.exitCode = total('failed') > 0 || foundNothing ? 1 : 0;
});
