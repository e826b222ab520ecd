import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  statSync,
  watch,
  type FSWatcher,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf } from '../../contracts/problem';
import type { Denial } from '../../contracts/sandbox';
import { modifiedAt } from '../../storage/files';
import { gitFolderOf, repositoryOf } from '../../storage/worktree';
import { NEVER_WRITTEN } from './guesses';
import { suspectsAt } from './protectedPaths';
import type { ConfineOptions, Reach } from './types';

/**
 * Looks after the protected paths that no mount holds. Linux can only mount over what exists, and a placeholder would be
 * a stray file in the workspace. Nor does it say who made a file, so that is judged by whether the server is at work.
 */
export class Sentry {
  private readonly known: Map<string, string | undefined>;
  private readonly watchers = new Map<string, FSWatcher>();
  /** What has appeared since the start, and so has no mount over it. */
  private readonly exposed = new Set<string>();

  constructor(
    private readonly reach: Pick<Reach, 'watched' | 'followed'>,
    private readonly options: ConfineOptions,
    private readonly deny: (denial: Denial) => void,
  ) {
    this.known = new Map([...reach.watched, ...reach.followed].map((path) => [path, identityOf(path)]));
    const names = new Set([...this.known.keys()].map((path) => basename(path)));
    for (const path of this.known.keys()) this.watch(dirname(path), (name) => names.has(name));
  }

  check(): void {
    const { isBusy, warn, onOutdated } = this.options;
    const changed = [...this.known].filter(([path, before]) => identityOf(path) !== before);
    const appeared = changed.flatMap(([path, before]) => (!before && this.reach.watched.includes(path) ? path : []));
    for (const path of appeared) this.exposed.add(path);
    const suspects = (isBusy?.() ?? true) ? [...this.exposed].flatMap(suspectsAt) : [];
    const taken = suspects.filter((path) => identityOf(path) && !isCheckedOut(path) && this.takeAway(path));
    for (const [path] of changed) {
      const now = identityOf(path);
      this.known.set(path, now);
      if (!now) continue;
      if (appeared.includes(path)) {
        this.watch(path, () => true);
        if (taken.length === 0)
          warn?.(`${path} has appeared in a folder that this server can write. If it is not yours, delete it.`);
      }
      onOutdated?.(path);
    }
  }

  dispose(): void {
    this.check();
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private watch(folder: string, concerns: (name: string) => boolean): void {
    if (this.watchers.has(folder)) return;
    try {
      const watcher = watch(folder, { persistent: false }, (_event, name) => concerns(name ?? '') && this.check());
      this.watchers.set(
        folder,
        watcher.on('error', () => undefined),
      );
    } catch {
      // The check after each call remains.
    }
  }

  private takeAway(path: string): boolean {
    const { host, warn } = this.options;
    try {
      const quarantine = join(host.storageDirectory, 'sandbox', 'taken');
      mkdirSync(quarantine, { recursive: true, mode: 0o700 });
      const kept = join(mkdtempSync(join(quarantine, 'file-')), basename(path));
      move(path, kept);
      warn?.(`${path} appeared while this server was at work, and no sandbox may write it. It was moved to ${kept}.`);
      this.deny({ access: 'write', target: path, isGuess: false, obstacle: NEVER_WRITTEN });
      return true;
    } catch (error) {
      warn?.(`${path} could not be moved out of this server's folder. ${messageOf(error)}`);
      return false;
    }
  }
}

/** A file is seen as soon as it is created, and only a rename keeps what is written to it afterwards. */
function move(from: string, to: string): void {
  const stats = lstatSync(from);
  // An open folder would let the server go on making files in the storage.
  if (stats.isFile() && stats.dev === statSync(dirname(to)).dev) return renameSync(from, to);
  cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  rmSync(from, { recursive: true, force: true });
}

/** Git holds the lock while it switches branches, and writes the index last. */
function isCheckedOut(path: string): boolean {
  const index = join(gitFolderOf(repositoryOf(dirname(path)) ?? path), 'index');
  return existsSync(`${index}.lock`) || (existsSync(index) && modifiedAt(index) >= lstatSync(path).mtimeMs);
}

/** Stays the same while a file is written in place, which leaves a mount over it standing. */
function identityOf(path: string): string | undefined {
  try {
    const { ino, birthtimeMs } = lstatSync(path);
    return `${ino} ${birthtimeMs}`;
  } catch {
    return undefined;
  }
}
