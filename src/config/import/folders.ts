import { posix, resolve, win32 } from 'node:path';
import type { ServerEntry } from '../../contracts/config';
import { escapeTemplate, mapTemplates } from '../template';
import type { Client } from './clients';

const WORKSPACE = '${workspaceFolder}';
export const RELATIVE_PATH = /^(?:--?[\w-]+=)?\.\.?(?:[\\/]|$)|^[\w.-]+(?:[\\/][\w.-]+)*\.(?:[cm]?[jt]s|py|sh|jar)$/;

export function isSameFolder(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && b !== undefined && resolve(a).toLowerCase() === resolve(b).toLowerCase();
}

/** For a server that belongs to `project` and is saved elsewhere: it starts there, and its paths lead there. */
export function tiedTo(project: string, entry: ServerEntry): ServerEntry {
  const folder = escapeTemplate(project);
  const tied = mapTemplates(entry, ({ template }) => template.replace(/(?<!\$)\$\{workspaceFolder\}/g, () => folder));
  return startingIn(folder, watchingIn(folder, tied));
}

/** The user's servers start in the home folder. A terminal agent starts them where it works, which a relative path counts on. */
export function followingWorkspace(entry: ServerEntry, client: Client | undefined): ServerEntry {
  const { command = '', args = [], cwd } = entry;
  const isRelative = cwd !== undefined || [command, ...args].some((word) => RELATIVE_PATH.test(word));
  return client?.startsInProject && isRelative ? startingIn(WORKSPACE, watchingIn(WORKSPACE, entry)) : entry;
}

function watchingIn(folder: string, entry: ServerEntry): ServerEntry {
  if (!entry.dev?.watch) return entry;
  const watch = [entry.dev.watch]
    .flat()
    .map((pattern) =>
      pattern.replace(/^(!?)(?:\.\/)?(.*)$/s, (_all, sign: string, glob: string) =>
        win32.isAbsolute(glob) || /^[$~]/.test(glob) ? pattern : `${sign}${folder}/${glob}`,
      ),
    );
  return { ...entry, dev: { ...entry.dev, watch } };
}

function startingIn(folder: string, entry: ServerEntry): ServerEntry {
  const { url, cwd = '.' } = entry;
  if (url !== undefined || win32.isAbsolute(cwd) || /^[$~]/.test(cwd)) return entry;
  return { ...entry, cwd: posix.normalize(cwd) === '.' ? folder : `${folder}/${posix.normalize(cwd)}` };
}
