import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { codeOf } from '../contracts/problem';

const WRITE_ATTEMPTS = 10;

/** Replaces a file in one step, owner-only, in an owner-only folder. A symlink stays one. */
export async function writePrivateFile(path: string, data: string | Buffer, { durable = true } = {}): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic');
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  for (let attempt = 1; ; attempt++) {
    try {
      return await writeFileAtomic(path, data, { mode: 0o600, fsync: durable });
    } catch (error) {
      // Windows refuses to replace a file for as long as another window or a virus scanner is reading it.
      const isBusy = process.platform === 'win32' && (codeOf(error) === 'EPERM' || codeOf(error) === 'EBUSY');
      if (!isBusy || attempt === WRITE_ATTEMPTS) throw error;
      await delay(attempt * 20);
    }
  }
}

/** Does nothing if the file is there. */
export async function createPrivateFile(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(path, text, { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (codeOf(error) !== 'EEXIST') throw error;
  });
}

export async function readTextIfPresent(path: string): Promise<string | undefined> {
  try {
    return await readFile(path, 'utf8');
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
