import { createHash } from 'node:crypto';
import { Queue } from '../../contracts/async';
import { Emitter, type Disposable } from '../../contracts/events';
import { isRecord, parseJsonOrUndefined } from '../../contracts/json';
import { failure, messageOf } from '../../contracts/problem';
import { withLock } from '../../storage/lock';
import { reasonOf } from './errors';
import { credentialsOf, isGrant, type Grant } from './grant';
import type { OAuthSessionOptions } from './types';

const VERSION = 1;
const KEY_PREFIX = 'grant/';

/** A server's grant in SecretStorage, under its URL: at another URL, the server is not signed in. */
export class GrantStore implements Disposable {
  /** As last read or written. */
  current: Grant | undefined;
  private readonly key: string;
  private readonly queue = new Queue();
  private readonly changed = new Emitter<{ readonly before?: Grant; readonly after?: Grant }>();
  private readonly watch: Disposable;
  readonly onDidChange = this.changed.event;

  constructor(private readonly options: OAuthSessionOptions) {
    this.key = KEY_PREFIX + createHash('sha256').update(options.launch.url).digest('base64url');
    this.watch = options.secrets.onDidChange((key) => {
      if (key === this.key) void this.sync();
    });
  }

  /** Like `read`, but a store that cannot be read is only logged: the server may need no sign-in at all. */
  async sync(): Promise<void> {
    try {
      await this.read();
    } catch (error) {
      this.options.log.warn(`The stored sign-in could not be read: ${messageOf(error)}`);
    }
  }

  read(): Promise<Grant | undefined> {
    return this.queue.run(() => this.load());
  }

  /** Reads, changes and writes, with no other window in between. Returning `undefined` writes nothing. */
  update(change: (current: Grant | undefined) => Grant | undefined): Promise<Grant | undefined> {
    return this.exclusively(async () => {
      const data = change(await this.load());
      if (data) await this.write(data);
      return this.current;
    });
  }

  /** Deletes the grants of all the URLs that the server has had, and gives those that could be read. */
  takeAll(): Promise<Grant[]> {
    const { secrets } = this.options;
    return this.exclusively(async () => {
      const grants: Grant[] = [];
      for (const key of (await secrets.keys()).filter((name) => name.startsWith(KEY_PREFIX))) {
        const { grant } = decode(await secrets.get(key));
        if (grant) grants.push(grant);
        await secrets.delete(key);
      }
      this.adopt(undefined);
      return grants;
    });
  }

  dispose(): void {
    this.watch.dispose();
    this.changed.dispose();
  }

  private exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.queue.run(() => withLock(this.options.lockPath, work));
  }

  private async load(): Promise<Grant | undefined> {
    const { grant, isNewer } = decode(await this.options.secrets.get(this.key));
    if (grant) this.mask(grant);
    this.adopt(grant);
    if (isNewer) throw failure('config', 'A newer Patchbay stored this sign-in. Update the extension, or sign out.');
    return grant;
  }

  private async write(data: Grant): Promise<void> {
    const { secrets, redact } = this.options;
    this.mask(data);
    try {
      await secrets.store(this.key, JSON.stringify({ version: VERSION, data }));
    } catch (error) {
      const cause = reasonOf(error, redact);
      throw failure(
        'secret',
        `The editor's secret storage refused the tokens (${cause}). Unlock your keyring and sign in again.`,
        { action: 'sign-in' },
      );
    }
    this.adopt(data);
  }

  private mask(grant: Grant): void {
    for (const credential of credentialsOf(grant)) this.options.onCredential(credential);
  }

  private adopt(after: Grant | undefined): void {
    const before = this.current;
    this.current = after;
    this.changed.fire({ before, after });
  }
}

/** A damaged record counts as none, because signing in again replaces all of it. */
function decode(text: string | undefined): { readonly grant?: Grant; readonly isNewer?: boolean } {
  const stored = text === undefined ? undefined : parseJsonOrUndefined(text);
  if (!isRecord(stored) || typeof stored.version !== 'number') return {};
  if (stored.version > VERSION) return { isNewer: true };
  return isGrant(stored.data) ? { grant: stored.data } : {};
}
