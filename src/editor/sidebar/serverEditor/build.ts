import { normalizeEntry } from '../../../config/entry';
import { secretNames } from '../../../config/resolve';
import { secretsIn } from '../../../config/template';
import type { FieldProblem, ServerDraft, ServerEntry } from '../../../contracts/config';
import { canonicalJson } from '../../../contracts/json';
import {
  defaultProtocol,
  isPlain,
  PAIR_FIELDS,
  type Pair,
  type PairField,
  type ServerForm,
} from '../../../contracts/messages/serverForm';
import { Concealer } from './concealer';

/** What a form is read against. */
export interface Origin {
  /** Missing for a new server. */
  readonly saved?: ServerEntry;
  /** Credentials that the form refers to, and that are not in secret storage yet. */
  readonly held: ReadonlyMap<string, string>;
  readonly storedNames: readonly string[];
  readonly holdsStoredSecret: (text: string) => boolean;
}

/** Each kind's own fields, its target first. */
const KIND_FIELDS = {
  stdio: ['command', 'args', 'cwd', 'env'],
  remote: ['url', 'transport', 'headers', 'oauth', 'caFile'],
} as const;

export function kindOf(entry: ServerEntry): ServerForm['kind'] {
  return entry.url === undefined ? 'stdio' : 'remote';
}

/** A form of the entry as it is, credentials and all. It must go through `Build` before it leaves the host. */
export function rawForm(id: string, scopeId: string, entry: ServerEntry): ServerForm {
  const { env, headers, ...fields } = entry;
  const pairs = (map: Record<string, string> = {}): Pair[] =>
    Object.entries(map).map(([name, kept]) => ({ name, value: '', kept }));
  return { id, scopeId, kind: kindOf(entry), fields, env: pairs(env), headers: pairs(headers) };
}

/** One reading of a form: its problems, the entry to save, and the same draft with no credential in it. */
export class Build {
  readonly problems: readonly FieldProblem[];
  /** The problems of variables and headers. With one of these, going to the other view would lose or show a value. */
  readonly inconvertible: readonly FieldProblem[];
  private readonly entry: ServerEntry;
  private readonly concealer: Concealer;

  constructor(
    private readonly source: ServerForm,
    private readonly origin: Origin,
  ) {
    const inUse = secretNames(this.assemble((pair) => (hasNewSecret(pair) ? '' : templateOf(pair))));
    this.concealer = new Concealer(origin.held, inUse, origin.holdsStoredSecret);
    const raw = this.assemble((pair) => (hasNewSecret(pair) ? this.storeAsSecret(pair) : templateOf(pair)));
    const { entry = raw, problems } = normalizeEntry(raw);
    this.entry = this.concealer.concealEntry(entry);
    const pairProblems = PAIR_FIELDS.filter((field) => this.uses(field)).flatMap((field) => this.checkPairs(field));
    this.problems = [...pairProblems, ...problems];
    this.inconvertible = this.problems.filter(({ path }) => PAIR_FIELDS.some((field) => field === path[0]));
  }

  get held(): ReadonlyMap<string, string> {
    return this.concealer.values;
  }

  get form(): ServerForm {
    const { env, headers, ...fields } = this.entry;
    return { ...this.source, fields, env: this.pairs('env', env), headers: this.pairs('headers', headers) };
  }

  /** A credential that is to stay in plain text shows as an empty value, which keeps it. */
  get json(): string {
    const shown = this.mapMarkedPlain((template) => (secretsIn(template).length > 0 ? '' : template));
    return JSON.stringify(shown, undefined, 2);
  }

  get draft(): ServerDraft {
    const entry = this.mapMarkedPlain((template) => this.concealer.reveal(template));
    const used = secretNames(entry);
    const secrets = Object.fromEntries([...this.held].filter(([name]) => used.includes(name)));
    return { id: this.source.id.trim(), entry, secrets };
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

  /** A new value goes under the name that the old one had, which a teammate may have stored too. */
  private storeAsSecret(pair: Pair): string {
    const [oldName] = secretsIn(pair.kept ?? '');
    return this.concealer.hideValue(oldName ?? pair.name.trim(), templateOf(pair));
  }

  private checkPairs(field: PairField): FieldProblem[] {
    const seen = new Set<string>();
    return this.source[field].flatMap((pair) => {
      const name = pair.name.trim();
      const problem = (message: string): FieldProblem[] => [{ path: [field, name], message }];
      if (name === '') return templateOf(pair) === '' ? [] : problem('This value needs a name.');
      const folded = field === 'headers' ? name.toLowerCase() : name;
      if (seen.has(folded)) return problem('This name is used twice. Remove one of them.');
      seen.add(folded);
      const keepsStored = pair.value === '' && secretsIn(pair.kept ?? '').some((secret) => !this.held.has(secret));
      return pair.plain && keepsStored
        ? problem('A stored secret is never written to mcp.json. Enter a value, or clear Plain.')
        : [];
    });
  }

  private pairs(field: PairField, map: Record<string, string> = {}): Pair[] {
    return Object.entries(map).map(([name, kept]) => {
      const names = secretsIn(kept);
      if (names.length === 0) return { name, value: kept, kept };
      const plain = this.isMarkedPlain(field, name) || undefined;
      return { name, value: '', kept, plain, secret: this.stateOf(names) };
    });
  }

  private stateOf(names: readonly string[]): Pair['secret'] {
    if (names.some((name) => !this.held.has(name) && !this.origin.storedNames.includes(name))) return 'missing';
    return names.some((name) => this.held.has(name)) ? 'held' : 'stored';
  }

  private isMarkedPlain(field: PairField, name: string): boolean {
    // A reference that the user typed stays a reference.
    return this.source[field].some(
      (pair) => pair.name.trim() === name && pair.plain && secretsIn(pair.value).length === 0,
    );
  }

  private mapMarkedPlain(change: (template: string) => string): ServerEntry {
    const entry = { ...this.entry };
    for (const field of PAIR_FIELDS) {
      entry[field] &&= Object.fromEntries(
        Object.entries(entry[field]).map(([name, value]) => [
          name,
          this.isMarkedPlain(field, name) ? change(value) : value,
        ]),
      );
    }
    return entry;
  }
}

function templateOf({ value, kept = '' }: Pair): string {
  return value || kept;
}

function hasNewSecret(pair: Pair): boolean {
  return pair.value === '' ? pair.plain === false && !pair.secret && Boolean(pair.kept) : !isPlain(pair);
}
