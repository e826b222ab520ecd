import { existsSync, lstatSync, mkdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, extname, join, resolve, sep } from 'node:path';
import { realLocation } from '../../config/watch';
import { failure, messageOf } from '../../contracts/problem';
import type { SandboxPolicy } from '../../contracts/launch';
import { contains } from '../../storage/realPath';
import { ancestorsOf } from '../../storage/worktree';
import { packagesFolder } from '../../storage/packagesFolder';
import { isFolder, type ProgramFiles } from './programFiles';
import { ProtectedPaths } from './protectedPaths';
import type { ConfineOptions, Reach } from './types';

type Mounts = Map<string, 'read' | 'write' | 'hidden'>;

const SYSTEM = {
  linux: [
    '/usr',
    '/bin',
    '/sbin',
    '/lib',
    '/lib32',
    '/lib64',
    '/etc',
    '/opt',
    '/sys',
    '/snap',
    '/nix/store',
    '/run/current-system',
    '/home/linuxbrew',
  ],
  darwin: [
    '/usr',
    '/bin',
    '/sbin',
    '/opt',
    '/System',
    '/Library',
    '/Applications',
    '/dev',
    '/etc',
    '/nix/store',
    '/var/db/timezone',
    '/var/select',
  ],
};
/** They matter where the user is root, as in most containers. */
const SYSTEM_SECRETS = ['/etc/shadow', '/etc/shadow-', '/etc/gshadow', '/etc/gshadow-', '/etc/ssh', '/etc/ssl/private'];
/** They hold the sockets of the desktop and of other programs, so listing / does not cover them. */
export const PRIVATE_ON_LINUX = ['/tmp', '/run'];
const MOST_LINKS = 40;

/** Holds each run's socket. No sandbox sees another's. */
export function runsFolder(): string {
  return join(tmpdir(), `patchbay-sandbox-${process.getuid?.()}`);
}

export function accessTo(path: string, mounts: Reach['mounts']): 'read' | 'write' | undefined {
  const access = ancestorsOf(path)
    .map((each) => mounts.get(each))
    .find(Boolean);
  return access === 'hidden' ? undefined : access;
}

export async function reachOf(
  { policy, host, installsInto = [] }: ConfineOptions,
  files: ProgramFiles,
  home: string,
): Promise<Reach> {
  const storage = realLocation(host.storageDirectory);
  // The editor keeps its secret storage beside the extensions' own.
  const secrets = [
    basename(dirname(storage)) === 'globalStorage' ? dirname(storage) : storage,
    realLocation(runsFolder()),
  ];
  const isSecret = (path: string): boolean => secrets.some((secret) => contains(secret, path));
  const guarded = new ProtectedPaths(realLocation(home), host);
  const links = new Map<string, string>();
  const follow = (paths: Iterable<string>): string[] => [...paths].map((path) => followLinks(path, links));
  const mounts: Mounts = new Map(process.platform === 'linux' ? PRIVATE_ON_LINUX.map((path) => [path, 'hidden']) : []);
  const grant = (access: 'read' | 'write', paths: readonly string[]): void => {
    for (const path of paths.filter((each) => existsSync(each)).sort((a, b) => a.length - b.length)) {
      const present = accessTo(path, mounts);
      if (present !== access && present !== 'write') mounts.set(path, access);
    }
  };
  const hide = (paths: readonly string[]): void => {
    for (const path of paths) if (existsSync(path) && accessTo(path, mounts)) mounts.set(path, 'hidden');
  };

  refuseEscapingLinks(policy);
  const [read, write] = [follow(policy.read), follow(policy.write)].map((paths) =>
    paths.filter((path) => !isSecret(path)),
  ) as [string[], string[]];
  const writable = write.filter((path) => !guarded.has(path));
  const folders = follow(policy.write.filter((path) => path.endsWith(sep)));
  for (const path of writable) createMissing(path, extname(path) !== '' && !folders.includes(path));
  const listed = [...read, ...write];
  const isListed = (path: string): boolean => listed.some((each) => contains(each, path));
  const system = follow(SYSTEM[process.platform === 'darwin' ? 'darwin' : 'linux']);
  const installed = follow(files.installed).filter(
    (path) => !isSecret(path) || contains(packagesFolder(storage), path),
  );

  grant('read', system);
  // A home or a workspace may lie among the system's folders, as /usr/src/app does.
  const own = [home, policy.folder ?? home, ...SYSTEM_SECRETS].map((path) => realLocation(path));
  hide(own.filter((path) => !isListed(path) && !system.some((each) => contains(path, each))));
  grant('write', writable);
  grant('read', [...listed, ...follow(files.sources).filter((path) => !isSecret(path))]);
  hide([...secrets, ...[...files.withheld].filter((path) => !isListed(path))]);
  grant('read', installed);

  const below = await Promise.all(writable.filter(isFolder).map((root) => guarded.below(root)));
  const kept = [...below.flat(), ...installed].filter((path) => accessTo(dirname(path), mounts) === 'write');
  for (const path of [...kept.map((each) => realLocation(each)), ...installed].filter((each) => existsSync(each))) {
    if (accessTo(path, mounts) === 'write') mounts.set(path, 'read');
  }
  // A folder that is mounted cannot be renamed, which would take a protected path in it out of the way.
  for (const [path, access] of [...mounts]) {
    const above = access === 'write' ? [] : ancestorsOf(dirname(path));
    for (const folder of above) if (accessTo(folder, mounts) === 'write') mounts.set(folder, 'write');
  }
  for (const path of follow(installsInto)) mounts.set(path, 'write');
  return {
    ...{ mounts, links, isSecret },
    watched: [...new Set(below.flat())].filter(
      (path) => kept.includes(path) && !(isFolder(path) && realLocation(path) === path),
    ),
    followed: listed.filter((path) => !isFolder(path) && !accessTo(dirname(path), mounts)),
    isProtected: (path) => guarded.has(path) || installed.some((each) => contains(each, path)),
  };
}

/** Whoever can write a folder can put a link in it, and the approval would not show where that leads. */
function refuseEscapingLinks({ read, write, folder }: SandboxPolicy): void {
  for (const path of [...read, ...write]) {
    const real = realLocation(path);
    const roots = [...write, ...(folder ? [folder] : [])].filter((root) => contains(root, path));
    if (roots.every((root) => contains(realLocation(root), real))) continue;
    const message = `"sandbox" lists ${path}, which is a link to ${real}, so it was not started. If that is meant, list ${real} in its place.`;
    throw failure('sandbox', message, { action: 'edit-config', field: 'sandbox' });
  }
}

/** Only what exists can be mounted. A name with an extension is taken for a file's, unless it ends in a slash. */
function createMissing(path: string, isFile: boolean): void {
  if (existsSync(path)) return;
  try {
    mkdirSync(isFile ? dirname(path) : path, { recursive: true });
    if (isFile) writeFileSync(path, '', { flag: 'wx' });
  } catch (error) {
    const message = `"sandbox" lets it write ${path}, which cannot be created (${messageOf(error)}). Correct that path.`;
    throw failure('sandbox', message, { action: 'edit-config', field: 'sandbox' });
  }
}

/** The real path. Each link on the way is noted, so that the sandbox knows the path by its given name too. */
function followLinks(path: string, links: Map<string, string>, left = MOST_LINKS): string {
  if (dirname(path) === path) return path;
  const here = join(followLinks(dirname(path), links, left), basename(path));
  try {
    if (left === 0 || !lstatSync(here).isSymbolicLink()) return here;
    const text = readlinkSync(here);
    links.set(here, text);
    return followLinks(resolve(dirname(here), text), links, left - 1);
  } catch {
    return here;
  }
}
