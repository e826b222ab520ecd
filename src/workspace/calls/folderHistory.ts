import { existsSync } from 'node:fs';
import { watchFolder } from '../../config/watch';
import type { CallRecord } from '../../contracts/activity';
import { Queue } from '../../contracts/async';
import type { Disposable } from '../../contracts/events';
import { stampOf } from '../../storage/files';
import { deleteJournals, listJournals, readJournal, type JournalFile } from './journalFiles';

/** A host that is killed changes no file. */
const LIVENESS_MS = 2_000;

interface Read extends JournalFile {
  /** Missing if it could not be read. */
  readonly stamp?: string;
  readonly records: readonly CallRecord[];
}

/** The calls of one folder that other hosts have made or are making, kept current. */
export class FolderHistory {
  readonly opened: Promise<void>;
  private files: readonly Read[] = [];
  private readonly reading = new Queue();
  private readonly watch: Disposable;
  private isDue = false;
  private isDisposed = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly directory: string,
    private readonly ownPath: () => string | undefined,
    private readonly onChange: () => void,
  ) {
    this.watch = watchFolder(
      directory,
      () => void this.refresh(),
      (path) => path === ownPath(),
    );
    this.opened = this.refresh();
  }

  records(): CallRecord[] {
    return this.files.flatMap(({ records }) => records);
  }

  clear(): void {
    this.files = [];
    deleteJournals(this.directory);
  }

  dispose(): void {
    this.isDisposed = true;
    this.watch.dispose();
    clearTimeout(this.timer);
  }

  private async refresh(): Promise<void> {
    if (this.isDue) return;
    this.isDue = true;
    await this.reading.run(async () => {
      this.isDue = false;
      const files = await this.readAll();
      if (this.isDisposed) return;
      this.files = files;
      clearTimeout(this.timer);
      if (this.records().some(({ outcome }) => outcome === 'running'))
        this.timer = setTimeout(() => void this.refresh(), LIVENESS_MS).unref();
      this.onChange();
    });
  }

  private async readAll(triesLeft = 3): Promise<Read[]> {
    const listed = (await listJournals(this.directory)).filter(({ path }) => path !== this.ownPath());
    const files = await Promise.all(listed.map((file) => this.read(file)));
    // The calls of a file that went meanwhile are in another one now, unless they were cleared.
    if (files.every(({ path }) => existsSync(path))) return files;
    return triesLeft > 0 ? this.readAll(triesLeft - 1) : files;
  }

  private async read(file: JournalFile): Promise<Read> {
    const stamp = stampOf(file.path);
    const known = this.files.find(({ path }) => path === file.path);
    if (known && known.stamp === stamp && known.isEnded === file.isEnded) return known;
    return readJournal(file).then(
      (records) => ({ ...file, stamp, records }),
      () => ({ ...file, records: known?.records ?? [] }),
    );
  }
}
