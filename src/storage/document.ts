import { rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { inTurn } from '../contracts/async';
import { parseExact, stringifyExact } from '../contracts/exactJson';
import { isRecord } from '../contracts/json';
import { PatchbayError } from '../contracts/problem';
import type { FormatName, FORMATS, Stored } from '../contracts/stored';
import { WRITTEN_AT_START } from '../contracts/storedAtStart';
import { readTextIfPresent, stampOf, writePrivateFile } from './files';
import { withLock } from './lock';

/** The schemas load with the first file that is there to check, which keeps them out of a quick start. */
async function formatOf(name: FormatName): Promise<(typeof FORMATS)[FormatName]> {
  return (await import('../contracts/stored')).FORMATS[name];
}

/** `data` is missing if it is damaged or of another version. Members that this version does not know are kept. */
export async function checkStored<Name extends FormatName>(
  name: Name,
  version: unknown,
  data: unknown,
): Promise<{ readonly data?: Stored<Name>; readonly isNewer: boolean }> {
  const format = await formatOf(name);
  const isValid = version === format.version && format.schema.safeParse(data).success;
  return { data: isValid ? (data as Stored<Name>) : undefined, isNewer: Number(version) > format.version };
}

export function decodeStored<Name extends FormatName>(name: Name, text: string): ReturnType<typeof checkStored<Name>> {
  const stored = parseExact(text);
  return isRecord(stored) ? checkStored(name, stored.version, stored.data) : Promise.resolve({ isNewer: false });
}

export async function encodeStored<Name extends FormatName>(name: Name, data: Stored<Name>): Promise<string> {
  const versions: Partial<Record<FormatName, number>> = WRITTEN_AT_START;
  const version = versions[name] ?? (await formatOf(name)).version;
  return inTurn(() => stringifyExact({ version, data }));
}

/** Returning `undefined` deletes the document. */
export type Change<Name extends FormatName> = (current: Stored<Name> | undefined) => Stored<Name> | undefined;

/** Whoever keeps showing this error watches `path`, so that it goes once the file is repaired or deleted. */
export class UnreadableDocument extends PatchbayError {
  constructor(
    readonly path: string,
    reason: string,
  ) {
    super({ kind: 'config', message: `${path} ${reason}` });
  }
}

/** A versioned JSON file in the extension's storage, `{ version, data }`, shared by all windows. */
export class StoredDocument<Name extends FormatName> {
  constructor(
    readonly path: string,
    private readonly format: Name,
  ) {}

  /** Throws for a damaged file or a newer version, which `update` therefore never overwrites. */
  async read(): Promise<Stored<Name> | undefined> {
    const text = await readTextIfPresent(this.path);
    if (text === undefined) return undefined;
    const { data, isNewer } = await inTurn(() => decodeStored(this.format, text));
    if (data !== undefined) return data;
    if (isNewer) throw new UnreadableDocument(this.path, 'was written by a newer Patchbay. Update the extension.');
    throw new UnreadableDocument(this.path, 'is damaged. Restore it from a backup, or delete it to start afresh.');
  }

  /** Reads, changes and writes under a lock. Refused if the lock is lost. */
  update(change: Change<Name>): Promise<Stored<Name> | undefined> {
    return withLock(this.path, async ({ assertHeld }) => {
      const current = await this.read();
      const data = change(current);
      if (data === current) return data;
      assertHeld();
      if (data === undefined) rmSync(this.path, { force: true });
      else await this.write(data, assertHeld);
      return data;
    });
  }

  /** Overwrites whatever is there: for data that can be made again. */
  async write(data: Stored<Name>, confirm?: () => void): Promise<void> {
    await writePrivateFile(this.path, await encodeStored(this.format, data), { confirm });
  }

  /** As `write`, but refused if the file no longer has this stamp. */
  writeIfUntouched(data: Stored<Name>, stamp: string | undefined): Promise<void> {
    return this.write(data, () => {
      if (stampOf(this.path) !== stamp) throw new Error(`${this.path} has changed since it was read.`);
    });
  }

  /** As `write`, and wakes no watcher for nothing. */
  async writeIfChanged(data: Stored<Name>): Promise<void> {
    const before = await readTextIfPresent(this.path).catch(() => undefined);
    const text = await encodeStored(this.format, data);
    if (text !== before) await writePrivateFile(this.path, text);
  }

  delete(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
