import { existsSync, readFileSync } from 'node:fs';
import { chmod, lstat, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Disposable } from '../contracts/events';
import { LIMITS } from '../contracts/limits';
import { codeOf, failure, messageOf } from '../contracts/problem';
import { inSlices } from '../contracts/steps';
import { stampOf, writePrivateFile } from '../storage/files';
import { lockFolderOf, withLock, type Lock } from '../storage/lock';
import { ServerFile } from './serverFile';
import { encode, TOO_LARGE, type TextFile } from './textFile';
import type { ConfigContent, FileChange } from './types';
import { realLocation } from './watch';

const NEW_FILE: TextFile = { text: '', encoding: 'utf-8', hasBom: false };
const EDIT_ATTEMPTS = 5;

export interface ConfigStoreOptions {
  readonly path: string;
  /** It is kept out of git, from before it is first written. */
  readonly isPersonal?: boolean;
  /** An edit is refused while the file has unsaved changes in an editor. */
  readonly hasUnsavedChanges?: (path: string) => boolean;
}

class ChangedMeanwhile extends Error {}

/** One of Patchbay's own files: an `mcp.json` or an `mcp.local.json`. */
export class ConfigStore extends ServerFile {
  constructor(private readonly options: ConfigStoreOptions) {
    super(options.path);
  }

  /** All or nothing. `state` shows the changes when it resolves, to a function that puts the bytes back. */
  edit(changes: readonly FileChange[]): Promise<() => Promise<void>> {
    return this.betweenReads(async () => {
      for (let attempt = 1; ; attempt++) {
        // Two folders whose files link to one target share its lock.
        const target = realLocation(this.path);
        try {
          const undo = await withLock(target, (lock) => this.write(target, changes, lock));
          await this.read();
          return () => withLock(target, undo).then(() => this.load());
        } catch (error) {
          if (error instanceof ChangedMeanwhile) {
            if (attempt < EDIT_ATTEMPTS) continue;
            throw this.refusal('Another program keeps writing it. Try again when that has finished.');
          }
          if (!codeOf(error)) throw error;
          const advice = 'Check the permissions of its folder, and the free space.';
          throw failure('config', `${this.path} could not be saved (${messageOf(error)}). ${advice}`);
        }
      }
    });
  }

  /** Throws what `edit` would refuse these changes with, and writes nothing. */
  async check(changes: readonly FileChange[]): Promise<void> {
    await this.betweenReads(() => this.prepare(changes));
  }

  protected async parse(text: string): Promise<ConfigContent> {
    return inSlices((await import('./document')).parsingDocument(text));
  }

  protected override watch(): Disposable | undefined {
    // Taking over the lock of a window that was killed in an edit clears away what it left in the workspace.
    const target = realLocation(this.path);
    if (existsSync(lockFolderOf(target))) withLock(target, () => Promise.resolve()).catch(() => undefined);
    return super.watch();
  }

  private async write(target: string, changes: readonly FileChange[], lock: Lock): Promise<() => Promise<void>> {
    const { path } = this.options;
    const stamp = stampOf(path);
    const { file, bytes } = await this.prepare(changes);
    if (!bytes) return () => Promise.resolve();
    if (this.options.isPersonal) await (await import('./layers/git')).keepOutOfGit(path);
    // Other programs take no lock. The bytes show a write that coarse file times hide; the stamp, one while they are read.
    const confirm = (): void => {
      const isSame = stampOf(path) === stamp && (stamp === undefined || readFileSync(path).equals(encode(file)));
      lock.assertHeld();
      if (!isSame || stampOf(path) !== stamp) throw new ChangedMeanwhile();
    };
    await writePrivateFile(target, bytes, { confirm });
    // A folder that belongs to someone else cannot be closed, and that is no failure of the edit.
    await closeFolder(dirname(path)).catch(() => undefined);
    return async () => {
      if (!readFileSync(target).equals(bytes)) return;
      await (stamp === undefined ? rm(target) : writePrivateFile(target, encode(file)));
    };
  }

  /** Without `bytes`, the file would stay as it is. */
  private async prepare(changes: readonly FileChange[]): Promise<{ file: TextFile; bytes?: Buffer }> {
    const { path, hasUnsavedChanges } = this.options;
    const { applyChanges } = await import('./edit');
    await this.read();
    if (this.state.error) throw this.refusal(this.state.error.message);
    const file = this.file ?? NEW_FILE;
    const text = applyChanges(file.text, changes);
    if (text === file.text) return { file };
    if (hasUnsavedChanges?.(path)) throw this.refusal('It is open with unsaved changes. Save or revert them first.');
    const bytes = encode({ ...file, text });
    if (bytes.length > LIMITS.configBytes) throw this.refusal(TOO_LARGE.replace('is larger', 'would be larger'));
    return { file, bytes };
  }

  private refusal(reason: string): Error {
    return failure('config', `${this.path} was not changed. ${reason}`, { action: 'edit-config' });
  }
}

/** A folder from a checkout is open to all. A link's target is not Patchbay's to change. */
async function closeFolder(path: string): Promise<void> {
  if ((await lstat(path)).isDirectory()) await chmod(path, 0o700);
}
