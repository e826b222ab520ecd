import type { Disposable, Event } from '../../contracts/events';
import { stringifyExact } from '../../contracts/exactJson';
import type { ServerKey } from '../../contracts/identity';
import { canonicalJson } from '../../contracts/json';
import { failure, messageOf } from '../../contracts/problem';
import { SAVED_CALL_NAME_CHARACTERS, type SavedCall, type SavedCallList } from '../../contracts/savedCalls';
import { keyedDigest } from '../../trust/digest';
import type { TrustRecord } from '../../trust/record';
import { unmask } from '../../trust/redaction';
import type { WorkspaceContext } from '../context';
import type { WorkspaceServer } from '../servers/server';
import type { ServerSet } from '../servers/serverSet';
import type { Rename } from '../types';
import { encodeCredentials, holdsMask, readCredentials, slotOf, targetOf, withoutCredentials } from './credentials';
import type { CallsDocument, WrittenCall } from './document';
import { CallsFile } from './file';
import { RestartFollower } from './restarts';
import type { Arguments, CallDraft, RestartRunner, SavedCalls } from './types';

const CHANGED = 'That saved call has been changed or deleted meanwhile. Look at it again.';

interface KnownCall extends WrittenCall {
  /** Of its tool and arguments. Keyed, since one that was written by hand may hold a credential. */
  readonly content: string;
  readonly revision: string;
  /** A digest of what it sends and where to: the user's choice to run it after restarts holds for that alone. */
  readonly consent: string;
}

/** A change to one call: to its file, and to what this machine keeps for it. */
interface Change {
  readonly old?: KnownCall;
  /** Missing for a deletion. */
  readonly next?: KnownCall & { readonly credentials?: string };
  readonly edit: (document: CallsDocument, id: string) => void;
}

export class FiledCalls implements SavedCalls {
  constructor(
    private readonly context: WorkspaceContext,
    private readonly set: ServerSet,
  ) {}

  async list(key: ServerKey): Promise<SavedCallList> {
    const server = await this.assessed(key);
    const { path } = this.fileOf(server);
    try {
      const calls = await this.read(server);
      return { path, calls: await Promise.all(calls.map((call) => this.shown(server, call))) };
    } catch (error) {
      return { path, calls: [], problem: messageOf(error) };
    }
  }

  changesOf(key: ServerKey): Event<void> {
    return (listener) => {
      const watches = [
        this.fileOf(this.set.get(key)).watch(listener),
        this.set.onDidChangeServer((server) => server.key === key && listener()),
      ];
      return { dispose: () => watches.forEach((watch) => watch.dispose()) };
    };
  }

  save(key: ServerKey, { name: typed, toolName, args }: CallDraft, replaces?: string): Promise<void> {
    return this.change(key, async (server) => {
      // Without its secrets at hand, nothing could tell that the arguments hold one.
      const { assessment } = server.assessed;
      if (!assessment?.prepared) {
        throw failure(
          'secret',
          `Nothing was saved, since "${server.label}" cannot run now. Mend that, and save again.`,
        );
      }
      const old = replaces === undefined ? undefined : await this.find(server, replaces);
      const name = old?.name ?? (await this.freeName(server, typed));
      const masked = withoutCredentials(args, server, this.set.all());
      const next = await this.known(server, { name, toolName, args: masked });
      const hasCredentials = canonicalJson(masked) !== canonicalJson(args);
      const credentials = hasCredentials ? await encodeCredentials(server, next.content, args) : undefined;
      return { old, next: { ...next, credentials }, edit: (document, id) => document.put(id, next) };
    });
  }

  rename(key: ServerKey, revision: string, typed: string): Promise<void> {
    return this.change(key, async (server) => {
      const old = await this.find(server, revision);
      const name = typed.trim() === old.name ? old.name : await this.freeName(server, typed);
      const credentials = (await server.vault.slots.find(slotOf(old.name)))?.value;
      return { old, next: { ...old, name, credentials }, edit: (document, id) => document.rename(id, old.name, name) };
    });
  }

  delete(key: ServerKey, revision: string): Promise<void> {
    return this.change(key, async (server) => {
      const old = await this.find(server, revision);
      return { old, edit: (document, id) => document.delete(id, old.name) };
    });
  }

  async setAfterRestart(key: ServerKey, revision: string, isOn: boolean): Promise<void> {
    const server = await this.assessed(key);
    const call = await this.find(server, revision);
    await server.changeRecord((record) => withChoice(record, call.name, isOn ? call : undefined));
  }

  async withCredentials(key: ServerKey, revision: string, toolName: string, edited: Arguments): Promise<Arguments> {
    const server = await this.assessed(key);
    const call = await this.find(server, revision);
    if (call.toolName !== toolName) throw failure('config', CHANGED);
    const real = holdsMask(call.args) ? await readCredentials(server, call.name, call.content) : undefined;
    return unmask(edited, withoutCredentials(call.args, server, this.set.all()), real ?? call.args) as Arguments;
  }

  followRestarts(key: ServerKey, runner: RestartRunner): Disposable {
    const chosen = async (): Promise<SavedCall[]> =>
      (await this.list(key)).calls.filter(({ afterRestart }) => afterRestart === 'on');
    return new RestartFollower(this.set, key, chosen, runner);
  }

  async follow({ formerId, to }: Rename): Promise<void> {
    try {
      const server = this.set.get(to);
      const file = this.fileOf(server);
      if ((await file.read()).callsOf(formerId).length === 0) return;
      await file.edit((document) => document.renameServer(formerId, server.config.id));
    } catch (error) {
      this.context.warn(formerId, `Any saved calls stay under this old name in calls.json. ${messageOf(error)}`);
    }
  }

  /** One at a time across windows, and all or nothing. The user's own change keeps a call's place after restarts. */
  private change(key: ServerKey, plan: (server: WorkspaceServer) => Promise<Change>): Promise<void> {
    const { vault } = this.context;
    return vault.exclusively(this.set.get(key).scope.id, async () => {
      const server = await this.assessed(key);
      const { old, next, edit } = await plan(server);
      const names = [old, next].flatMap((call) => call?.name ?? []);
      const stored = await server.vault.slots.table();
      const values = new Map<string, string | undefined>(
        names.map(slotOf).flatMap((slot) => (stored.slots.some(([name]) => name === slot) ? [[slot, undefined]] : [])),
      );
      if (next?.credentials !== undefined) values.set(slotOf(next.name), next.credentials);
      const trust = (record: TrustRecord): TrustRecord => {
        const cleared = names.reduce((rest, name) => withChoice(rest, name), record);
        return old && next && choiceOf(record, old) === 'on' ? withChoice(cleared, next.name, next) : cleared;
      };
      const hasChoices = (await server.vault.trust.read())?.afterRestart !== undefined;
      await vault.change([{ vault: server.vault, values, trust: hasChoices ? trust : undefined }], () =>
        this.fileOf(server).edit((document) => edit(document, server.config.id)),
      );
      await server.assessor.reassess();
    });
  }

  private async assessed(key: ServerKey): Promise<WorkspaceServer> {
    await this.set.get(key).assessor.pending;
    return this.set.get(key);
  }

  private fileOf({ scope }: WorkspaceServer): CallsFile {
    return new CallsFile(scope, (path) => this.context.host.hasUnsavedChanges?.(path) ?? false);
  }

  private async read(server: WorkspaceServer): Promise<KnownCall[]> {
    const file = this.fileOf(server);
    const calls = await file
      .read()
      .then((document) => document.callsOf(server.config.id))
      .catch((error: unknown) => {
        throw failure('config', `${file.path} cannot be used. ${messageOf(error)}`);
      });
    return Promise.all(calls.map((call) => this.known(server, call)));
  }

  private async known(server: WorkspaceServer, call: WrittenCall): Promise<KnownCall> {
    const hashKey = await this.context.vault.hashKey();
    const content = keyedDigest(hashKey, [call.toolName, call.args, call.fault]);
    const consent = keyedDigest(hashKey, [content, targetOf(server)]);
    return { ...call, content, consent, revision: keyedDigest(hashKey, [call.name, content]) };
  }

  private async find(server: WorkspaceServer, revision: string): Promise<KnownCall> {
    const call = (await this.read(server)).find((each) => each.revision === revision);
    if (!call) throw failure('config', CHANGED);
    return call;
  }

  private async shown(server: WorkspaceServer, call: KnownCall): Promise<SavedCall> {
    const { name, toolName, args, revision, fault, content } = call;
    const masked = withoutCredentials(args, server, this.set.all());
    const real = holdsMask(args) ? await readCredentials(server, name, content).catch(() => undefined) : args;
    const atHand = !real || holdsMask(real) ? 'missing' : holdsMask(args) ? 'kept' : 'none';
    return {
      ...{ name: server.masks.redact(name), toolName: server.masks.redact(toolName), revision, fault },
      json: stringifyExact(masked, undefined, 2),
      credentials: canonicalJson(masked) === canonicalJson(args) ? atHand : 'exposed',
      afterRestart: choiceOf(server.assessed.record, call),
    };
  }

  private async freeName(server: WorkspaceServer, typed: string): Promise<string> {
    const name = typed.trim();
    if (name === '') throw failure('config', 'Enter a name.');
    if (name.length > SAVED_CALL_NAME_CHARACTERS) {
      throw failure('config', `Shorten the name to ${SAVED_CALL_NAME_CHARACTERS} characters.`);
    }
    if (withoutCredentials({ text: name }, server, this.set.all()).text !== name) {
      throw failure('config', 'This name holds a credential. Choose another.');
    }
    if ((await this.read(server)).some((call) => call.name === name)) {
      throw failure('config', `A call named "${name}" exists already. Choose another name.`);
    }
    return name;
  }
}

function choiceOf({ afterRestart }: TrustRecord, { name, consent }: KnownCall): SavedCall['afterRestart'] {
  const chosen = afterRestart?.find(([chosenName]) => chosenName === name);
  return !chosen ? 'off' : chosen[1] === consent ? 'on' : 'outdated';
}

/** Without a `call`, nothing of this name runs after a restart. */
function withChoice(record: TrustRecord, name: string, call?: KnownCall): TrustRecord {
  const others = (record.afterRestart ?? []).filter(([chosenName]) => chosenName !== name);
  return { ...record, afterRestart: call ? [...others, [name, call.consent]] : others };
}
