import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { Expander, valueOf } from '../config/expander';
import { extractSecrets } from '../config/extractSecrets';
import { secretValueFor } from '../config/secretField';
import { secretsIn, templatesOf } from '../config/template';
import type { CatalogEntry, SetupField, SetupRequest, SetupValues } from '../contracts/catalog';
import { fieldName, type ServerDraft, type ServerEntry } from '../contracts/config';
import type { Redact } from '../contracts/ports';
import type { ServerStatus } from '../contracts/status';
import { misplacedFile, withPolicyInStep } from './sandboxPolicy';
import {
  fillTemplate,
  overriddenFields,
  placeholderOf,
  recoverFillings,
  repeatedTogether,
  type Fillings,
} from './template';

/** A server in `mcp.json` that a catalog entry describes. */
export interface SavedServer {
  readonly status: ServerStatus;
  readonly entry: ServerEntry;
  readonly revision: string;
  readonly redact: Redact;
}

export function needsSetup({ setup = [], signIn }: CatalogEntry): boolean {
  return signIn === true || setup.some(({ required }) => required);
}

/** Off for want of an answer, as after Not Now. A server that is off with all its answers is off by choice. */
export function isUnfinished(listed: CatalogEntry, saved: SavedServer): boolean {
  return !saved.status.enabled && !new SetupForm(listed, saved).isComplete;
}

/** The template with what is known without asking: saved values, then defaults. Required fields keep their placeholder. */
export function presetEntry(entry: CatalogEntry, current?: ServerEntry): ServerEntry {
  const fillings = new Map(current && recoverFillings(entry, current));
  for (const field of entry.setup ?? []) {
    if (fillings.has(field.name)) continue;
    const preset = field.kind !== 'secret' && (field.required || !current) ? field.default : undefined;
    if (preset !== undefined || field.required) fillings.set(field.name, preset ?? placeholderOf(field));
  }
  const filled = fillTemplate(entry, fillings, current);
  return current ? withPolicyInStep(entry, current, filled) : filled;
}

/** The guided form for one saved server: what it starts with, what it refuses, and the draft that it leads to. */
export class SetupForm {
  readonly request: SetupRequest;
  private readonly fields: readonly SetupField[];
  private readonly fillings: Fillings;

  constructor(
    private readonly entry: CatalogEntry,
    private readonly saved: SavedServer,
  ) {
    const overridden = overriddenFields(entry, saved.entry);
    this.fields = (entry.setup ?? []).filter(({ name }) => !overridden.includes(name));
    this.fillings = recoverFillings(entry, saved.entry);
    const values: [string, string][] = [];
    const kept: string[] = [];
    for (const field of this.fields) {
      const filling = this.filledValue(field);
      if (filling === undefined) continue;
      if (field.kind === 'secret' || saved.redact(filling) !== filling) kept.push(field.name);
      else values.push([field.name, filling]);
    }
    this.request = { fields: this.fields, values: Object.fromEntries(values), kept, errors: {} };
  }

  get isComplete(): boolean {
    return this.fields.every((field) => !field.required || this.filledValue(field) !== undefined);
  }

  async errorsIn(answers: SetupValues): Promise<Record<string, string>> {
    const errors: [string, string][] = [];
    for (const field of this.fields) {
      const value = this.answerTo(field, answers);
      const isMissing = field.required && !this.keeps(field, answers);
      const error = value ? await this.faultIn(field, answers) : isMissing && 'This is needed to start the server.';
      if (error) errors.push([field.name, error]);
    }
    const misplaced = this.saved.entry.sandbox && misplacedFile(this.entry, this.draft(answers).entry, homedir());
    if (misplaced && this.fields.some(({ name }) => name === misplaced)) {
      errors.push([
        misplaced,
        'The sandbox lets it write the folder of this file. Enter a file in a folder of its own.',
      ]);
    }
    return Object.fromEntries(errors);
  }

  draft(answers: SetupValues): ServerDraft {
    const fillings = new Map<string, string>();
    const entered: [string, string][] = [];
    for (const field of this.fields) {
      const value = this.answerTo(field, answers);
      if (value && field.kind === 'secret') entered.push([field.name, value]);
      const kept = this.keeps(field, answers) ? this.fillings.get(field.name) : undefined;
      const filling = value ? (field.kind === 'secret' ? placeholderOf(field) : value) : kept;
      if (filling !== undefined) fillings.set(field.name, filling);
    }
    const filled = fillTemplate(this.entry, fillings, this.saved.entry);
    // An answer may hold a credential that the catalog did not foresee, such as the password of an address.
    const before = new Set(templatesOf(this.saved.entry).map(({ template }) => template));
    const answered = templatesOf(filled).flatMap(({ template, path }) => (before.has(template) ? [] : fieldName(path)));
    const { entry, secrets } = extractSecrets(filled, (path) => answered.includes(fieldName(path)));
    return {
      id: this.saved.status.id,
      entry: withPolicyInStep(this.entry, this.saved.entry, entry),
      secrets: { ...secrets, ...Object.fromEntries(entered) },
    };
  }

  private answerTo({ name, kind, repeated }: SetupField, answers: SetupValues): string {
    const typed = (Object.hasOwn(answers, name) && answers[name]) || '';
    if (repeated) return linesOf(typed).join('\n');
    if (kind !== 'secret') return typed.trim();
    const placeholders = new Map(this.fields.map((field) => [field.name, placeholderOf(field)]));
    return secretValueFor(fillTemplate(this.entry, placeholders), name, typed);
  }

  private keeps({ name }: SetupField, answers: SetupValues): boolean {
    return this.request.kept.includes(name) && answers[name] !== null;
  }

  private filledValue(field: SetupField): string | undefined {
    const filling = this.fillings.get(field.name);
    if (field.kind !== 'secret') return filling === placeholderOf(field) ? undefined : filling;
    const stored = this.saved.status.secrets.flatMap(({ name, isSet }) => (isSet ? name : []));
    return secretsIn(filling ?? '').every((name) => stored.includes(name)) ? filling : undefined;
  }

  private async faultIn(field: SetupField, answers: SetupValues): Promise<string | undefined> {
    if (!field.repeated) return this.faultOf(field, this.answerTo(field, answers));
    const lines = linesOf(this.answerTo(field, answers));
    for (const [index, line] of lines.entries()) {
      const fault = await this.faultOf(field, line);
      if (fault) return lines.length > 1 ? `Line ${index + 1}: ${fault}` : fault;
    }
    const partners = repeatedTogether(this.entry).flatMap((names) => (names.includes(field.name) ? names : []));
    const longer = this.fields.find(
      (other) => partners.includes(other.name) && linesOf(this.answerTo(other, answers)).length > lines.length,
    );
    return longer && lines.length > 1 ? `Enter one line, or one for each line of ${longer.label}.` : undefined;
  }

  private async faultOf({ kind, choices }: SetupField, value: string): Promise<string | undefined> {
    if (kind === 'secret') return undefined;
    if (value.includes('${workspaceFolder}') && this.saved.status.scope.folder === undefined) {
      return 'This server belongs to no workspace folder. Enter a full path.';
    }
    if (kind === 'folder') return this.folderFault(value);
    if (value.includes('${')) return undefined;
    if (kind === 'number' && !Number.isFinite(Number(value))) return 'Enter a number.';
    if (choices && !choices.includes(value)) return `Choose one of: ${choices.join(', ')}.`;
    return undefined;
  }

  /** Looks where the server would: a relative path starts at its working folder. */
  private async folderFault(value: string): Promise<string | undefined> {
    const { status, entry, redact } = this.saved;
    const [{ folder }, home] = [status.scope, homedir()];
    const base = folder ?? home;
    const expander = new Expander({ folder, base, home, env: process.env, secrets: new Map() });
    const parts = [expander.expand(entry.cwd ?? '', ['cwd']), expander.expand(value, ['args'])];
    // The entry's own variables and secrets are known only when it starts.
    if (expander.unresolved.length > 0 || expander.lacksSecret) return undefined;
    const path = resolve(base, ...parts.map(valueOf));
    if ((await stat(path).catch(() => undefined))?.isDirectory()) return undefined;
    const where = expander.hostVariables.size > 0 ? 'this path' : redact(path);
    return `There is no folder at ${where}. Create it, or choose another.`;
  }
}

function linesOf(text: string): string[] {
  return text.split('\n').flatMap((line) => line.trim() || []);
}
