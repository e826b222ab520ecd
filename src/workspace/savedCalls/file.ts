import { dirname, join } from 'node:path';
import { encode, readTextFile, TOO_LARGE, type TextFile } from '../../config/textFile';
import { realLocation, watchFile } from '../../config/watch';
import type { Disposable } from '../../contracts/events';
import type { Scope } from '../../contracts/identity';
import { LIMITS } from '../../contracts/limits';
import { codeOf, failure, messageOf } from '../../contracts/problem';
import { stampOf, writePrivateFile } from '../../storage/files';
import { withLock } from '../../storage/lock';
import { CallsDocument } from './document';

const NEW_FILE: TextFile = { text: '', encoding: 'utf-8', hasBom: false };

/** A scope's calls.json. Nothing of it is cached, so every use sees what other windows and programs have written. */
export class CallsFile {
  readonly path: string;

  constructor(
    { configPath }: Scope,
    private readonly hasUnsavedChanges: (path: string) => boolean,
  ) {
    this.path = join(dirname(configPath), 'calls.json');
  }

  /** A failure's message is a sentence about "it", the file. */
  async read(): Promise<CallsDocument> {
    return new CallsDocument((await readTextFile(this.path))?.text ?? '');
  }

  watch(onChange: () => void): Disposable {
    return watchFile(this.path, onChange);
  }

  async edit(change: (document: CallsDocument) => void): Promise<void> {
    const { path } = this;
    try {
      await withLock(realLocation(path), async ({ assertHeld }) => {
        const stamp = stampOf(path);
        const file = (await readTextFile(path)) ?? NEW_FILE;
        const document = new CallsDocument(file.text);
        const before = document.text;
        change(document);
        if (document.text === before) return;
        if (this.hasUnsavedChanges(path))
          throw new Error('It is open with unsaved changes. Save or revert them first.');
        // What could not be read again, such as arguments nested too deep, would take the other calls with it.
        const bytes = encode({ ...file, text: new CallsDocument(document.text).text });
        if (bytes.length > LIMITS.configBytes) throw new Error(TOO_LARGE.replace('is larger', 'would be larger'));
        const confirm = (): void => {
          assertHeld();
          if (stampOf(path) !== stamp) throw new Error('Another program has just written it. Try again.');
        };
        await writePrivateFile(path, bytes, { confirm });
      });
    } catch (error) {
      const advice = codeOf(error) ? '. Check the permissions of its folder, and the free space.' : '';
      throw failure('config', `${path} was not changed. ${messageOf(error)}${advice}`);
    }
  }
}
