// What must not stay: processes, their records, heap and the canary.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { runsFolder } from '../../src/connection/sandbox/reach';
import { builtCli } from '../support/cli';
import { HAS_SANDBOX, processesWith } from '../support/sandbox';
import { until } from '../support/servers';
import type { TestWindow } from '../support/testWindow';
import { HANG_MS, none, type Check } from './check';
import { CANARY, LEDGERS } from './project';

export async function settledHeap(): Promise<number> {
  // Finished requests linger for a few seconds, and finalizers run between collections.
  for (let round = 0; round < 6; round++) {
    await delay(1_000);
    gc!();
  }
  return process.memoryUsage().heapUsed;
}

/** While the window is open, since its end would take a forgotten instance along. */
export async function leftByAgents(window: TestWindow): Promise<Check> {
  const cli = await builtCli();
  const left = (): string[] => {
    const ledgers = commandLinesWith(window.root).filter((line) => line.startsWith(process.execPath));
    const own = ledgers.filter((line) => line.includes(join(window.folder, 'server')));
    return [
      ...ledgers.filter((line) => !own.includes(line)),
      ...own.slice(Object.keys(LEDGERS).length),
      ...commandLinesWith(cli),
      ...namesIn(join(window.host.storageDirectory, 'agents', 'connections')),
    ];
  };
  await until(() => left().length === 0, HANG_MS).catch(() => undefined);
  return none('processes or connection records outlived their agent', left());
}

export function leftByWindow({ root, host }: TestWindow): Check {
  return none("processes, records of them or sandboxes' folders outlived the window", [
    ...commandLinesWith(root),
    ...namesIn(join(host.storageDirectory, 'processes')),
    ...(HAS_SANDBOX ? namesIn(runsFolder()).filter((name) => name.startsWith(`${process.pid}-`)) : []),
  ]);
}

/** The storage, the project, the logs and all that callers were told are files below the window's root. */
export function canaryIn({ root }: TestWindow): Check {
  const files = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const leaks = files.filter((path) => readFileSync(path).includes(CANARY)).map((path) => relative(root, path));
  return none(`of ${files.length} files hold the canary: storage, project, logs, statuses, results and errors`, leaks);
}

function commandLinesWith(text: string): string[] {
  return process.platform === 'linux' ? processesWith(text).map((line) => line.replaceAll('\0', ' ')) : [];
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
