import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Disposable } from '../contracts/events';

/** Long enough for a save that truncates and then writes, or deletes and then renames. */
const SETTLE_MS = 50;
const POLL_MS = 3_000;
const MAX_LINKS = 16;

/** Reports that the file may have changed, appeared or gone. Neither it nor its folder has to exist. */
export function watchFile(path: string, onChange: () => void): Disposable {
  return watchPath(path, onChange);
}

/** As `watchFile`, and also for the files in the folder. Writes to one that `isOwn` are not reported. */
export function watchFolder(path: string, onChange: () => void, isOwn: (file: string) => boolean): Disposable {
  return watchPath(path, onChange, (changed) => {
    try {
      return fs
        .watch(path, { persistent: false }, (event, name) => {
          if (event !== 'change' || name === null || !isOwn(join(path, name))) changed();
        })
        .on('error', changed);
    } catch {
      return undefined;
    }
  });
}

function watchPath(
  path: string,
  onChange: () => void,
  watchInside?: (changed: () => void) => fs.FSWatcher | undefined,
): Disposable {
  let watchers: fs.FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;

  const close = (): void => watchers.forEach((watcher) => watcher.close());
  const arm = (): void => {
    close();
    const targets = new Set([path, dirname(path), realLocation(path)].map(firstMissing));
    watchers = [...targets]
      .flatMap((target) => watchFromAbove(target, changed) ?? [])
      .concat(watchInside?.(changed) ?? []);
  };
  const changed = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      // A folder or a link on the way may have come or gone.
      arm();
      onChange();
    }, SETTLE_MS).unref();
  };

  arm();
  // Network drives and container mounts send no events, and the system's watches can run out. Any number of agents'
  // workspaces may listen to one file.
  fs.watchFile(path, { interval: POLL_MS, persistent: false }, changed).setMaxListeners(0);
  return {
    dispose() {
      fs.unwatchFile(path, changed);
      clearTimeout(timer);
      close();
    },
  };
}

/** Where the path leads once links are followed, even if nothing is there yet. */
export function realLocation(path: string, linksLeft = MAX_LINKS): string {
  const parent = dirname(path);
  if (parent === path || linksLeft === 0) return path;
  if (isMissing(path)) return join(realLocation(parent, linksLeft), basename(path));
  try {
    return fs.realpathSync(path);
  } catch {
    const folder = realLocation(parent, linksLeft);
    try {
      return realLocation(resolve(folder, fs.readlinkSync(path)), linksLeft - 1);
    } catch {
      return join(folder, basename(path));
    }
  }
}

/** Not even a broken link is there. It is many times quicker than a call that throws. */
export function isMissing(path: string): boolean {
  try {
    return !fs.lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return false;
  }
}

/** The outermost part of the path that has yet to appear, or else the path. */
function firstMissing(path: string): string {
  const folder = dirname(path);
  return folder !== path && isMissing(folder) ? firstMissing(folder) : path;
}

/** Watches the nearest folder that exists, since a watch on a file ends when a save replaces the file. */
function watchFromAbove(path: string, onEvent: () => void): fs.FSWatcher | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  try {
    return fs
      .watch(folder, { persistent: false }, (_event, name) => {
        if (name === null || name === basename(path) || name === basename(folder)) onEvent();
      })
      .on('error', onEvent);
  } catch {
    return watchFromAbove(folder, onEvent);
  }
}
