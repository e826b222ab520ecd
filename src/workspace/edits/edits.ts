import { rm } from 'node:fs/promises';
import type { SavedServer } from '../../config/import/types';
import type { LayeredChange } from '../../config/layers/layeredConfig';
import { secretValueFor } from '../../config/secretField';
import { secretNames } from '../../config/template';
import type { ConfigEntry } from '../../config/types';
import { Queue } from '../../contracts/async';
import type { ServerDraft, ServerEntry } from '../../contracts/config';
import { Emitter } from '../../contracts/events';
import { serverKey, type Scope, type ServerKey } from '../../contracts/identity';
import { canonicalJson } from '../../contracts/json';
import type { EditTarget } from '../../contracts/layers';
import { failure, messageOf } from '../../contracts/problem';
import { withApprovalsOf } from '../../trust/approval';
import { SECRET, type ServerVault } from '../../trust/serverVault';
import type { VaultChange } from '../../trust/vaultChange';
import { launchDigest, readSecrets, type Secrets } from '../servers/assessment';
import type { WorkspaceContext } from '../context';
import { withoutCarriedKeys } from './carriedKeys';
import { changeForSaving, enteredSecrets } from './draftChange';
import type { ServerSet } from '../servers/serverSet';
import { reverted } from './reverted';
import type { WorkspaceServer } from '../servers/server';
import { offerToDeleteShared, revoker } from './signOut';
import { withToolsSwitched } from '../servers/toolRows';
import type { Edits, NewServer, Rename, Replaces, Trial } from '../types';

/** Changes that span a file and the vault, each all or nothing. */
export class ServerEdits implements Edits {
  private readonly renames = new Emitter<Rename>();
  readonly onDidRename = this.renames.event;
  private readonly queue = new Queue();

  constructor(
    private readonly context: WorkspaceContext,
    private readonly set: ServerSet,
  ) {}

  read(key: ServerKey): ConfigEntry | undefined {
    return this.set.find(key)?.config;
  }

  async savedIn(scopeId: string): Promise<SavedServer[]> {
    const servers = this.set.all().filter(({ scope }) => scope.id === scopeId);
    await this.saved(servers.map(({ key }) => key));
    return servers.map(({ config: { id, entry }, assessed: { record, assessment } }) => ({
      id,
      entry,
      origin: record.origin,
      compareSecret: (name, value) => {
        // In an untrusted workspace no secret is read, and none is replaced.
        const stored = assessment ? assessment.secrets.get(name)?.value : value;
        return stored === undefined ? 'missing' : stored === value ? 'same' : 'other';
      },
    }));
  }

  add(scopeId: string, drafts: readonly NewServer[], trial?: Trial): Promise<ServerKey[]> {
    return this.exclusively(scopeId, async (scope) => {
      const changes: VaultChange[] = [];
      const edits: LayeredChange[] = [];
      for (const { id, entry, secrets, origin, over, layer = 'shared' } of drafts) {
        if (!over) await this.assertFree(scope, id);
        const old = over && this.savedAs(scope, id, over.entry);
        const approvedLaunches = [trial?.launchApprovedFor(serverKey(scopeId, id))];
        const saving = { scope, id, entry, from: old?.vault, entered: enteredSecrets(secrets), approvedLaunches };
        const change = withoutUnused(await changeForSaving(this.context, saving), old, entry, 'in-place');
        const carry = over?.by === 'program' ? undefined : change.trust;
        changes.push({ ...change, trust: origin ? (record) => ({ ...(carry?.(record) ?? record), origin }) : carry });
        if (!old) edits.push({ kind: 'add', id, entry, target: layer });
        else if (canonicalJson(entry) !== canonicalJson(over.entry)) {
          edits.push({ kind: 'replace', id, revision: old.config.revision, entry, newId: id, target: 'in-place' });
        }
      }
      const leftBehind = await this.commit(scope, changes, edits);
      const keys = drafts.map(({ id }) => serverKey(scopeId, id));
      await Promise.all([this.saved(keys), revoker(this.context, drafts.map(({ id }) => id).join(', '))(leftBehind)]);
      return keys;
    });
  }

  replace(
    scopeId: string,
    { id, revision, target = 'in-place' }: Replaces,
    draft: ServerDraft,
    trial?: Trial,
  ): Promise<ServerKey> {
    return this.exclusively(scopeId, async () => {
      const old = await this.set.fresh(serverKey(scopeId, id));
      if (old.config.revision !== revision) {
        throw failure('config', `"${id}" has changed in its file meanwhile, and was not overwritten. Open it again.`);
      }
      return this.save(old, draft, await changedAmong(enteredSecrets(draft.secrets), old.vault), { trial, target });
    });
  }

  async update(key: ServerKey, change: (entry: ServerEntry) => ServerEntry): Promise<void> {
    const { scope, config } = this.set.get(key);
    const files = this.set.file(scope.id).config;
    await files.edit([{ kind: 'update', id: config.id, change, target: await files.defaultTarget(config.id) }]);
    await this.set.find(key)?.assessor.pending;
  }

  async remove(key: ServerKey): Promise<void> {
    const server = this.set.get(key);
    const { vault, config } = server;
    const revoke = revoker(this.context, server.label, server);
    const signIns = await this.exclusively(server.scope.id, async (scope) => {
      const shared = await vault.slots.sharedKeys().catch(() => []);
      const dropped = await vault.holdingSignIn(async () => {
        if (await vault.slots.hasOwn()) await this.context.vault.values.checkWritable();
        return this.commit(scope, [{ vault, startOver: {} }], [{ kind: 'remove', id: config.id, target: 'in-place' }]);
      });
      await this.tidyAfter(server);
      offerToDeleteShared(this.context, server.label, shared, revoke);
      return dropped;
    });
    await revoke(signIns);
  }

  setEnabled(key: ServerKey, enabled: boolean): Promise<void> {
    return this.update(key, (entry) => (enabled === (entry.enabled ?? true) ? entry : { ...entry, enabled }));
  }

  setToolsEnabled(key: ServerKey, toolNames: readonly string[], enabled: boolean): Promise<void> {
    return this.update(key, (entry) => withToolsSwitched(entry, toolNames, enabled));
  }

  async setSecret(key: ServerKey, name: string, typed: string): Promise<void> {
    await this.exclusively(this.set.get(key).scope.id, async (scope) => {
      const { label, vault, config } = this.set.get(key);
      const { id, entry } = config;
      if (!entry || !secretNames(entry).includes(name)) {
        throw failure('secret', `"${label}" does not use that secret. Write \${secret:${name}} in its entry first.`);
      }
      const value = secretValueFor(entry, name, typed);
      if (value === '') throw failure('secret', `The secret "${name}" cannot be empty. Enter its value.`);
      const entered = enteredSecrets({ [name]: value });
      await this.context.vault.change([
        await changeForSaving(this.context, { scope, id, entry, from: vault, entered }),
      ]);
      await this.set.find(key)?.assessor.pending;
    });
  }

  async checkpoint(key: ServerKey, draft: ServerDraft): Promise<() => Promise<void>> {
    const { scope, label, vault, config, assessed } = await this.set.fresh(key);
    const { id, entry: before } = config;
    if (!before) throw failure('config', `"${label}" is invalid. Correct it in mcp.json first.`);
    const secretsBefore = await readSecrets(vault, secretNames(before));
    const drafted = new Map(Object.entries(draft.secrets ?? {}));
    return () =>
      this.exclusively(scope.id, async () => {
        const server = await this.set.fresh(key);
        const entry = reverted(server.config.entry ?? draft.entry, draft.entry, before);
        const secrets = new Map(await readSecrets(vault, [...secretsBefore.keys()]));
        for (const [name, now] of secrets) {
          const isOwnChange = !now || now.value === drafted.get(name);
          if (isOwnChange) secrets.set(name, secretsBefore.get(name));
        }
        await this.save(server, { id, entry }, secrets, {
          target: 'in-place',
          restore: (current) => withApprovalsOf(assessed.record, current),
        });
      });
  }

  private async save(
    old: WorkspaceServer,
    { id, entry: drafted }: ServerDraft,
    given: Secrets,
    { target, trial, restore }: { target: EditTarget; trial?: Trial; restore?: VaultChange['trust'] },
  ): Promise<ServerKey> {
    const { scope, vault: from, provenance } = old;
    const isOneFile = provenance.overrides.length === 0 && provenance.source.layer !== 'included';
    const staysInFile = isOneFile && (target === 'in-place' || target === provenance.source.layer);
    const { entry, secrets } = staysInFile
      ? { entry: drafted, secrets: {} }
      : withoutCarriedKeys(old.config.entry ?? {}, drafted, provenance.source.layer === 'personal');
    const entered = new Map([...enteredSecrets(secrets), ...given]);
    const key = serverKey(scope.id, id);
    const isRenamed = key !== old.key;
    if (isRenamed) await this.assertFree(scope, id);
    const approvedLaunches = [
      trial?.launchApprovedFor(key),
      old.assessed.approval && !isRenamed ? launchDigest(old.assessed.assessment) : undefined,
    ];
    const change = await changeForSaving(this.context, { scope, id, entry, from, entered, approvedLaunches, restore });
    const replacement: LayeredChange = {
      kind: 'replace',
      id: old.config.id,
      revision: old.config.revision,
      entry,
      newId: id,
      target,
    };
    const commit = (): Promise<string[]> =>
      this.commit(scope, [withoutUnused(change, old, entry, target)], [replacement]);
    const leftBehind = await (isRenamed ? from.holdingRefresh(commit) : commit());
    if (isRenamed) {
      this.renames.fire({ from: old.key, formerId: old.config.id, to: key });
      await this.tidyAfter(old);
    }
    await Promise.all([this.saved([key]), revoker(this.context, id)(leftBehind)]);
    return key;
  }

  /** One edit of a scope at a time, across windows, on the file as it is now. */
  private exclusively<T>(scopeId: string, work: (scope: Scope) => Promise<T>): Promise<T> {
    return this.queue.run(() =>
      this.context.vault.exclusively(scopeId, async () => {
        const { scope, config } = this.set.file(scopeId);
        await config.load();
        return work(scope);
      }),
    );
  }

  /** Resolves to the sign-ins that it dropped. */
  private async commit(
    scope: Scope,
    changes: readonly VaultChange[],
    edits: readonly LayeredChange[],
  ): Promise<string[]> {
    const { config } = this.set.file(scope.id);
    await config.check(edits);
    return this.context.vault.change(changes, () => config.edit(edits));
  }

  private async saved(keys: readonly ServerKey[]): Promise<void> {
    await Promise.all(keys.map(async (key) => this.set.find(key)?.assessor.pending));
  }

  /** For a name that has left the file. The edit stands if this fails, and a new server of that name starts over. */
  private async tidyAfter({ key, vault }: WorkspaceServer): Promise<void> {
    await this.set.left(key);
    const home = this.context.pool.privateHomeOf(key);
    await Promise.all([
      this.context.vault.change([{ vault, startOver: {} }]),
      rm(home, { recursive: true, force: true }),
    ]).catch((error: unknown) => this.context.host.log.warn(messageOf(error)));
  }

  private savedAs(scope: Scope, id: string, entry: ServerEntry): WorkspaceServer {
    const server = this.set.find(serverKey(scope.id, id));
    if (server && canonicalJson(server.config.entry) === canonicalJson(entry)) return server;
    throw failure('config', `Nothing was imported, because "${id}" has changed meanwhile. Import it again.`);
  }

  private async assertFree(scope: Scope, id: string): Promise<void> {
    const key = serverKey(scope.id, id);
    if (this.set.find(key)) {
      throw failure('config', `A server named "${id}" exists already. Choose another name, or edit that one.`);
    }
    await this.set.left(key);
  }
}

/** Deletes the secrets that this edit stops using. Any other stored secret may be that of another branch's entry. */
function withoutUnused(
  change: VaultChange,
  old: WorkspaceServer | undefined,
  after: ServerEntry,
  target: EditTarget,
): VaultChange {
  const { source, overrides = [] } = old?.provenance ?? {};
  const layer = source?.layer;
  // An override can be reset, and the entry under it then needs its secrets again.
  if (layer === 'included' || overrides.length > 0 || (layer === 'shared' && target === 'personal')) return change;
  const unused = secretNames(old?.config.entry ?? {}).filter((name) => !secretNames(after).includes(name));
  const deleted = unused.map((name) => [SECRET + name, undefined] as const);
  return { ...change, values: new Map([...(change.values ?? []), ...deleted]) };
}

/** A value that is stored already is no change, and costs no approval or restart. */
async function changedAmong(entered: Secrets, vault: ServerVault): Promise<Secrets> {
  const stored = await readSecrets(vault, [...entered.keys()]);
  return new Map([...entered].filter(([name, secret]) => secret?.value !== stored.get(name)?.value));
}
