import { chmod, lstat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Queue } from '../contracts/async';
import { Emitter, type Disposable } from '../contracts/events';
import { canonicalJson } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import { codeOf, failure, messageOf } from '../contracts/problem';
import { writePrivateFile } from '../storage/files';
import { withLock } from '../storage/lock';
import { encode, readTextFile, TOO_LARGE, type TextFile } from './textFile';
import type { ConfigChange, ConfigState, ConfigStore, ConfigStoreOptions } from './types';
import { realLocation, watchFile } from './watch';

const NO_FILE: ConfigState = { exists: false, servers: new Map() };
const NEW_FILE: TextFile = { text: '', encoding: 'utf-8', hasBom: false };

export function createConfigStore(options: ConfigStoreOptions): ConfigStore {
  return new FileConfigStore(options);
}

class FileConfigStore implements ConfigStore {
  state = NO_FILE;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly queue = new Queue();
  private watcher?: Disposable;
  private isDisposed = false;
  /** What `state` was made from. */
  private file?: TextFile;

  constructor(private readonly options: ConfigStoreOptions) {}

  load(): Promise<void> {
    if (!this.isDisposed) this.watcher ??= watchFile(this.options.path, () => void this.load());
    return this.queue.run(() => this.read());
  }

  edit(changes: readonly ConfigChange[]): Promise<void> {
    return this.queue.run(async () => {
      // Two folders whose files link to one target share its lock.
      const target = realLocation(this.options.path);
      try {
        await withLock(target, () => this.write(target, changes));
      } catch (error) {
        if (!codeOf(error)) throw error;
        const advice = 'Check the permissions of its folder, and the free space.';
        throw failure('config', `${this.options.path} could not be saved (${messageOf(error)}). ${advice}`);
      }
      await this.read();
    });
  }

  dispose(): void {
    this.isDisposed = true;
    this.watcher?.dispose();
    this.changes.dispose();
  }

  private async write(target: string, changes: readonly ConfigChange[]): Promise<void> {
    const { path, hasUnsavedChanges } = this.options;
    const refusal = (reason: string): Error =>
      failure('config', `${path} was not changed. ${reason}`, { action: 'edit-config' });
    const { applyChanges } = await import('./edit');
    await this.read();
    if (this.state.error) throw refusal(this.state.error.message);
    const file = this.file ?? NEW_FILE;
    const text = applyChanges(file.text, changes);
    if (text === file.text) return;
    if (hasUnsavedChanges?.(path)) throw refusal('It has unsaved changes in an editor. Save or revert them first.');
    const bytes = encode({ ...file, text });
    if (bytes.length > LIMITS.configBytes) throw refusal(TOO_LARGE.replace('is larger', 'would be larger'));
    await writePrivateFile(target, bytes);
    // A folder that belongs to someone else cannot be closed, and that is no failure of the edit.
    await closeFolder(dirname(path)).catch(() => undefined);
  }

  private async read(): Promise<void> {
    const previous = this.state;
    try {
      const file = await readTextFile(this.options.path);
      if (!previous.error && file?.text === this.file?.text) this.state = previous;
      else this.state = file ? await this.parse(file.text) : NO_FILE;
      this.file = file;
    } catch (error) {
      this.state = { exists: true, servers: previous.servers, error: { message: messageOf(error) } };
    }
    if (this.state === previous) return;
    if (this.state.error && canonicalJson(this.state.error) === canonicalJson(previous.error)) this.state = previous;
    else this.changes.fire();
  }

  private async parse(text: string): Promise<ConfigState> {
    const lastGood = this.state.servers;
    // A crash or a slow save leaves an empty file. That is not the user removing every server.
    if (text.trim() === '' && lastGood.size > 0) {
      const message = 'It is empty. Restore its text, or write {} in it to remove every server.';
      return { exists: true, servers: lastGood, error: { message, line: 1, column: 1 } };
    }
    const { parseDocument, fileErrorOf } = await import('./document');
    try {
      return { exists: true, servers: parseDocument(text).servers };
    } catch (error) {
      return { exists: true, servers: lastGood, error: fileErrorOf(error) };
    }
  }
}

/** A folder from a checkout is open to all. A link's target is not Patchbay's to change. */
async function closeFolder(path: string): Promise<void> {
  if ((await lstat(path)).isDirectory()) await chmod(path, 0o700);
}
