import type { Connection, ToolListing } from '../../connection/types';
import { Queue } from '../../contracts/async';
import { Emitter, type Disposable } from '../../contracts/events';
import type { Redact } from '../../contracts/ports';
import { failure, messageOf } from '../../contracts/problem';
import type { ServerWarning } from '../../contracts/status';
import type { ShownChange, ToolEdit } from '../../contracts/toolDifference';
import type { Instance, Visit } from '../../pool/instance';
import type { JudgedList } from '../../pool/toolList';
import type { StoredDocument } from '../../storage/document';
import { stampOf } from '../../storage/files';
import { withoutOutdatedGrants, type Definitions } from '../../trust/permissions';
import { compareWithPins, type PinDifference } from '../../trust/pins';
import type { Pairs } from '../../trust/record';
import type { ServerVault } from '../../trust/serverVault';
import { examine, findingsOf, withFindings, type SavedTools } from './findings';
import { OwnChanges } from './ownChanges';

export interface SavedLists {
  readonly tools: StoredDocument<'tools'>;
  readonly prompts: StoredDocument<'prompts'>;
  readonly resources: StoredDocument<'resources'>;
}

/** A server's last list of tools, and how it differs from the pinned one. */
export interface ToolRecord {
  readonly list: JudgedList;
  /** The hash of the approval that it was listed under. */
  readonly approval: string;
  readonly definitions: Definitions;
  readonly differences: ReadonlyMap<string, PinDifference>;
  /** For a watched server: the digest of its files at the listing, and each tool's `pinText`. */
  readonly sources?: string;
  readonly texts?: ReadonlyMap<string, string>;
  /** Missing for a saved list. */
  readonly live?: {
    readonly visit: Visit;
    readonly connection: WeakRef<Connection>;
    readonly wireNames: ReadonlyMap<string, string>;
  };
}

interface Keeping {
  readonly save: (list: SavedTools) => Promise<void>;
  /** Otherwise the author's changes are accepted in this workspace alone. */
  readonly pinsOwnChanges: boolean;
}

type Chore = 'pins' | 'grants' | 'saving';

/** Keeps a server's `ToolRecord`: from its saved list at first, and then from each listing. */
export class KnownTools {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  /** `unread` until the saved list has been looked for. */
  private state: ToolRecord | 'unread' | 'none' = 'unread';
  private readonly troubles = new Map<Chore, ServerWarning>();
  private readonly queue = new Queue();
  private readonly watching: Disposable;
  private restoring?: Promise<void>;
  private renewing?: Promise<void>;
  private newest?: { readonly listing: WeakRef<ToolListing>; readonly approval: string };
  private readonly own = new OwnChanges();
  private isClosed = false;

  constructor(
    private readonly vault: ServerVault,
    private readonly redact: Redact,
  ) {
    this.watching = vault.watch(vault.pins, () => void this.compareAgain());
  }

  get record(): ToolRecord | undefined {
    return typeof this.state === 'object' ? this.state : undefined;
  }

  get isUnread(): boolean {
    return this.state === 'unread';
  }

  get warnings(): ServerWarning[] {
    return [...this.troubles.values()];
  }

  /** What the last save that changed a watched server's tools did to them. */
  get ownChanges(): readonly ToolEdit[] {
    return this.own.upTo(this.record);
  }

  restore({ tools: file }: SavedLists, { renewsFindings }: { renewsFindings: boolean }): void {
    this.restoring ??= this.enqueue(async () => {
      const stamp = stampOf(file.path);
      const list = this.record ? undefined : await file.read().catch(() => undefined);
      const restored = list && (await this.review(list).catch(() => undefined));
      this.state = restored ?? this.record ?? 'none';
      if (!restored || !renewsFindings || findingsOf(list)) return;
      // Nothing waits for it, and a list that was saved or deleted meanwhile stays so.
      this.renewing = file.writeIfUntouched(withFindings(list, restored), stamp).catch(() => undefined);
    });
  }

  /** Takes in the instance's current listing, if that is new. One that is outdated before its turn is skipped. */
  receive({ connection, visit, lists, restarter }: Instance, approval: string, keeping: Keeping): void {
    if (!connection || (this.newest?.listing.deref() === connection.listing && this.newest.approval === approval))
      return;
    const newest = (this.newest = { listing: new WeakRef(connection.listing), approval });
    const { sources, firstSources, awaitsRemote } = restarter ?? {};
    void this.enqueue(async () => {
      const before = this.record;
      if (this.newest !== newest && before?.live?.connection.deref() === connection) return;
      const { list, wireNames } = await lists.tools(connection);
      const saved = { ...list, approval, sources };
      const isSame = before?.list.digest === list.digest && before.approval === approval;
      const followsSave = sources !== undefined && (awaitsRemote || sources !== (before?.sources ?? firstSources));
      let record = isSame ? { ...before, sources } : await this.review(saved);
      if (followsSave && !isSame) {
        restarter?.noteNewTools();
        record = await this.acceptAsOwn(record, before, keeping);
      }
      this.state = { ...record, live: { visit, connection: new WeakRef(connection), wireNames } };
      this.changes.fire();
      if (!isSame || sources !== before.sources)
        await this.attempt('saving', () => keeping.save(withFindings(saved, record)));
    });
  }

  /** Resolves once all that was received so far is in the record. */
  caughtUp(): Promise<void> {
    return this.queue.run(() => Promise.resolve());
  }

  async accept(changes: readonly ShownChange[]): Promise<void> {
    const accepted = changes.flatMap(({ toolName, hash }) => {
      if (this.record?.definitions.get(toolName) !== hash) {
        throw failure('approval', `The tool "${toolName}" has changed again since it was shown. Review it again.`);
      }
      const difference = this.record.differences.get(toolName);
      return difference ? [[toolName, difference.current] as const] : [];
    });
    await this.pin(accepted);
    await this.caughtUp();
  }

  /** Writes in turn with the lists, and not at all once it is closed. */
  save(write: () => Promise<void>): Promise<void> {
    return this.enqueue(() => this.attempt('saving', write));
  }

  /** Resolves once it will write nothing more. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.watching.dispose();
    await this.caughtUp();
    await this.renewing;
  }

  private async pin(texts: Pairs): Promise<void> {
    await this.vault.update(this.vault.pins, (pins = []) => [...new Map([...pins, ...texts])]);
  }

  private async acceptAsOwn(record: ToolRecord, before: ToolRecord | undefined, keeping: Keeping): Promise<ToolRecord> {
    const accepted = this.own.accept(record, before);
    if (keeping.pinsOwnChanges && accepted.length > 0) await this.attempt('saving', () => this.pin(accepted));
    return { ...record, differences: this.own.without(record.differences) };
  }

  private async review(saved: SavedTools): Promise<ToolRecord> {
    const { approval, sources } = saved;
    const pinned = findingsOf(saved) && (await this.vault.pins.read().catch(() => undefined));
    const { list, texts, definitions } = await examine(saved, pinned);
    const differences = await this.compare(texts, { mayPin: true, pinned });
    await this.attempt('grants', async () => {
      const { trust } = this.vault;
      // A record that cannot be read grants nothing, and bars the server by itself.
      const record = await trust.read().catch(() => undefined);
      if (!record || withoutOutdatedGrants(record, approval, definitions) === record) return;
      await this.vault.update(trust, (current) => current && withoutOutdatedGrants(current, approval, definitions));
    });
    return { list, approval, definitions, differences, ...(sources && { sources, texts: new Map(texts) }) };
  }

  /** The first list is pinned as it is. Pins that cannot be read vouch for nothing: every tool then counts as new. */
  private async compare(
    texts: Pairs,
    { mayPin, pinned }: { mayPin: boolean; pinned?: Pairs },
  ): Promise<ToolRecord['differences']> {
    const { pins } = this.vault;
    const known = await this.attempt(
      'pins',
      async () => pinned ?? (await pins.read()) ?? (mayPin ? pins.update((current) => current ?? texts) : undefined),
    );
    return this.own.without(compareWithPins(known ?? [], texts));
  }

  private compareAgain(): Promise<void> {
    return this.enqueue(async () => {
      const { record } = this;
      const wereUnreadable = this.troubles.has('pins');
      if (!record || (record.differences.size === 0 && !wereUnreadable)) return;
      const texts = [...record.differences].map(([name, { current }]) => [name, current] as const);
      this.state = { ...record, differences: await this.compare(texts, { mayPin: wereUnreadable }) };
    });
  }

  private enqueue(task: () => Promise<void>): Promise<void> {
    return this.queue.run(async () => {
      if (this.isClosed) return;
      await task().catch((error: unknown) => this.warn('saving', error));
      this.changes.fire();
    });
  }

  /** A failure is a warning until the same thing succeeds. */
  private async attempt<T>(what: Chore, work: () => Promise<T>): Promise<T | undefined> {
    try {
      const result = await work();
      this.troubles.delete(what);
      return result;
    } catch (error) {
      return this.warn(what, error);
    }
  }

  private warn(what: Chore, error: unknown): undefined {
    this.troubles.set(what, { kind: 'storage', message: this.redact(messageOf(error)) });
  }
}
