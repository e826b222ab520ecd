import type { FieldProblem, ServerEntry } from '../contracts/config';
import { oauthSchema, serverEntrySchema } from '../contracts/configSchema';
import { DEVICE_GRANT } from '../contracts/launch';
import { canonicalJson, isRecord } from '../contracts/json';
import { messageOf } from '../contracts/problem';
import { isCommandLine, pairsOf, parseCommandLine, splitWords } from './commandLine';
import { mapTexts, secretReference, toSecretName } from './template';
import type { Fields } from './types';

export type Field = keyof ServerEntry;

export const FIELDS = Object.keys(serverEntrySchema.shape) as Field[];

/** A key that was understood, though Patchbay writes it otherwise. */
export interface Respelling {
  readonly key: string;
  /** The fields that it has a say in, the main one first. */
  readonly fields: readonly Field[];
}

export interface Respelt {
  /** In Patchbay's spelling, and not yet checked. */
  readonly fields: Fields;
  readonly respellings: readonly Respelling[];
  /** Keys that were not understood, and have no effect. */
  readonly unknownKeys: readonly string[];
  readonly problems: readonly FieldProblem[];
}

/** Keys are matched without regard to case, `_` and `-`. */
export function foldKey(key: string): string {
  return key.toLowerCase().replace(/[\s_-]/g, '');
}

/** People's comments, `$schema`, and other tools' extensions. */
export function isAnnotationKey(key: string): boolean {
  return /^(?:[$_/#]|x-|description$)/.test(key);
}

function byFoldedKey<T>(table: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(Object.entries(table).map(([key, value]) => [foldKey(key), value]));
}

const FIELD_NAMES = byFoldedKey<Field>({
  ...Object.fromEntries(FIELDS.map((field) => [field, field])),
  cmd: 'command',
  arguments: 'args',
  environment: 'env',
  workingDirectory: 'cwd',
  serverUrl: 'url',
  uri: 'url',
  httpHeaders: 'headers',
  enabledTools: 'includeTools',
  disabledTools: 'excludeTools',
});
const OAUTH_NAMES = byFoldedKey({
  ...Object.fromEntries(Object.keys(oauthSchema.shape).map((key) => [key, key])),
  scope: 'scopes',
});
/** `http` and `remote` fall back to SSE in the clients that write them, as `auto` does here. */
const TRANSPORTS = byFoldedKey({
  stdio: 'stdio',
  local: 'stdio',
  auto: 'auto',
  http: 'auto',
  https: 'auto',
  remote: 'auto',
  url: 'auto',
  sse: 'sse',
  streamable: 'streamable-http',
  streamableHttp: 'streamable-http',
  httpStream: 'streamable-http',
});

/** Reads the spellings of other clients that have only one possible meaning. */
export function respell(raw: Readonly<Record<string, unknown>>): Respelt {
  const fields: Fields = {};
  const respellings: Respelling[] = [];
  const unknownKeys: string[] = [];
  const problems: FieldProblem[] = [];

  for (const [key, value] of Object.entries(raw)) {
    if (value === undefined) continue;
    try {
      const meaning = meaningOf(key, value, raw);
      if (!meaning) unknownKeys.push(key);
      else if (canonicalJson(meaning) !== canonicalJson({ [key]: value })) {
        respellings.push({ key, fields: Object.keys(meaning) as Field[] });
      }
      for (const [field, part] of Object.entries(meaning ?? {}) as [Field, unknown][]) {
        if (part !== undefined) fields[field] = combine(field, fields[field], part, key);
      }
    } catch (error) {
      problems.push({ path: [key], message: messageOf(error) });
    }
  }
  return { fields, respellings, unknownKeys, problems };
}

/** As `respell` reads them, and with each `null` that takes a weaker file's value away. */
export function overridingFields(raw: unknown): Fields {
  if (!isRecord(raw)) return {};
  const { fields } = respell(raw);
  for (const [key, value] of Object.entries(raw)) {
    const field = FIELD_NAMES.get(foldKey(key));
    if (field && value === null) fields[field] ??= null;
    if ((field === 'env' || field === 'headers') && isRecord(value) && isRecord(fields[field])) {
      const removed = Object.entries(value).filter(([, item]) => item === null);
      fields[field] = { ...fields[field], ...Object.fromEntries(removed) };
    }
  }
  return fields;
}

/** The fields that one key stands for. A field that is `undefined` is one that the key leaves at its default. */
function meaningOf(key: string, value: unknown, raw: Readonly<Record<string, unknown>>): Fields | undefined {
  switch (foldKey(key)) {
    case 'disabled':
      if (typeof value !== 'boolean') throw new Error(`"${key}" must be true or false, without quotes.`);
      return { enabled: !value };
    case 'type':
    case 'transporttype':
      return transportOf(key, value, raw);
    case 'transport':
      if (isRecord(value)) return nested(value);
      return value === 'auto' ? { transport: value } : transportOf(key, value, raw);
    case 'httpurl':
      return { url: tidy('url', value), transport: 'streamable-http' };
    case 'auth':
      return isRecord(value) && Object.keys(value).some((name) => foldKey(name) === 'clientid')
        ? { oauth: tidy('oauth', value) }
        : undefined;
  }
  const field = FIELD_NAMES.get(foldKey(key));
  if (field === 'command') return commandOf(value);
  return field && { [field]: tidy(field, value) };
}

function transportOf(key: string, value: unknown, raw: Readonly<Record<string, unknown>>): Fields {
  const transport = typeof value === 'string' ? TRANSPORTS.get(foldKey(value)) : undefined;
  if (!transport && value !== null && value !== '') {
    const allowed = key === 'transport' ? '"auto"' : '"stdio", "http"';
    throw new Error(`"${key}" must be ${allowed}, "streamable-http" or "sse". Patchbay has no other transport.`);
  }
  const isStated = transport !== 'stdio' && transport !== 'auto' && (!raw.command || Boolean(raw.url));
  return { transport: isStated ? transport : undefined };
}

function commandOf(value: unknown): Fields {
  if (Array.isArray(value)) {
    const [first = '', ...rest] = value as unknown[];
    return rest.length > 0 ? { command: tidy('command', first), args: tidy('args', rest) } : commandOf(first);
  }
  if (isRecord(value) && 'path' in value) return nested({ ...value, command: value.path });
  const command = tidy('command', value);
  if (typeof command !== 'string' || !isCommandLine(command)) return { command };
  const { args, ...line } = parseCommandLine(command);
  return args.length > 0 ? { ...line, args } : line;
}

function nested(raw: Readonly<Record<string, unknown>>): Fields {
  const { fields, problems } = respell(raw);
  if (problems[0]) throw new Error(problems[0].message);
  return fields;
}

function tidy(field: Field, written: unknown): unknown {
  if (written === null) return undefined;
  const value = field === 'secretPrompts' ? written : mapTexts(written, [], inputsAsSecrets);
  switch (field) {
    case 'args':
      if (typeof value === 'string') return splitWords(value);
      return Array.isArray(value) ? value.map(asText) : value;
    case 'env':
    case 'headers':
      return textMap(value, field === 'env' ? /=/ : /:/);
    case 'oauth':
      return typeof value === 'boolean' ? undefined : oauthOf(value);
    case 'cwd':
    case 'envFile':
    case 'caFile':
      return value === '' ? undefined : value;
    default:
      return typeof value === 'string' ? value.trim() : value;
  }
}

function inputsAsSecrets(text: string): string {
  return text.replace(/(?<!\$)\$\{input:([^{}]{1,200})\}/g, (_match, id: string) => secretReference(toSecretName(id)));
}

function asText(value: unknown): unknown {
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
}

function textMap(value: unknown, separator: RegExp): unknown {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) return pairsOf(value, separator);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, asText(item)]])),
  );
}

function oauthOf(value: unknown): unknown {
  if (!isRecord(value)) return value;
  const options = Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      OAUTH_NAMES.get(foldKey(key)) ?? key,
      item === null || item === '' ? undefined : item,
    ]),
  );
  if (options.grantType === DEVICE_GRANT) options.grantType = 'device_code';
  // The default, which other clients spell out.
  if (options.grantType === 'authorization_code') delete options.grantType;
  if (typeof options.scopes === 'string') options.scopes = options.scopes.split(/[\s,]+/).filter(Boolean);
  return options;
}

/** Two keys may feed one field, as a command line and `args` do, as long as they do not disagree. */
function combine(field: Field, earlier: unknown, later: unknown, key: string): unknown {
  if (earlier === undefined) return later;
  if (field === 'args' && Array.isArray(earlier) && Array.isArray(later)) {
    const [first, second] = FIELD_NAMES.get(foldKey(key)) === 'args' ? [earlier, later] : [later, earlier];
    return [...(first as unknown[]), ...(second as unknown[])];
  }
  if (isRecord(earlier) && isRecord(later)) return { ...earlier, ...later };
  if (canonicalJson(earlier) === canonicalJson(later)) return later;
  throw new Error(`"${key}" contradicts another key of this server about "${field}". Keep one of them.`);
}
