import { join } from 'node:path';
import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import { _electron as electron, type ElectronApplication } from 'playwright-core';
import { run } from '../../../scripts/lib/processes.mjs';
import { CACHE } from '../../../scripts/lib/toolchain.mjs';
import type { Application, Launch, Launcher } from './launcher';
import { DEADLINE_MS } from './waiting';

const VERSION = process.env.PATCHBAY_VSCODE_VERSION ?? '1.114.0';

export async function findDesktop(): Promise<Launcher> {
  const executable =
    process.env.PATCHBAY_VSCODE ??
    (await downloadAndUnzipVSCode({ version: VERSION, cachePath: join(CACHE, 'vscode') }));
  return {
    kind: 'desktop',
    cli: (args, env) => run(resolveCliPathFromVSCodeExecutablePath(executable), args, { env }),
    launch: async (launch) => application(executable, launch),
  };
}

function application(executablePath: string, { profile, extensionsDir, env }: Launch): Application {
  const options = [
    ...[`--user-data-dir=${profile.userData}`, `--extensions-dir=${extensionsDir}`],
    ...['--no-sandbox', '--disable-gpu', '--disable-updates', '--skip-welcome', '--skip-release-notes'],
    // Secrets outlast a restart, and no keyring is touched.
    ...['--password-store=basic', '--use-mock-keychain'],
    ...['--force-disable-user-env', '--new-window', '--enable-proposed-api=patchbay-test.driver'],
    ...profile.flags,
  ];
  let running: ElectronApplication | undefined;

  return {
    async openWindow(target) {
      const args = target ? [...options, target] : options;
      if (running) {
        // A second process hands its arguments to the first, and ends.
        const opened = running.waitForEvent('window');
        await run(executablePath, args, { env, stdio: 'ignore' });
        return opened;
      }
      running = await electron.launch({ executablePath, args, env: env as Record<string, string> });
      running.once('close', () => (running = undefined));
      running.context().setDefaultTimeout(DEADLINE_MS);
      const page = await running.firstWindow();
      await (await running.browserWindow(page)).evaluate((window) => window.setContentSize(1280, 800));
      return page;
    },
    async closeWindow(page) {
      // Except on macOS, the editor quits with its last window.
      if (running?.windows().length === 1) return this.quit();
      const closed = page.waitForEvent('close');
      await (await running?.browserWindow(page))?.evaluate((window) => window.close());
      await closed;
    },
    async quit() {
      await running?.close();
      running = undefined;
    },
  };
}
