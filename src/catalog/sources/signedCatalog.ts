import { createHash, type KeyObject } from 'node:crypto';
import { join } from 'node:path';
import { watchFile } from '../../config/watch';
import type { CatalogDocument, Listing, SourceStatus } from '../../contracts/catalog';
import type { Disposable } from '../../contracts/events';
import { failure, messageOf } from '../../contracts/problem';
import { count } from '../../contracts/text';
import { envelopeSchema } from '../../contracts/stored';
import { StoredDocument, UnreadableDocument } from '../../storage/document';
import { downloadJson, sourceUrl } from './download';
import { judgeEntries } from './entries';
import { isSignedBy, openCatalog, parsePublicKey, publicKeyText, type Envelope } from './envelope';

export interface SignedCatalogSetting {
  readonly name: string;
  readonly url: string;
  readonly publicKey: string;
}

const REFRESH_AFTER_MS = 6 * 3600_000;
const PROBLEMS_SHOWN = 3;

/** One publisher's catalog. The last good copy is kept for all windows, and serves whatever a refresh brings. */
export class SignedCatalog {
  listings: readonly Listing[] = [];
  private good:
    { readonly envelope: Envelope; readonly expires: string; readonly problems: readonly string[] } | undefined;
  private refusal: string | undefined;
  private loading: Promise<void> | undefined;
  private refreshing: Promise<void> | undefined;
  private refreshedAt = -Infinity;
  private repairWatch: Disposable | undefined;

  constructor(
    private readonly setting: SignedCatalogSetting,
    private readonly storageDirectory: string,
    private readonly onRepair: () => void,
  ) {}

  get status(): SourceStatus {
    const { problems: leftOut = [], expires } = this.good ?? {};
    const hasLapsed = expires !== undefined && hasExpired(expires);
    const problems = [
      this.refusal && `${this.refusal}${this.good ? ' The last good copy is in use.' : ''}`,
      hasLapsed && `The copy in use expired on ${expires.slice(0, 10)}.`,
      ...leftOut.slice(0, PROBLEMS_SHOWN),
      leftOut.length > PROBLEMS_SHOWN && `So were ${count(leftOut.length - PROBLEMS_SHOWN, 'other')}.`,
    ];
    return { name: this.setting.name, problems: problems.filter((problem) => typeof problem === 'string') };
  }

  /** Reads the kept copy, once. Never rejects. */
  load(): Promise<void> {
    return (this.loading ??= this.recordRefusal(async () => {
      const key = parsePublicKey(this.setting.publicKey);
      const kept = await this.document(key).read();
      if (kept) await this.adopt(kept, openCatalog(kept, key));
    }));
  }

  /** Never rejects: the status tells how it went. */
  refresh({ force }: { force: boolean }): Promise<void> {
    if (!force && performance.now() - this.refreshedAt < REFRESH_AFTER_MS) return Promise.resolve();
    return (this.refreshing ??= this.load()
      .then(() => this.recordRefusal(() => this.download()))
      .finally(() => {
        this.refreshing = undefined;
        this.refreshedAt = performance.now();
      }));
  }

  private async download(): Promise<void> {
    const key = parsePublicKey(this.setting.publicKey);
    const { data: envelope } = envelopeSchema.safeParse(await downloadJson(sourceUrl(this.setting.url)));
    if (!envelope) throw failure('protocol', 'The file at its address is not a signed catalog.');
    const catalog = openCatalog(envelope, key);
    if (hasExpired(catalog.expires)) {
      throw failure('policy', `It expired on ${catalog.expires.slice(0, 10)}. Ask its publisher to sign it again.`);
    }
    // Under the lock, so that no window puts an older copy over the one that another has just kept.
    await this.document(key).update((stored) => {
      const kept = [stored, this.good?.envelope].find((each) => each && isSignedBy(each, key));
      const last = kept ? openCatalog(kept, key).sequence : -1;
      if (kept?.payload === envelope.payload) return kept;
      if (catalog.sequence > last) return envelope;
      throw failure('policy', `Its sequence number, ${catalog.sequence}, is not above the last one, ${last}.`);
    });
    await this.adopt(envelope, catalog);
  }

  private async adopt(envelope: Envelope, catalog: CatalogDocument): Promise<void> {
    const { entries, problems } = await judgeEntries(catalog.entries);
    const source = { kind: 'signed', name: this.setting.name } as const;
    const prefix = digest(this.setting.url, this.setting.publicKey);
    this.listings = entries.map((entry) => ({ ref: `${prefix}/${entry.id}`, source, entry }));
    this.good = { envelope, expires: catalog.expires, problems };
  }

  private async recordRefusal(work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.refusal = undefined;
    } catch (error) {
      this.refusal = messageOf(error);
      if (!(error instanceof UnreadableDocument)) return;
      this.repairWatch ??= watchFile(error.path, () => {
        this.repairWatch?.dispose();
        this.repairWatch = this.loading = undefined;
        this.refreshedAt = -Infinity;
        this.onRepair();
      });
    }
  }

  private document(key: KeyObject): StoredDocument<'catalog'> {
    const path = join(this.storageDirectory, 'catalogs', `${digest(this.setting.url, publicKeyText(key))}.json`);
    return new StoredDocument(path, 'catalog');
  }
}

function hasExpired(expires: string): boolean {
  return Date.parse(expires) <= Date.now();
}

function digest(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
}
