import type { Stats } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import type { WatchedFiles } from '../../contracts/launch';
import { codeOf, messageOf } from '../../contracts/problem';
import { Globs } from './globs';

const POLL_MS = 500;
const OUT_OF_WATCHES: readonly unknown[] = ['ENOSPC', 'EMFILE', 'ENFILE'];

export interface FileListener {
  /** For each file that is there at first, and at each change. The stamp is missing once it is gone. */
  file(name: string, stamp: string | undefined): void;
  /** All that was there at first has been reported. */
  scanned(): void;
  trouble(message: string): void;
}

/** Reports the files that match, by their names from the folder. */
export class FileWatcher {
  private watcher?: FSWatcher;

  constructor(
    private readonly files: WatchedFiles,
    private readonly listener: FileListener,
  ) {
    try {
      this.open(new Globs(files), 'auto');
    } catch (error) {
      listener.trouble(`Its files cannot be watched: ${messageOf(error)}. Correct "dev.watch".`);
      listener.scanned();
    }
  }

  async close(): Promise<void> {
    await this.watcher?.close().catch(() => undefined);
  }

  private open(globs: Globs, backend: 'auto' | 'polling'): void {
    const { listener } = this;
    const isNeeded = (path: string, stats?: Stats): boolean =>
      (stats?.isFile() !== true && globs.needsFolder(path)) || (stats?.isDirectory() !== true && globs.hasFile(path));
    const report = (path: string, stats?: Stats): void => {
      if (!globs.hasFile(resolve(path))) return;
      const name = relative(this.files.folder, path).replaceAll(sep, '/');
      listener.file(name, stats && `${stats.mtimeMs} ${stats.size}`);
    };
    this.watcher = watch(globs.roots, {
      ...{ backend, pollingInterval: POLL_MS, pollingBinaryInterval: POLL_MS, alwaysStat: true, persistent: false },
      // It would report a deletion late, after the burst that it belongs to.
      atomic: false,
      ignored: (path, stats) => !isNeeded(resolve(path), stats),
    })
      .on('add', report)
      .on('change', report)
      .on('unlink', (path) => report(path))
      .on('ready', () => listener.scanned())
      .on('error', (error) => {
        if (backend === 'polling' || !OUT_OF_WATCHES.includes(codeOf(error)))
          return listener.trouble(`Some saves may go unnoticed: ${messageOf(error)}. Correct that, then restart it.`);
        listener.trouble(
          `The system has run out of file watchers (${String(codeOf(error))}), so saves are noticed up to half a second late. Narrow "dev.watch", or raise the system's limit.`,
        );
        void this.close();
        this.open(globs, 'polling');
      });
  }
}
