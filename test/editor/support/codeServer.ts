import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { chromium as playwright } from 'playwright-core';
import { chromium, codeServer, codeServerEnv } from '../../../scripts/lib/toolchain.mjs';
import type { Application, Launch, Launcher } from './launcher';
import type { Profile } from './profile';
import { DEADLINE_MS, within } from './waiting';

interface Program {
  command: string;
  args: string[];
  path: string[];
}

/** The browser keeps the editor's secrets and state by origin, so a profile keeps its port. */
const ports = new WeakMap<Profile, string>();

export async function findCodeServer(): Promise<Launcher> {
  const program: Program = await codeServer();
  return {
    kind: 'code-server',
    async cli(args, env) {
      await promisify(execFile)(program.command, [...program.args, ...args], { env: codeServerEnv(program, env) });
    },
    launch: (launch) => start(program, launch),
  };
}

async function start(program: Program, launch: Launch): Promise<Application> {
  const { profile } = launch;
  const executablePath = await chromium();
  const server = spawnServer(program, launch);
  const exited = once(server, 'exit');
  const killServer = () => killGroup(server);
  process.once('exit', killServer);
  const launching = playwright.launchPersistentContext(join(profile.root, 'browser'), {
    executablePath,
    viewport: { width: 1280, height: 800 },
    permissions: ['clipboard-read', 'clipboard-write'],
    args: ['--disable-gpu', '--disable-quic'],
    handleSIGINT: false,
    handleSIGTERM: false,
    handleSIGHUP: false,
  });
  async function quit(): Promise<void> {
    await (await launching.catch(() => undefined))?.close();
    process.off('exit', killServer);
    killServer();
    await exited;
  }

  const listening = within('code-server to listen', addressOf(server, join(profile.root, 'code-server.log')));
  const [origin, browser] = await Promise.all([listening, launching]).catch(async (error) => {
    await quit();
    throw error;
  });
  ports.set(profile, origin.port);
  browser.setDefaultTimeout(DEADLINE_MS);

  return {
    async openWindow(target) {
      const page = await browser.newPage();
      page.on('dialog', (dialog) => void dialog.accept());
      await page.goto(`${origin.href}?${queryFor(target)}`, { waitUntil: 'commit' });
      return page;
    },
    async closeWindow(page) {
      await page.goto('about:blank');
      await page.close();
    },
    quit,
  };
}

function spawnServer(program: Program, { profile, extensionsDir, env }: Launch): ChildProcess {
  const args = [
    ...['--auth', 'none', '--bind-addr', `127.0.0.1:${ports.get(profile) ?? 0}`],
    ...['--user-data-dir', profile.userData, '--extensions-dir', extensionsDir],
    ...['--disable-telemetry', '--disable-update-check', '--ignore-last-opened'],
    ...profile.flags,
  ];
  // VSCODE_CLI keeps the editor from replacing this environment with that of a login shell.
  const serverEnv = { ...codeServerEnv(program, env), VSCODE_CLI: '1' };
  return spawn(program.command, [...program.args, ...args], { env: serverEnv, detached: true, stdio: 'pipe' });
}

function addressOf(server: ChildProcess, logPath: string): Promise<URL> {
  return new Promise((resolve, reject) => {
    let output = '';
    const onData = (data: Buffer) => {
      appendFileSync(logPath, data);
      output += data;
      const address = /HTTP server listening on (\S+)\s/.exec(output)?.[1];
      if (address) resolve(new URL(address));
    };
    server.stdout?.on('data', onData);
    server.stderr?.on('data', onData);
    server.once('close', () => reject(new Error(`code-server ended:\n${output}`)));
  });
}

function queryFor(target: string | undefined): string {
  if (!target) return 'ew=true';
  return `${target.endsWith('.code-workspace') ? 'workspace' : 'folder'}=${pathToFileURL(target).pathname}`;
}

function killGroup(child: ChildProcess): void {
  if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
}
