import { Queue, yieldIfDue } from '../contracts/async';
import { Emitter, type Disposable } from '../contracts/events';
import { canonicalJson } from '../contracts/json';
import { messageOf } from '../contracts/problem';
import { readTextFile, type TextFile } from './textFile';
import type { ConfigContent, ConfigState } from './types';
import { isMissing, watchFile } from './watch';

const NO_FILE: ConfigState = { exists: false, servers: new Map(), include: [] };

/** A file of servers, watched from the first `load`, whether or not it exists. It keeps its last good content. */
export abstract class ServerFile implements Disposable {
  state = NO_FILE;
  /** False while every read so far has failed. */
  hasBeenGood = false;
  /** What `state` was made from. */
  file?: TextFile;
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly queue = new Queue();
  /** Not yet begun, so it serves everyone who asks until then. */
  private nextRead?: Promise<void>;
  private watcher?: Disposable;
  private isDisposed = false;

  constructor(readonly path: string) {}

  /** Reads the file again. Never rejects, and never writes it. */
  load(): Promise<void> {
    if (!this.isDisposed) this.watcher ??= this.watch();
    return (this.nextRead ??= this.queue.run(() => {
      this.nextRead = undefined;
      return this.read();
    }));
  }

  dispose(): void {
    this.isDisposed = true;
    this.watcher?.dispose();
    this.changes.dispose();
  }

  /** Throws if the text as a whole cannot be used. */
  protected abstract parse(text: string): Promise<ConfigContent>;

  protected watch(): Disposable | undefined {
    return watchFile(this.path, () => void this.load());
  }

  protected async readText(): Promise<TextFile | undefined> {
    // Most of these files are missing, and each wait for the disk is a long one in a window that is opening.
    return isMissing(this.path) ? undefined : readTextFile(this.path);
  }

  /** No read overlaps the work, and a later `load` comes after it. */
  protected betweenReads<T>(work: () => Promise<T>): Promise<T> {
    this.nextRead = undefined;
    return this.queue.run(work);
  }

  protected async read(): Promise<void> {
    const previous = this.state;
    try {
      const file = await this.readText();
      if (previous.error || file?.text !== this.file?.text) this.state = file ? await this.stateOf(file.text) : NO_FILE;
      this.file = file;
    } catch (error) {
      this.state = { ...previous, exists: true, error: { message: messageOf(error) } };
    }
    this.hasBeenGood ||= !this.state.error;
    if (this.state === previous) return;
    if (this.state.error && canonicalJson(this.state.error) === canonicalJson(previous.error)) this.state = previous;
    else this.changes.fire();
  }

  private async stateOf(text: string): Promise<ConfigState> {
    const lastGood = { ...this.state, exists: true };
    // A crash or a slow save leaves an empty file. That is not the user removing every server.
    if (text.trim() === '' && lastGood.servers.size + lastGood.include.length > 0) {
      const message = 'It is empty. Restore its text, or write {} in it to remove every server.';
      return { ...lastGood, error: { message, line: 1, column: 1 } };
    }
    const { fileErrorOf } = await import('./document');
    try {
      const { servers, include, misplaced } = await this.parse(text);
      // Parsing and then making the servers would be one long block of the host.
      await yieldIfDue();
      return { exists: true, servers, include, misplaced };
    } catch (error) {
      return { ...lastGood, error: fileErrorOf(error) };
    }
  }
}
