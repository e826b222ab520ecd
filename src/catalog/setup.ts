import { stat } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import type { CatalogEntry, SetupField, SetupRequest, SetupValues } from '../contracts/catalog';
import type { ServerDraft, ServerEntry } from '../contracts/config';
import type { Redact } from '../contracts/ports';
import type { ServerStatus } from '../contracts/status';
import { fillTemplate, overriddenFields, placeholderOf, recoverFillings, type Fillings } from './template';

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

/** The template with what is known without asking: saved values, then defaults. Required fields keep their placeholder. */
export function presetEntry(entry: CatalogEntry, current?: ServerEntry): ServerEntry {
  const fillings = new Map(current && recoverFillings(entry, current));
  for (const field of entry.setup ?? []) {
    if (fillings.has(field.name)) continue;
    const preset = field.kind !== 'secret' && (field.required || !current) ? field.default : undefined;
    if (preset !== undefined || field.required) fillings.set(field.name, preset ?? placeholderOf(field));
  }
  return fillTemplate(entry, fillings, current);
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
      const value = answerTo(field, answers);
      const isMissing = field.required && !this.request.kept.includes(field.name);
      const error = value ? await this.faultOf(field, value) : isMissing && 'This is needed to start the server.';
      if (error) errors.push([field.name, error]);
    }
    return Object.fromEntries(errors);
  }

  draft(answers: SetupValues): ServerDraft {
    const fillings = new Map<string, string>();
    const secrets: [string, string][] = [];
    for (const field of this.fields) {
      const value = answerTo(field, answers);
      if (value && field.kind === 'secret') secrets.push([field.name, value]);
      const kept = this.request.kept.includes(field.name) ? this.fillings.get(field.name) : undefined;
      const filling = value ? (field.kind === 'secret' ? placeholderOf(field) : value) : kept;
      if (filling !== undefined) fillings.set(field.name, filling);
    }
    const entry = fillTemplate(this.entry, fillings, this.saved.entry);
    return { id: this.saved.status.id, entry, secrets: Object.fromEntries(secrets) };
  }

  private filledValue(field: SetupField): string | undefined {
    const filling = this.fillings.get(field.name);
    if (filling !== placeholderOf(field)) return filling;
    const isStored = this.saved.status.secrets.some(({ name, isSet }) => name === field.name && isSet);
    return isStored ? filling : undefined;
  }

  private async faultOf({ kind, choices }: SetupField, value: string): Promise<string | undefined> {
    if (kind === 'secret') return undefined;
    if (value.includes('${workspaceFolder}') && this.saved.status.scope.folder === undefined) {
      return 'This server belongs to no workspace folder. Enter a full path.';
    }
    if (value.includes('${')) return undefined;
    if (kind === 'number' && !Number.isFinite(Number(value))) return 'Enter a number.';
    if (choices && !choices.includes(value)) return `Choose one of: ${choices.join(', ')}.`;
    if (kind === 'folder' && isAbsolute(value) && !(await stat(value).catch(() => undefined))?.isDirectory()) {
      return 'There is no folder at this path.';
    }
    return undefined;
  }
}

function answerTo({ name }: SetupField, answers: SetupValues): string {
  return Object.hasOwn(answers, name) ? (answers[name] ?? '').trim() : '';
}
