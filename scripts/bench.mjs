// `npm run bench [-- ROW ...] [--tool-search FOLDER] [--quick]`. The rows are in test/bench.
import { execFileSync } from 'node:child_process';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findOnPath, loopbackOnly, run, succeeds } from './lib/processes.mjs';
import { installDependencies, main, ROOT } from './lib/project.mjs';
import { CACHE, usesCodeServer } from './lib/toolchain.mjs';

const NPM_SERVER = '@modelcontextprotocol/server-memory';

/** Fills an npm cache while there is a network, and describes it for the row that starts a server through npx. */
async function cacheNpmServer() {
  const { devDependencies } = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8'));
  const spec = `${NPM_SERVER}@${devDependencies[NPM_SERVER]}`;
  const folder = join(CACHE, 'bench');
  const cache = join(folder, 'npm');
  await mkdir(folder, { recursive: true });
  await writeFile(join(folder, 'package.json'), '{}');
  const npm = findOnPath('npm');
  const install = ['install', spec, '--cache', cache, '--prefer-offline', '--ignore-scripts', '--silent'];
  await run(npm, install, { cwd: folder });
  const registry = execFileSync('npm', ['config', 'get', 'registry'], {
    encoding: 'utf8',
    shell: npm.endsWith('.cmd'),
  });
  return { spec, npmrc: `cache=${cache}\nregistry=${registry.trim()}\noffline=true\n` };
}

await main(async () => {
  await installDependencies();
  const env = { ...process.env, PATCHBAY_BENCH_NPM: JSON.stringify(await cacheNpmServer()) };
  const args = ['--import', 'tsx', join(ROOT, 'test', 'bench', 'main.ts'), ...process.argv.slice(2)];
  const command = (await usesCodeServer()) ? loopbackOnly(process.execPath, args) : [process.execPath, args];
  process.exitCode = (await succeeds(...command, { cwd: ROOT, env })) ? 0 : 1;
});
