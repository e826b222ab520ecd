import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { readdir, readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { once, yieldIfDue } from '../../contracts/async';

/** A pid alone may have been given to another process since. With its start time, it is unique within one boot. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: number;
}

export interface ProcessRow extends ProcessIdentity {
  readonly parent: number;
  /** Windows has no groups. */
  readonly group?: number;
}

export type ProcessTable = ReadonlyMap<number, ProcessRow>;

const WINDOWS_QUERY =
  'Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { ($_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds()) -join [char]32 }';

let reading: Promise<unknown> = Promise.resolve();
let next: Promise<ProcessTable> | undefined;

/** Every live process, as of now or later; empty if the system will not tell. Callers at one time share one reading. */
export function readProcessTable(): Promise<ProcessTable> {
  if (next) return next;
  next = reading.then(async () => {
    next = undefined;
    return tableOf(await readRows().catch(() => []));
  });
  reading = next;
  return next;
}

/** A table with at least those of `pids` that live. Only Linux can read them without all others. */
export async function readProcesses(pids: readonly number[]): Promise<ProcessTable> {
  if (process.platform !== 'linux') return readProcessTable();
  return tableOf(pids.flatMap((pid) => linuxRow(String(pid)) ?? []));
}

function tableOf(rows: readonly ProcessRow[]): ProcessTable {
  return new Map(rows.map((row) => [row.pid, row]));
}

/** On Linux start times count from the boot, and a container has pids of its own. Elsewhere they are clock times. */
export const pidNamespace = once(async (): Promise<string> => {
  if (process.platform !== 'linux') return process.platform;
  const parts = [readFile('/proc/sys/kernel/random/boot_id', 'utf8'), readlink('/proc/self/ns/pid')];
  return (await Promise.all(parts.map((part) => part.catch(() => '')))).map((part) => part.trim()).join(' ');
});

export function isAlive({ pid, started }: ProcessIdentity): boolean {
  if (process.platform === 'linux') return linuxRow(String(pid))?.started === started;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export function windowsTool(...path: string[]): string {
  return join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', ...path);
}

async function readRows(): Promise<ProcessRow[]> {
  if (process.platform === 'linux') return readLinuxRows();
  if (process.platform !== 'win32') return readPsRows();
  const powershell = windowsTool('WindowsPowerShell', 'v1.0', 'powershell.exe');
  const lines = await linesFrom(powershell, ['-NoProfile', '-NonInteractive', '-Command', WINDOWS_QUERY], process.env);
  return lines.map(([pid, parent, started]) => ({
    pid: Number(pid),
    parent: Number(parent),
    started: Number(started),
  }));
}

export async function readPsRows(): Promise<ProcessRow[]> {
  const lines = await linesFrom('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=,lstart='], { LC_ALL: 'C', TZ: 'UTC' });
  return lines
    .filter(([, , , state]) => !state?.startsWith('Z'))
    .map(([pid, parent, group, , ...date]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: Date.parse(`${date.join(' ')} UTC`),
    }));
}

async function linesFrom(program: string, args: string[], env: NodeJS.ProcessEnv): Promise<string[][]> {
  const { stdout } = await promisify(execFile)(program, args, { env, timeout: 15_000, windowsHide: true });
  return stdout
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
}

async function readLinuxRows(): Promise<ProcessRow[]> {
  const rows: ProcessRow[] = [];
  for (const name of await readdir('/proc')) {
    const row = /^\d+$/.test(name) && linuxRow(name);
    if (row) rows.push(row);
    await yieldIfDue();
  }
  return rows;
}

/** Synchronous, since /proc is memory: the thread pool would take several times as long. */
function linuxRow(pid: string): ProcessRow | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [state, parent, group] = fields;
    if (state === 'Z') return undefined;
    return { pid: Number(pid), parent: Number(parent), group: Number(group), started: Number(fields[19]) };
  } catch {
    return undefined;
  }
}
