import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { knownFolderOf, type KnownFolder } from '../agentSetup/editorSettings';
import { configPathOf, personalFileIn } from '../config/layers/paths';
import type { FolderScope } from '../contracts/identity';
import { failure } from '../contracts/problem';
import { folderGone } from '../gateway/bridge/protocol';
import { contains, counterpart, realPath } from '../storage/realPath';
import { ancestorsOf, repositoryOf, worktreeOf } from '../storage/worktree';
import { folderScope, worktreeScope } from '../workspace/agentScopes';
import type { Place } from './protocol';

export interface AgentFolder {
  readonly scope?: FolderScope;
  /** What a window on it last saw, or else one on its main checkout. */
  readonly overrides?: KnownFolder['overrides'];
  /** The files on which this answer depends. */
  readonly files: readonly string[];
}

/** The folder whose servers an agent gets: the nearest with a file of Patchbay's, but never a worktree's main checkout. */
export async function findFolder(storage: string, place: Place): Promise<AgentFolder> {
  const start = realPath(place.folder);
  const worktree = worktreeOf(start);
  // What is left of a removed worktree may lie in its main checkout, which must not take its place.
  if (place.worktree && place.worktree !== worktree?.root) throw failure('unavailable', folderGone(place.worktree));
  // A desktop app starts its servers at the top of the disk, which must not become a server's root.
  if (!existsSync(start) || dirname(start) === start) return { files: [] };
  const checkoutOf = (folder: string): string[] =>
    worktree?.checkout && contains(worktree.root, folder)
      ? [counterpart(folder, worktree.root, worktree.checkout)]
      : [];
  const candidates = ancestorsOf(start).filter(
    (folder) =>
      !worktree ||
      contains(worktree.root, folder) ||
      !(contains(worktree.checkout ?? folder, folder) || worktreeOf(folder)),
  );
  const nearest = (filesOf: (folder: string) => string | string[]): string | undefined =>
    candidates.find((folder) => [folder, ...checkoutOf(folder)].flatMap(filesOf).some(existsSync));
  const knownPath = (folder: string): string => knownFolderOf(storage, folder).path;
  const folder = nearest(ownFiles) ?? worktree?.root ?? repositoryOf(start) ?? nearest(knownPath) ?? start;

  const places = [folder, ...checkoutOf(folder)];
  const known = await Promise.all(places.map((path) => knownFolderOf(storage, path).read()));
  const [own, checkout] = places.map((path, index) => scopeOf(path, known[index]));
  return {
    scope: own && checkout ? worktreeScope(own, checkout) : own,
    overrides: known.find(Boolean)?.overrides,
    files: [
      ...places.map(knownPath),
      ...[start, ...places, own?.folder ?? folder].flatMap(ownFiles),
      ...(worktree ? [join(worktree.root, '.git')] : []),
    ],
  };
}

export function ownFiles(folder: string): string[] {
  return [configPathOf(folder), personalFileIn(folder)];
}

function scopeOf(path: string, known: KnownFolder | undefined): FolderScope {
  // The link through which a window opened it may lead elsewhere by now.
  if (!known || realPath(known.folder) !== path) return folderScope(path);
  const { id, name, folder } = known;
  return { id, name, folder, configPath: configPathOf(folder) };
}
