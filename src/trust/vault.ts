import { randomBytes } from 'node:crypto';
import { mkdirSync, watch, type FSWatcher } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { Emitter, type Disposable } from '../contracts/events';
import type { ServerKey } from '../contracts/identity';
import type { Log, SecretStore } from '../contracts/ports';
import { messageOf } from '../contracts/problem';
import { StoredDocument, type DocumentFormat } from '../storage/document';
import { digest } from './digest';
import { PINS_FORMAT } from './pins';
import { TRUST_FORMAT, type Pairs, type TrustRecord } from './record';
import { readAll, replaceAll, within } from './secrets';

const KEY_FORMAT: DocumentFormat<string> = { version: 1, isValid: (data) => typeof data === 'string' };

/** Everything that is kept for servers outside the workspace, and shared by all windows. */
export class Vault implements Disposable {
  private readonly fileChanged = new Emitter<string>();
  private readonly directory: string;
  private watcher?: FSWatcher;
  private key?: Promise<string>;

  constructor(
    private readonly storageDirectory: string,
    private readonly secrets: SecretStore,
    private readonly log: Log,
  ) {
    this.directory = join(storageDirectory, 'servers');
  }

  /** It is a file and not a secret, so that approvals survive on a machine with no keyring. */
  hashKey(): Promise<string> {
    this.key ??= this.loadKey().catch((error: unknown) => {
      this.key = undefined;
      throw error;
    });
    return this.key;
  }

  of(key: ServerKey): ServerVault {
    const name = digest(key);
    return new ServerVault(join(this.directory, name), within(this.secrets, `server/${name}/`));
  }

  /** For writes by any window. */
  watch(document: StoredDocument<unknown>, listener: () => void): Disposable {
    this.watcher ??= this.startWatching();
    return this.fileChanged.event((path) => {
      if (path === document.path) listener();
    });
  }

  dispose(): void {
    this.watcher?.close();
  }

  private async loadKey(): Promise<string> {
    const document = new StoredDocument(join(this.storageDirectory, 'approval-key.json'), KEY_FORMAT);
    const fresh = randomBytes(32).toString('hex');
    return (await document.read()) ?? (await document.update((current) => current ?? fresh)) ?? fresh;
  }

  private startWatching(): FSWatcher | undefined {
    const warn = (error: unknown): void =>
      this.log.warn(`Approvals given in other windows will show after a reload: ${messageOf(error)}`);
    try {
      mkdirSync(this.directory, { recursive: true, mode: 0o700 });
      return watch(this.directory, { persistent: false }, (_event, name) => {
        if (name) this.fileChanged.fire(join(this.directory, name));
      }).on('error', warn);
    } catch (error) {
      warn(error);
      return undefined;
    }
  }
}

export interface VaultContents {
  readonly secrets: ReadonlyMap<string, string>;
  readonly trust?: TrustRecord;
  readonly pins?: Pairs;
}

/** One server's part of the vault. */
export class ServerVault {
  readonly trust: StoredDocument<TrustRecord>;
  readonly pins: StoredDocument<Pairs>;
  readonly secrets: SecretStore;
  readonly oauth: SecretStore;
  readonly oauthLockPath: string;

  constructor(
    private readonly basePath: string,
    private readonly allSecrets: SecretStore,
  ) {
    this.trust = this.document('trust', TRUST_FORMAT);
    this.pins = this.document('pins', PINS_FORMAT);
    this.secrets = within(allSecrets, 'secret/');
    this.oauth = within(allSecrets, 'oauth/');
    this.oauthLockPath = `${basePath}.oauth`;
  }

  document<T>(kind: string, format: DocumentFormat<T>): StoredDocument<T> {
    return new StoredDocument(`${this.basePath}.${kind}.json`, format);
  }

  /** Without the OAuth tokens: they rotate, and putting an old one back would get the whole grant revoked. */
  async read(): Promise<VaultContents> {
    return { secrets: await readAll(this.secrets), trust: await this.trust.read(), pins: await this.pins.read() };
  }

  async write({ secrets, trust, pins }: VaultContents): Promise<void> {
    await replaceAll(this.secrets, secrets);
    await this.pins.update(() => pins);
    await this.trust.update(() => trust);
  }

  async forget(): Promise<void> {
    const directory = dirname(this.basePath);
    for (const name of await readdir(directory).catch(() => [])) {
      if (name.startsWith(basename(this.basePath)) && name.endsWith('.json')) {
        await rm(join(directory, name), { force: true });
      }
    }
    await replaceAll(this.allSecrets, new Map());
  }
}
