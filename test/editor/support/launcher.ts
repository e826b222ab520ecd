import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Page } from 'playwright-core';
import { usesCodeServer } from '../../../scripts/lib/toolchain.mjs';
import { findCodeServer } from './codeServer';
import { findDesktop } from './desktop';
import { ROOT, type Profile } from './profile';

export interface Launch {
  profile: Profile;
  extensionsDir: string;
  env: NodeJS.ProcessEnv;
}

/** A running editor. */
export interface Application {
  /** Opens a folder, a workspace file, or nothing. */
  openWindow(target: string | undefined): Promise<Page>;
  /** As a user would, so that extensions are deactivated. */
  closeWindow(page: Page): Promise<void>;
  quit(): Promise<void>;
}

export interface Launcher {
  readonly kind: 'code-server' | 'desktop';
  /** Runs the editor's command line. */
  cli(args: string[], env: NodeJS.ProcessEnv): Promise<void>;
  launch(launch: Launch): Promise<Application>;
}

export interface Installation {
  launcher: Launcher;
  extensionsDir: string;
}

let installation: Promise<Installation> | undefined;

/** Finds an editor, and installs the packaged extension and the driver outside the checkout, once for all tests. */
export function installOnce(): Promise<Installation> {
  return (installation ??= install());
}

async function install(): Promise<Installation> {
  // The editor is ended by `exit` listeners, which a fatal signal would skip.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));
  const folder = mkdtempSync(join(tmpdir(), 'pb-install-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  const [launcher, vsix] = await Promise.all([findLauncher(), process.env.PATCHBAY_VSIX ?? packageInto(folder)]);

  const extensionsDir = join(folder, 'extensions');
  // An editor adopts the folders that it finds in an extensions folder that it has not used before.
  cpSync(join(__dirname, 'driver'), join(extensionsDir, 'patchbay-test.driver-1.0.0'), { recursive: true });
  await launcher.cli(
    ['--user-data-dir', join(folder, 'data'), '--extensions-dir', extensionsDir, '--install-extension', vsix],
    { ...process.env, XDG_CONFIG_HOME: folder, XDG_DATA_HOME: folder },
  );
  return { launcher, extensionsDir };
}

async function packageInto(folder: string): Promise<string> {
  const vsix = join(folder, 'patchbay.vsix');
  await promisify(execFile)(process.execPath, [join(ROOT, 'scripts', 'package.mjs'), vsix]);
  return vsix;
}

async function findLauncher(): Promise<Launcher> {
  if (await usesCodeServer()) return findCodeServer();
  try {
    return await findDesktop();
  } catch (cause) {
    throw new Error(
      'Found no editor to test in. Install Chromium and micromamba, which fetches code-server, ' +
        'or run with a display and internet access, so that desktop VS Code can be downloaded.',
      { cause },
    );
  }
}
