import { withDeadline } from '../../contracts/async';
import { Emitter, type Event } from '../../contracts/events';
import { parseJsonOrUndefined } from '../../contracts/json';
import type { SecretStore } from '../../contracts/ports';
import { failure, messageOf, PatchbayError, type Fix } from '../../contracts/problem';
import { clip } from '../../contracts/text';
import { mask } from '../redaction/ranges';
import { TabGuard } from './tabs';

const ANSWER_MS = 30_000;
const PROBE_KEY = 'probe';

/** The host's secret storage, with a deadline on each request, errors that are safe to show, and no stale writes. */
export class SecretValues implements SecretStore {
  readonly onDidChange: Event<string>;
  protected readonly changes = new Emitter<string>();
  private readonly timed: SecretStore;
  private readonly tabs?: TabGuard;

  constructor(
    private readonly source: SecretStore,
    tabsPath: string,
  ) {
    this.onDidChange = (listener) => {
      const watches = [source.onDidChange(listener), this.changes.event(listener)];
      return { dispose: () => watches.forEach((watching) => watching.dispose()) };
    };
    this.timed = source.isKeychain
      ? source
      : {
          keys: () => answered(() => source.keys()),
          get: (key) => answered(() => source.get(key)),
          store: (key, value) => answered(() => source.store(key, value), value),
          delete: (key) => answered(() => source.delete(key)),
          onDidChange: this.onDidChange,
        };
    this.tabs = source.loadedAt === undefined ? undefined : new TabGuard(tabsPath, this.timed, source.loadedAt);
  }

  keys(): Promise<string[]> {
    return this.timed.keys();
  }

  get(key: string): Promise<string | undefined> {
    return this.timed.get(key);
  }

  store(key: string, value: string): Promise<void> {
    return this.write(() => this.timed.store(key, value));
  }

  delete(key: string): Promise<void> {
    return this.write(() => this.timed.delete(key));
  }

  /** Before a step that cannot be taken back, such as spending a refresh token. */
  checkWritable(): Promise<void> {
    if (this.source.checkWritable) return this.source.checkWritable();
    return this.write(async () => {
      await this.timed.store(PROBE_KEY, PROBE_KEY);
      await this.timed.delete(PROBE_KEY);
    });
  }

  /** Whether another window has stored something that this one will see only after a reload. */
  async isBehind(): Promise<boolean> {
    return (await this.tabs?.isBehind()) ?? false;
  }

  /** Whether reading may throw `OutOfReach`. */
  mayBeOutOfReach(): Promise<boolean> {
    return Promise.resolve(this.source.isKeychain ?? false);
  }

  dispose(): void {
    this.source.dispose?.();
  }

  private write(change: () => Promise<void>): Promise<void> {
    return this.tabs ? this.tabs.write(change) : change();
  }
}

/** The storage itself failed, which may pass. */
export class SecretStorageError extends PatchbayError {
  constructor(cause: string) {
    const message = `The secret storage failed (${clip(cause, 300)}), so nothing was changed. Unlock your keyring and try again.`;
    super(failure('secret', message).problem);
  }
}

/** A value is stored, or would be, where this host cannot get at it for now. Its server waits. */
export class OutOfReach extends PatchbayError {
  constructor(message: string, ...fixes: Fix[]) {
    super(failure('secret', message, ...fixes).problem);
  }
}

/** The value is in an editor's secret storage, and this host is no window. */
export class OnlyInEditor extends OutOfReach {
  constructor(message: string) {
    super(message, { action: 'open-editor' });
  }
}

/** For `catch`: gives `fallback` for a value that only the editor has. */
export function ifOnlyInEditor<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if (error instanceof OnlyInEditor) return fallback;
    throw error;
  };
}

/** A locked keyring can leave a request waiting for ever, and its error may quote the `value`. */
async function answered<T>(request: () => Promise<T>, value = ''): Promise<T> {
  try {
    return await withDeadline(request(), ANSWER_MS, () => {
      throw new Error(`no answer within ${ANSWER_MS / 1000} seconds`);
    });
  } catch (error) {
    const parts = [value];
    JSON.stringify(parseJsonOrUndefined(value), (_key, part: unknown) => {
      if (typeof part === 'string') parts.push(part, JSON.stringify(part).slice(1, -1));
      return part;
    });
    throw new SecretStorageError(mask(messageOf(error), parts.filter(Boolean)));
  }
}
