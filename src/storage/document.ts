import { rm } from 'node:fs/promises';
import { isRecord } from '../contracts/json';
import { failure } from '../contracts/problem';
import { readTextIfPresent, writePrivateFile } from './files';
import { withLock } from './lock';

export interface DocumentFormat<T> {
  readonly version: number;
  readonly isValid: (data: unknown) => data is T;
}

/** A versioned JSON file in the extension's storage, `{ version, data }`, shared by all windows. */
export class StoredDocument<T> {
  constructor(
    readonly path: string,
    private readonly format: DocumentFormat<T>,
  ) {}

  /** Throws for a damaged file or a newer version, which `update` therefore never overwrites. */
  async read(): Promise<T | undefined> {
    const text = await readTextIfPresent(this.path);
    if (text === undefined) return undefined;
    const stored = parseOrUndefined(text);
    if (isRecord(stored) && stored.version === this.format.version && this.format.isValid(stored.data)) {
      return stored.data;
    }
    const isNewer = isRecord(stored) && typeof stored.version === 'number' && stored.version > this.format.version;
    throw failure(
      'config',
      isNewer
        ? `${this.path} was written by a newer Patchbay. Update the extension.`
        : `${this.path} is damaged. Restore it from a backup, or delete it to start afresh.`,
    );
  }

  /** Reads, changes and writes under a lock. Returning `undefined` deletes the file. */
  update(change: (current: T | undefined) => T | undefined): Promise<T | undefined> {
    return withLock(this.path, async () => {
      const current = await this.read();
      const data = change(current);
      if (data === current) return data;
      if (data === undefined) await this.delete();
      else await writePrivateFile(this.path, JSON.stringify({ version: this.format.version, data }));
      return data;
    });
  }

  delete(): Promise<void> {
    return rm(this.path, { force: true });
  }
}

function parseOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
