import { normalizeEntry } from '../config/entry';
import {
  hasReference,
  mapTemplates,
  secretNames,
  secretReference,
  secretsIn,
  templatesOf,
  unescapeTemplate,
} from '../config/template';
import { fieldName, type FieldPath, type FieldProblem, type ServerDraft, type ServerEntry } from '../contracts/config';
import { canonicalJson } from '../contracts/json';
import type { Pair, ServerForm } from '../contracts/messages/editor';
import {
  defaultProtocol,
  foldName,
  isPairField,
  isPlain,
  PAIR_FIELDS,
  type PairField,
} from '../contracts/messages/serverForm';
import { clip } from '../contracts/text';
import { Concealer, type Held, type Origin } from './concealer';
import { secretsKeptBy, templateOfRow, typingProblem } from './rows';

/** Each kind's own fields, its target first. */
const KIND_FIELDS = {
  stdio: ['command', 'args', 'cwd', 'env', 'sandbox'],
  remote: ['url', 'transport', 'headers', 'oauth', 'caFile'],
} as const;

function kindOf(entry: ServerEntry): ServerForm['kind'] {
  return entry.url === undefined ? 'stdio' : 'remote';
}

/** A form of the entry as it is, credentials and all. It must go through `FormReading` before it leaves the host. */
export function rawForm(id: string, scopeId: string, entry: ServerEntry): ServerForm {
  const { env, headers, ...fields } = entry;
  const pairs = (map: Record<string, string> = {}): Pair[] =>
    Object.entries(map).map(([name, kept]) => ({ name, value: '', kept }));
  return { id, scopeId, kind: kindOf(entry), fields, env: pairs(env), headers: pairs(headers) };
}

/** One reading of a form: its problems, the entry to save, and the same draft with no credential in it. */
export class FormReading {
  readonly problems: readonly FieldProblem[];
  /** The problems of variables and headers. With one of these, rewriting the form would lose or show a value. */
  readonly inconvertible: readonly FieldProblem[];
  /** With a reference in the place of each credential. */
  readonly entry: ServerEntry;
  private readonly concealer: Concealer;

  constructor(
    private readonly source: ServerForm,
    private readonly origin: Origin,
  ) {
    const inUse = secretNames(this.assemble((pair) => secretsKeptBy(pair).map(secretReference).join('')));
    this.concealer = new Concealer(origin, inUse);
    const raw = this.assemble((pair) => templateOfRow(pair, this.concealer));
    const { entry = raw, problems } = normalizeEntry(raw);
    this.entry = this.concealer.concealEntry(this.keepSecrets(entry));
    const pairProblems = PAIR_FIELDS.filter((field) => this.uses(field)).flatMap((field) => this.checkPairs(field));
    this.problems = [...pairProblems, ...problems, ...(this.uses('sandbox') ? this.checkSandbox() : [])];
    this.inconvertible = this.problems.filter(({ path }) => isPairField(path[0]));
  }

  get held(): ReadonlyMap<string, Held> {
    return this.concealer.held;
  }

  get form(): ServerForm {
    const { env, headers, ...fields } = this.entry;
    return { ...this.source, fields, env: this.pairs('env', env), headers: this.pairs('headers', headers) };
  }

  /** The fields in which mcp.json has what may be a credential. */
  get exposed(): string[] {
    return templatesOf(this.entry)
      .filter(({ template }) => secretsIn(template).some((name) => this.held.get(name)?.isInFile))
      .map(({ path }) => fieldName(path));
  }

  get draft(): ServerDraft {
    const { id, movesExposed } = this.source;
    const entry = mapTemplates(this.entry, ({ template, path }) =>
      this.concealer.reveal(template, ({ isInFile }) => this.choiceAt(path) ?? (isInFile && !movesExposed)),
    );
    const used = secretNames(entry);
    const held = [...this.held].filter(([name]) => used.includes(name));
    return {
      id,
      entry,
      secrets: Object.fromEntries(held.map(([name, { source }]) => [name, unescapeTemplate(source)])),
    };
  }

  /** For the texts that are edited as templates: the command, the arguments, the URL, the JSON view and a paste. */
  private keepSecrets(entry: ServerEntry): ServerEntry {
    const used = secretNames(entry);
    const dropped = templatesOf(this.origin.shown).filter(({ template }) =>
      secretsIn(template).some((name) => !used.includes(name)),
    );
    return mapTemplates(entry, ({ template, path, key }) => {
      const previous = dropped.find((old) => this.isSamePlace(old.path, entry, path))?.template;
      if (previous === undefined || this.rowAt(path)?.value) return template;
      const hidden = this.concealer.keepSecret(previous, template, key);
      const hidesAll = isPairField(path[0]) && template !== '' && !hasReference(template);
      return hidden ?? (hidesAll ? this.concealer.hideValue(key, template.trim()) : template);
    });
  }

  /** An argument has no name. It takes the place of another when it is new, and follows the same one. */
  private isSamePlace(old: FieldPath, { args = [] }: ServerEntry, path: FieldPath): boolean {
    if (old[0] !== 'args' || path[0] !== 'args') return fieldName(old) === fieldName(path);
    const { args: shown = [] } = this.origin.shown;
    const [before, now] = [Number(old[1]), Number(path[1])];
    const text = args[now] ?? '';
    const lead = shown[before - 1];
    const followsSame = lead === args[now - 1] || (before === now && secretsIn(lead ?? '').length > 0);
    return followsSame && !shown.includes(text) && !/^--?[a-z][a-z-]*$/.test(text);
  }

  private assemble(valueOf: (pair: Pair) => string): ServerEntry {
    const { source } = this;
    const maps = PAIR_FIELDS.filter((field) => this.uses(field)).flatMap((field) => {
      const pairs = source[field].filter(({ name }) => name.trim() !== '');
      const wasSavedEmpty = canonicalJson(this.origin.saved?.[field]) === '{}';
      return pairs.length > 0 || wasSavedEmpty
        ? [[field, Object.fromEntries(pairs.map((pair) => [pair.name.trim(), valueOf(pair)]))]]
        : [];
    });
    const protocol = source.fields.protocol ?? (this.origin.saved ? undefined : defaultProtocol(source));
    const fields = Object.entries({ ...source.fields, protocol }).filter(
      ([field, value]) => value !== undefined && value !== '' && this.uses(field),
    );
    return Object.fromEntries([...fields, ...maps]) as ServerEntry;
  }

  /** The other kind's fields are dropped, unless the server was saved with them. */
  private uses(field: string): boolean {
    const { saved } = this.origin;
    const { kind } = this.source;
    const foreign: readonly string[] = KIND_FIELDS[kind === 'stdio' ? 'remote' : 'stdio'];
    return !foreign.includes(field) || (field !== foreign[0] && !!saved && kindOf(saved) === kind && field in saved);
  }

  private checkPairs(field: PairField): FieldProblem[] {
    const seen = new Set<string>();
    return this.source[field].flatMap((pair) => {
      const name = pair.name.trim();
      const problem = (message?: string): FieldProblem[] => (message ? [{ path: [field, name], message }] : []);
      if (name === '') return pair.value || pair.kept ? problem('This value needs a name.') : [];
      if (seen.has(foldName(field, name))) return problem('This name is used twice. Remove one of them.');
      seen.add(foldName(field, name));
      const keepsStored = secretsKeptBy(pair).some((secret) => !this.held.has(secret));
      return keepsStored && this.choiceAt([field, name])
        ? problem('A stored secret is never written to mcp.json. Enter a value, or clear Plain.')
        : problem(typingProblem(pair));
    });
  }

  /** What the schema lets through, and would keep the saved server from starting. */
  private checkSandbox(): FieldProblem[] {
    const { sandbox, env = {}, envFile } = this.entry;
    if (typeof sandbox !== 'object') return [];
    const unknown = envFile ? [] : Object.keys(sandbox.secrets ?? {}).filter((name) => !Object.hasOwn(env, name));
    const secret = templatesOf({ sandbox }).filter(({ template }) =>
      secretsIn(template).some((name) => !this.held.get(name)?.isInFile),
    );
    return [
      ...unknown.map((name) => ({
        path: ['sandbox', 'secrets', name],
        message: `There is no variable "${clip(name, 60)}". Add it, or remove its stand-in.`,
      })),
      ...secret.map(({ path }) => ({
        path,
        message: 'A sandbox cannot list a secret, since its approval must show it all.',
      })),
    ];
  }

  private pairs(field: PairField, map: Record<string, string> = {}): Pair[] {
    return Object.entries(map).map(([name, kept]) => {
      const names = secretsIn(kept);
      // A typed value is judged again, and a kept one is not.
      if (names.length === 0) return { name, value: isPlain({ name, value: kept }) ? kept : '', kept };
      return { name, value: '', kept, plain: this.choiceAt([field, name]), secret: this.stateOf(names) };
    });
  }

  private stateOf(names: readonly string[]): Pair['secret'] {
    const held = names.flatMap((name) => this.held.get(name) ?? []);
    if (names.some((name) => !this.held.has(name) && !this.origin.storedNames.includes(name))) return 'missing';
    if (held.some(({ isInFile }) => !isInFile)) return 'held';
    return held.length === names.length ? 'in-file' : 'stored';
  }

  private rowAt([field, name]: FieldPath): Pair | undefined {
    return isPairField(field) ? this.source[field].find((pair) => pair.name.trim() === name) : undefined;
  }

  /** Whether the user ticked or cleared Plain. A reference that they typed stays a reference. */
  private choiceAt(path: FieldPath): boolean | undefined {
    const pair = this.rowAt(path);
    return pair && secretsIn(pair.value).length === 0 ? pair.plain : undefined;
  }
}
