import { idProblem } from '../../../config/entry';
import { secretNames } from '../../../config/resolve';
import { templatesOf } from '../../../config/template';
import { fieldName, type FieldProblem, type ServerDraft, type ServerEntry } from '../../../contracts/config';
import { serverKey, type ServerKey } from '../../../contracts/identity';
import type { Checked, Draft, OpenedServer, Pasted } from '../../../contracts/messages/editor';
import type { ServerForm } from '../../../contracts/messages/serverForm';
import { failure } from '../../../contracts/problem';
import type { ApprovalRequest, ReportStep, TrialReport } from '../../../contracts/status';
import type { Manager, Replaces, Trial } from '../../../manager/types';
import { Build, rawForm } from './build';
import { formFromJson, shapedEntry } from './json';

interface Saved {
  readonly key: ServerKey;
  readonly scopeId: string;
  readonly replaces: Replaces;
  readonly entry: ServerEntry;
}

/** One server while it is edited. It holds the credentials that the webview's form only refers to. */
export class EditorSession {
  private readonly saved: Saved | undefined;
  private readonly first: Pick<OpenedServer, 'form' | 'exposed'>;
  private held: ReadonlyMap<string, string> = new Map();
  /** The name that the last paste suggested, which the next one may replace. */
  private pastedId: string | undefined;
  private trial: Trial | undefined;

  constructor(
    private readonly manager: Manager,
    key: ServerKey | undefined,
  ) {
    const saved = (this.saved = key === undefined ? undefined : readSaved(manager, key));
    const scopeId = saved?.scopeId ?? manager.overview().files[0]?.scope.id ?? '';
    const build = this.build(rawForm(saved?.replaces.id ?? '', scopeId, saved?.entry ?? {}));
    this.first = { form: this.adopt(build), exposed: changedFields(saved?.entry ?? {}, build.draft.entry) };
  }

  get opened(): OpenedServer {
    const { manager, saved } = this;
    const scopes = manager.overview().files.map(({ scope: { id, name } }) => ({ id, name }));
    return {
      ...this.first,
      scopes: scopes.filter(({ id }) => !saved || id === saved.scopeId),
      isStale: saved !== undefined && manager.edits.read(saved.key)?.revision !== saved.replaces.revision,
    };
  }

  async paste(form: ServerForm, text: string, pick: string | undefined): Promise<Pasted> {
    const { parseImport } = await import('../../../config/import');
    const { servers, problems } = parseImport(text);
    const usable = servers.filter((server) => server.outcome !== 'skipped');
    if (usable.length > 1 && pick === undefined) return { choices: usable.map(({ draft }) => draft.id) };
    const chosen = usable.find(({ draft }) => pick === undefined || draft.id === pick);
    if (!chosen) throw failure('config', problems[0] ?? 'That server is not in the text. Paste it again.');

    const { id, entry, secrets = {} } = chosen.draft;
    // What the user chose for the server, as opposed to how it is reached, stays.
    const { enabled, includeTools, excludeTools, timeouts, start, exposure, roots } = form.fields;
    const options = { enabled, includeTools, excludeTools, timeouts, start, exposure, roots };
    this.held = new Map(Object.entries(secrets));
    const keepsName = form.id.trim() !== '' && form.id !== this.pastedId;
    if (!keepsName) this.pastedId = id;
    const filled = rawForm(keepsName ? form.id : id, form.scopeId, { ...options, ...entry });
    return { form: this.adopt(this.build(filled)), notes: chosen.notes };
  }

  check(draft: Draft): readonly FieldProblem[] {
    return this.accept(draft).problems ?? [];
  }

  convert({ form, json }: Draft): Checked<Draft> {
    const source = formOf({ form, json });
    if (source.problems) return source;
    const build = this.build(source.value);
    if (build.inconvertible.length > 0) return { problems: build.inconvertible };
    return { value: { form: this.adopt(build), json: json === undefined ? build.json : undefined } };
  }

  async save(draft: Draft): Promise<Checked<ServerKey>> {
    const { value, problems } = this.accept(draft);
    if (problems) return { problems };
    const { edits } = this.manager;
    const { saved } = this;
    if (saved) return { value: await edits.replace(saved.scopeId, saved.replaces, value) };
    await edits.add(draft.form.scopeId, [value]);
    return { value: serverKey(draft.form.scopeId, value.id) };
  }

  async prepareTest(draft: Draft): Promise<Checked<ApprovalRequest>> {
    const { value, problems } = this.accept(draft);
    if (problems) return { problems };
    this.trial = await this.manager.trial(this.saved?.scopeId ?? draft.form.scopeId, value, this.saved?.replaces);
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
    const build = this.build(source.value);
    const problems = [...naming, ...build.problems];
    return problems.length > 0 ? { problems } : { value: build.draft };
  }

  private checkName(form: ServerForm): FieldProblem[] {
    const id = form.id.trim();
    const key = serverKey(this.saved?.scopeId ?? form.scopeId, id);
    const isTaken = key !== this.saved?.key && this.manager.server(key) !== undefined;
    const message = isTaken ? 'A server with this name exists already. Choose another name.' : idProblem(id);
    return message ? [{ path: ['id'], message }] : [];
  }

  private build(form: ServerForm): Build {
    const { manager, saved, held } = this;
    const secrets = (saved && manager.server(saved.key)?.secrets) ?? [];
    return new Build(form, {
      saved: saved?.entry,
      held,
      storedNames: secrets.filter(({ isSet }) => isSet).map(({ name }) => name),
      holdsStoredSecret: (text) => saved !== undefined && manager.redact(saved.key, text) !== text,
    });
  }

  /** The form for the webview. The credentials that it refers to stay here. */
  private adopt(build: Build): ServerForm {
    this.held = build.held;
    return build.form;
  }
}

function formOf({ form, json }: Draft): Checked<ServerForm> {
  return json === undefined ? { value: form } : formFromJson(json, form);
}

function readSaved(manager: Manager, key: ServerKey): Saved {
  const status = manager.server(key);
  const config = manager.edits.read(key);
  if (!status || !config) throw failure('unavailable', 'This server is no longer in mcp.json.');
  const entry = config.entry ?? shapedEntry(config.raw);
  if (!entry) {
    throw failure(
      'config',
      `The form cannot show this entry. Correct it in mcp.json. ${status.problem?.message ?? ''}`,
    );
  }
  // Unread, a stored value that the entry also has in plain text could not be told from other text.
  const hasUnreadSecrets = secretNames(entry).length > status.secrets.length;
  const block = manager.overview().notices.find(({ id }) => id === 'blocked');
  if (block && hasUnreadSecrets) {
    throw failure('policy', `The form cannot show a server with secrets now. Edit it in mcp.json. ${block.message}`);
  }
  return { key, scopeId: status.scope.id, replaces: { id: config.id, revision: config.revision }, entry };
}

function changedFields(before: ServerEntry, after: ServerEntry): string[] {
  const now = new Map(templatesOf(after).map(({ path, template }) => [fieldName(path), template]));
  return templatesOf(before)
    .map(({ path, template }) => ({ field: fieldName(path), template }))
    .filter(({ field, template }) => now.has(field) && now.get(field) !== template)
    .map(({ field }) => field);
}
