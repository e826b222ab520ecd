import { idProblem } from '../config/entry';
import { secretNames } from '../config/template';
import type { FieldProblem, ServerDraft, ServerEntry } from '../contracts/config';
import { serverKey, type ServerKey } from '../contracts/identity';
import { canonicalJson } from '../contracts/json';
import type { LayerFile, WritableLayer } from '../contracts/layers';
import type { Checked, Draft, OpenedServer, Pasted, ServerForm } from '../contracts/messages/editor';
import { failure } from '../contracts/problem';
import type { ApprovalRequest, ReportStep, TrialReport } from '../contracts/status';
import type { Workspace, Replaces, Trial } from '../workspace/types';
import type { Held } from './concealer';
import { FormReading, rawForm } from './formReading';
import { formFromJson, shapedEntry } from './json';
import { rowsBeside, withoutPasted, withPasted } from './paste';

interface Saved {
  readonly key: ServerKey;
  readonly scopeId: string;
  readonly source: LayerFile;
  readonly replaces: Replaces;
  readonly entry: ServerEntry;
  readonly hasUnreadValues: boolean;
}

/** One server while it is edited. It holds the credentials that the webview's form only refers to. */
export class OpenForm {
  private readonly saved: Saved | undefined;
  private readonly first: Pick<OpenedServer, 'form' | 'exposed'>;
  private held: ReadonlyMap<string, Held> = new Map();
  private shown: ServerEntry = {};
  /** The server that the last paste named. A paste of another one takes its place. */
  private pasted: Pick<ServerDraft, 'id' | 'entry'> | undefined;
  private trial: Trial | undefined;

  constructor(
    private readonly workspace: Workspace,
    key: ServerKey | undefined,
    layer: WritableLayer = 'shared',
  ) {
    const saved = (this.saved = key === undefined ? undefined : readSaved(workspace, key));
    const scopeId = saved?.scopeId ?? workspace.overview().files[0]?.scope.id ?? '';
    const reading = this.read({ ...rawForm(saved?.replaces.id ?? '', scopeId, saved?.entry ?? {}), layer });
    this.first = { form: this.adopt(reading), exposed: reading.exposed };
  }

  get opened(): OpenedServer {
    const { workspace, saved } = this;
    const files = workspace.overview().files.filter(({ scope }) => !saved || scope.id === saved.scopeId);
    return {
      ...this.first,
      places: files.flatMap(({ scope, layers }) =>
        layers.flatMap(({ layer, name }) =>
          layer === 'included'
            ? []
            : {
                scopeId: scope.id,
                layer,
                label: `${name} (${scope.name})${layer === 'personal' ? ', only for you' : ''}`,
              },
        ),
      ),
      source: saved?.source,
      isStale: saved !== undefined && workspace.edits.read(saved.key)?.revision !== saved.replaces.revision,
      isRemoved: saved !== undefined && workspace.server(saved.key) === undefined,
    };
  }

  async paste(draft: Draft, text: string, pick: string | undefined): Promise<Pasted> {
    const { parseImport } = await import('../config/import');
    const { servers, problems } = parseImport(text);
    const usable = servers.filter((server) => server.outcome !== 'skipped');
    if (usable.length > 1 && pick === undefined) return { choices: usable.map((server) => server.draft.id) };
    const chosen = usable.find((server) => pick === undefined || server.draft.id === pick);
    if (!chosen) throw failure('config', problems[0] ?? 'That server is not in the text. Paste it again.');

    const current = this.read(formOf(draft).value ?? draft.form);
    const [obstacle] = current.inconvertible;
    if (obstacle) throw failure('config', `Correct the variables or headers, and paste again. ${obstacle.message}`);
    const { id, entry } = chosen.draft;
    let form = this.adopt(current);
    const hadValues = [...this.held.keys(), ...this.storedNames];
    if (form.id.trim() === '' || form.id === this.pasted?.id) {
      if (this.pasted && this.pasted.id !== id) form = this.adopt(this.read(withoutPasted(form, this.pasted.entry)));
      form = { ...form, id };
      this.pasted = { id, entry };
    }
    const filled = this.read(withPasted(form, chosen.draft));
    const beside = rowsBeside(filled.form, entry);
    const used = secretNames(filled.entry);
    const dropped = secretNames(current.entry).filter((name) => hadValues.includes(name) && !used.includes(name));
    const keepsSandbox = 'sandbox' in entry && canonicalJson(filled.entry.sandbox) !== canonicalJson(entry.sandbox);
    const notes = [
      ...(keepsSandbox ? ['The sandbox stays as it was. What the paste says of it was not used.'] : []),
      ...(dropped.length > 0 ? [`Nothing uses these secrets now, so saving deletes them: ${dropped.join(', ')}.`] : []),
      ...(beside.length > 0 ? [`Kept from before: ${beside.join(', ')}. Remove what this server must not get.`] : []),
      ...chosen.notes,
    ];
    return { form: this.adopt(filled), notes };
  }

  check(draft: Draft): readonly FieldProblem[] {
    return this.accept(draft).problems ?? [];
  }

  convert({ form, json }: Draft): Checked<Draft> {
    const source = formOf({ form, json });
    if (source.problems) return source;
    const reading = this.read(source.value);
    if (reading.inconvertible.length > 0) return { problems: reading.inconvertible };
    const asJson = json === undefined ? JSON.stringify(reading.entry, undefined, 2) : undefined;
    return { value: { form: this.adopt(reading), json: asJson } };
  }

  async save(draft: Draft): Promise<Checked<ServerKey>> {
    const { value, problems } = this.accept(draft);
    if (problems) return { problems };
    const { edits } = this.workspace;
    const { saved } = this;
    const { layer = 'shared' } = draft.form;
    const isShared = saved?.source.layer === 'personal' && layer === 'shared';
    if (saved && !this.opened.isStale && !isShared && isUnchanged(saved, value)) return { value: saved.key };
    if (saved)
      return { value: await edits.replace(saved.scopeId, { ...saved.replaces, target: layer }, value, this.trial) };
    await edits.add(draft.form.scopeId, [{ ...value, layer }], this.trial);
    return { value: serverKey(draft.form.scopeId, value.id) };
  }

  async prepareTest(draft: Draft): Promise<Checked<ApprovalRequest>> {
    const { value, problems } = this.accept(draft);
    if (problems) return { problems };
    this.trial = await this.workspace.trial(this.saved?.scopeId ?? draft.form.scopeId, value, this.saved?.replaces);
    return { value: this.trial.approval };
  }

  runTest(hash: string, report: ReportStep, signal: AbortSignal): Promise<TrialReport> {
    if (!this.trial) throw failure('approval', 'This test has not been approved. Press Test again.');
    return this.trial.run(hash, report, signal);
  }

  private accept(draft: Draft): Checked<ServerDraft> {
    const naming = this.checkName(draft.form);
    const source = formOf(draft);
    if (source.problems) return { problems: [...naming, ...source.problems] };
    const reading = this.read(source.value);
    const problems = [...naming, ...reading.problems];
    return problems.length > 0 ? { problems } : { value: { ...reading.draft, id: this.idOf(draft.form) } };
  }

  private idOf({ id }: ServerForm): string {
    return id === this.saved?.replaces.id ? id : id.trim();
  }

  private checkName(form: ServerForm): FieldProblem[] {
    const id = this.idOf(form);
    const key = serverKey(this.saved?.scopeId ?? form.scopeId, id);
    const isTaken = key !== this.saved?.key && this.workspace.server(key) !== undefined;
    const message = isTaken ? 'A server with this name exists already. Choose another name.' : idProblem(id);
    return message ? [{ path: ['id'], message }] : [];
  }

  private get storedNames(): string[] {
    const secrets = (this.saved && this.workspace.server(this.saved.key)?.secrets) ?? [];
    return secrets.filter(({ isSet }) => isSet).map(({ name }) => name);
  }

  private read(form: ServerForm): FormReading {
    const { workspace, saved, held, shown, storedNames } = this;
    return new FormReading(form, {
      saved: saved?.entry,
      shown,
      held,
      storedNames,
      holdsStoredSecret: (text) => saved !== undefined && workspace.redact(saved.key, text) !== text,
      hasUnreadValues: saved?.hasUnreadValues ?? false,
    });
  }

  /** The form for the webview. The credentials that it refers to stay here. */
  private adopt(reading: FormReading): ServerForm {
    const used = secretNames(reading.entry);
    this.held = new Map([...reading.held].filter(([name]) => used.includes(name)));
    this.shown = reading.entry;
    return reading.form;
  }
}

function isUnchanged({ replaces, entry }: Saved, draft: ServerDraft): boolean {
  return canonicalJson(draft) === canonicalJson({ id: replaces.id, entry, secrets: {} });
}

function formOf({ form, json }: Draft): Checked<ServerForm> {
  return json === undefined ? { value: form } : formFromJson(json, form);
}

function readSaved(workspace: Workspace, key: ServerKey): Saved {
  const status = workspace.server(key);
  const config = workspace.edits.read(key);
  if (!status || !config) throw failure('unavailable', 'This server is no longer in mcp.json.');
  const entry = config.entry ?? shapedEntry(config.raw);
  if (!entry) {
    throw failure(
      'config',
      `The form cannot show this entry. Correct it in ${status.source.name}. ${status.problem?.message ?? ''}`,
    );
  }
  // Unread, a stored value that the entry also has in plain text could not be told from other text.
  const hasUnreadSecrets = secretNames(entry).length > status.secrets.length;
  const block = workspace.overview().notices.find(({ id }) => id === 'blocked');
  if (block && hasUnreadSecrets) {
    throw failure('policy', `The form cannot show a server with secrets now. Edit it in mcp.json. ${block.message}`);
  }
  const isUnresolved = block !== undefined || !config.entry || status.problem?.kind === 'config';
  return {
    key,
    scopeId: status.scope.id,
    source: status.source,
    replaces: { id: config.id, revision: config.revision },
    entry,
    hasUnreadValues: hasUnreadSecrets || (entry.envFile !== undefined && isUnresolved),
  };
}
