// The scripts run before anything is installed, so this file and its imports use Node's own modules only.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, run } from './processes.mjs';

export const ROOT = join(import.meta.dirname, '..', '..');

/** Installs the locked dependencies when they are missing, or differ from the lockfile. */
export async function installDependencies() {
  if (hasLockedDependencies()) return;
  console.log('Installing dependencies…');
  await run(findOnPath('npm') ?? 'npm', ['ci', '--include=dev', '--loglevel=error'], { cwd: ROOT });
}

function hasLockedDependencies() {
  const installedPath = join(ROOT, 'node_modules', '.package-lock.json');
  if (!existsSync(installedPath)) return false;
  const installed = packagesIn(installedPath);
  return Object.entries(packagesIn(join(ROOT, 'package-lock.json'))).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}

function packagesIn(lockfile) {
  return JSON.parse(readFileSync(lockfile, 'utf8')).packages;
}

/** Runs a script's body, and reports a failure as its message alone. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
