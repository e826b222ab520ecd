// Calls servers from a window and from agents for minutes, while it kills both. `npm run soak -- [SEED] [SCALE]`.
import { join } from 'node:path';
import { envWithoutNpm, loopbackOnly, succeeds } from './lib/processes.mjs';
import { installDependencies, main, ROOT } from './lib/project.mjs';
import { useSandboxTools } from './lib/toolchain.mjs';

await main(async () => {
  await installDependencies();
  await useSandboxTools();
  const args = ['--expose-gc', '--import', 'tsx', join(ROOT, 'test', 'soak', 'soak.ts'), ...process.argv.slice(2)];
  const hasPassed = await succeeds(...loopbackOnly(process.execPath, args), { cwd: ROOT, env: envWithoutNpm() });
  process.exitCode = hasPassed ? 0 : 1;
});
