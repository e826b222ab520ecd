import type { FieldPath, ServerEntry } from '../contracts/config';
import { looksRandom } from '../contracts/credentials';
import { isRecord } from '../contracts/json';

const EDITOR_VARIABLES = ['workspaceFolder', 'workspaceFolderBasename', 'userHome', 'pathSeparator', '/'];
const TEMPLATE_FIELDS = [
  'command',
  'args',
  'cwd',
  'url',
  'headers',
  'env',
  'envFile',
  'oauth',
  'caFile',
  'sandbox',
  'dev',
] as const;

/** `$${`, or a `${…}` whose default may hold further ones. */
const REFERENCE = /\$\$\{|\$\{((?:[^{}]|\{[^{}]{0,500}\}){0,500})\}/g;
const HOST_VARIABLE = /^(?:env:([^\s:={}?]+)|([A-Za-z_]\w*))(?::-(.*)|(\?))?$/s;
const SECRET = /^secret:([\w.-]+)$/;
const SECRET_REFERENCE = /(?<!\$)\$\{secret:([\w.-]+)\}/g;

/** A piece of a field's text. `source` is the piece as written. */
export type Part = { readonly source: string } & (
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'editor' | 'secret'; readonly name: string }
  | { readonly kind: 'env'; readonly name: string; readonly fallback?: string; readonly isOptional: boolean }
  | { readonly kind: 'unknown' }
);

export function parseTemplate(template: string): Part[] {
  const parts: Part[] = [];
  let position = 0;
  const addTextUpTo = (end: number): void => {
    const text = template.slice(position, end);
    if (text) parts.push({ kind: 'text', text, source: text });
  };
  for (const { 0: source, 1: body, index } of template.matchAll(REFERENCE)) {
    addTextUpTo(index);
    parts.push(body === undefined ? { kind: 'text', text: '${', source } : parseReference(body, source));
    position = index + source.length;
  }
  addTextUpTo(template.length);
  return parts;
}

function parseReference(body: string, source: string): Part {
  if (EDITOR_VARIABLES.includes(body)) return { kind: 'editor', name: body, source };
  const secret = SECRET.exec(body)?.[1];
  if (secret) return { kind: 'secret', name: secret, source };
  const [, prefixed, bare, fallback, optional] = HOST_VARIABLE.exec(body) ?? [];
  const name = prefixed ?? bare;
  return name
    ? { kind: 'env', name, fallback, isOptional: optional !== undefined, source }
    : { kind: 'unknown', source };
}

/** The template that expands to exactly this text. */
export function escapeTemplate(text: string): string {
  return text.replaceAll('${', () => '$${');
}

/** The text that a template with no references expands to. */
export function unescapeTemplate(template: string): string {
  return template.replaceAll('$${', () => '${');
}

export function secretReference(name: string): string {
  return `\${secret:${name}}`;
}

/** A variable or header that holds this is left out while the host does not have `name`. */
export function optionalReference(name: string): string {
  return `\${env:${name}?}`;
}

/** The nearest legal secret name. */
export function toSecretName(text: string): string {
  const name = text.replace(/[^\w.-]+/g, '_').replace(/^[_.-]+|[_.-]+$/g, '');
  return /^(?:constructor|prototype|)$/.test(name) ? 'secret' : name.slice(0, 64);
}

export function secretsIn(template: string): string[] {
  return parseTemplate(template).flatMap((part) => {
    if (part.kind === 'secret') return [part.name];
    return part.kind === 'env' && part.fallback ? secretsIn(part.fallback) : [];
  });
}

export function hasReference(template: string): boolean {
  return parseTemplate(template).some(({ kind }) => kind !== 'text' && kind !== 'unknown');
}

/** The names of a template's secrets in order, and the texts before, between and after them. */
export function frameOf(
  template: string,
  reference = SECRET_REFERENCE,
): { readonly texts: string[]; readonly names: string[] } {
  const pieces = template.split(reference);
  return { texts: pieces.filter((_, at) => at % 2 === 0), names: pieces.filter((_, at) => at % 2 === 1) };
}

/** Puts a template in the place of each secret that `templateFor` has one for. */
export function withSecrets(template: string, templateFor: (name: string) => string | undefined): string {
  return template.replace(SECRET_REFERENCE, (reference, name: string) => templateFor(name) ?? reference);
}

/** What stands between the fixed `texts` in `text`, if it is made of them and no gap is empty. */
export function between([first = '', ...texts]: readonly string[], text: string): string[] | undefined {
  if (!text.startsWith(first)) return undefined;
  const gaps: string[] = [];
  let position = first.length;
  for (const [index, fixed] of texts.entries()) {
    const end = index + 1 < texts.length ? text.indexOf(fixed, position + 1) : text.length - fixed.length;
    if (end <= position || !text.startsWith(fixed, end)) return undefined;
    gaps.push(text.slice(position, end));
    position = end + fixed.length;
  }
  return position === text.length ? gaps : undefined;
}

/** A text of an entry in which variables expand. */
export interface Template {
  readonly template: string;
  readonly path: FieldPath;
  /** The name that it goes by: its variable or header, or the flag before it. */
  readonly key: string;
}

/** A copy of the entry, with `change` applied to each of its templates. */
export function mapTemplates(entry: ServerEntry, change: (text: Template) => string): ServerEntry {
  const fields = TEMPLATE_FIELDS.filter((field) => entry[field] !== undefined);
  const changed = (template: string, path: FieldPath): string => change({ template, path, key: keyAt(entry, path) });
  return { ...entry, ...Object.fromEntries(fields.map((field) => [field, mapTexts(entry[field], [field], changed)])) };
}

export function templatesOf(entry: ServerEntry): Template[] {
  const found: Template[] = [];
  mapTemplates(entry, (text) => {
    found.push(text);
    return text.template;
  });
  return found;
}

/** The names of the entry's `${secret:NAME}` references, each once. */
export function secretNames(entry: ServerEntry): string[] {
  return [...new Set(templatesOf(entry).flatMap(({ template }) => secretsIn(template)))];
}

export function keyAt(entry: Pick<ServerEntry, 'args'>, [field, step]: FieldPath): string {
  if (field !== 'args') return typeof step === 'string' && field !== 'sandbox' && field !== 'dev' ? step : '';
  const flag = entry.args?.[Number(step) - 1] ?? '';
  const text = entry.args?.[Number(step)] ?? '';
  // One base64url key in 64 starts with a dash.
  const isValue = !text.startsWith('-') || (!text.includes('=') && looksRandom(text));
  // Elsewhere, `-p` is a port or a package.
  const followsUser = /^(?:-u|--user(?:name)?)$/.test(entry.args?.[Number(step) - 3] ?? '');
  if (isValue && flag === '-p' && followsUser && !/^[\d.:]+(?:\/(?:tcp|udp))?$/.test(text)) return 'password';
  return isValue && /^--?[\w.-]+$/.test(flag) ? flag.replace(/^-+/, '') : '';
}

export function mapTexts(value: unknown, path: FieldPath, change: (text: string, path: FieldPath) => string): unknown {
  if (typeof value === 'string') return change(value, path);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, [...path, index], change));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, [...path, key], change)]));
}
