import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { realPath } from './realPath';

/** A linked git worktree. */
export interface Worktree {
  readonly root: string;
  /** The root of its main checkout. Missing if there is none, or if that does not list this worktree as its own. */
  readonly checkout?: string;
}

/** The worktree that a real path is in, if any. A submodule or another repository inside it is part of it. */
export function worktreeOf(folder: string): Worktree | undefined {
  for (const root of ancestorsOf(folder)) {
    const link = join(root, '.git');
    const record = gitFolderOf(root);
    if (record === link || basename(dirname(record)) !== 'worktrees') continue;
    const repository = dirname(dirname(record));
    const isListed = realPath(resolve(record, readLink(join(record, 'gitdir')).trim())) === link;
    // The list outlives a deleted worktree, whose path another user could then take.
    const isOwn = isListed && basename(repository) === '.git' && statSync(record).uid === statSync(link).uid;
    return { root, checkout: isOwn ? dirname(repository) : undefined };
  }
  return undefined;
}

/** Where git keeps a checkout's index. The `.git` of a worktree or a submodule is a file that names it. */
export function gitFolderOf(root: string): string {
  const link = join(root, '.git');
  const target = /^gitdir: (.+)/.exec(readLink(link))?.[1];
  return target ? realPath(resolve(root, target.trim())) : link;
}

export function repositoryOf(folder: string): string | undefined {
  return ancestorsOf(folder).find((root) => existsSync(join(root, '.git')));
}

/** The folder itself first. */
export function ancestorsOf(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestorsOf(dirname(folder))];
}

/** Empty unless it is a small regular file. */
function readLink(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size < 8192 ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}
