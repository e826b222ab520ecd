import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import type { HostEnvironment } from './environment';

const TIMEOUT_MS = 10_000;
/** Several servers that miss their program at once share one new lookup. */
const FRESH_MS = 2_000;
const MARKER = '__patchbay_path__';
const MARKED_PATH = new RegExp(`${MARKER}\\r?\\n(.*)\\r?\\n${MARKER}`);
const LONGEST_OUTPUT = 256 * 1024;

interface Lookup {
  readonly key: string;
  readonly path: Promise<string | undefined>;
  finishedAt?: number;
}

let last: Lookup | undefined;

/** The PATH of the user's terminal, asked once of their shell. `afresh` asks again, as after an installation. */
export function loginShellPath(env: HostEnvironment, afresh: boolean): Promise<string | undefined> {
  if (process.platform === 'win32' || !env.SHELL) return Promise.resolve(undefined);
  const key = JSON.stringify([env.SHELL, env.HOME, env.PATH]);
  const isStale = afresh && Date.now() - (last?.finishedAt ?? Infinity) > FRESH_MS;
  if (last?.key !== key || isStale) {
    const lookup: Lookup = { key, path: ask(env.SHELL, env).finally(() => (lookup.finishedAt = Date.now())) };
    last = lookup;
  }
  return last.path;
}

function ask(shell: string, env: HostEnvironment): Promise<string | undefined> {
  // Version managers hook into the interactive profile. The C shells take -l only by itself.
  const flags = /^t?csh$/.test(basename(shell)) ? ['-i', '-c'] : ['-l', '-i', '-c'];
  const script = `echo ${MARKER}; /usr/bin/env printenv PATH; echo ${MARKER}`;
  return new Promise((resolve) => {
    // Detached, so that it cannot take over the terminal from which the editor was started.
    const child = spawn(shell, [...flags, script], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
    const timer = setTimeout(() => {
      resolve(undefined);
      child.stdout.destroy();
      if (child.pid !== undefined && child.exitCode === null && !child.signalCode) process.kill(-child.pid, 'SIGKILL');
    }, TIMEOUT_MS).unref();
    const finish = (): void => {
      clearTimeout(timer);
      resolve(undefined);
    };
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => {
      output = (output + chunk).slice(-LONGEST_OUTPUT);
      const path = MARKED_PATH.exec(output)?.[1];
      if (path) resolve(path);
    });
    child.on('error', finish).on('close', finish);
  });
}
