import { isRecord } from '../contracts/json';
import type { Redact } from '../contracts/ports';

export const MASK = '[redacted]';

/** Anything shorter cannot be told from ordinary text. */
const MIN_LENGTH = 8;
const ORDINARY_WORDS = /^(?:changeme|database|development|localhost|password|postgres|production|undefined|username)$/i;
const MAX_DEPTH = 200;

/** The credentials known for one server, in each spelling that it might echo. */
export class Redactor {
  private readonly known = new Set<string>();
  private readonly spellings = new Set<string>();

  /** A credential stays masked after it is replaced: the server may still hold it. */
  add(credential: string): void {
    if (this.known.has(credential)) return;
    this.known.add(credential);
    for (const part of partsOf(credential).filter(isDistinctive)) {
      for (const spelling of spellingsOf(part).filter(isDistinctive)) this.spellings.add(spelling);
    }
  }

  readonly redact: Redact = (text) => mask(text, this.spellings);
}

/** Overlapping matches become one mask, so that no end of either shows. */
export function mask(text: string, needles: Iterable<string>): string {
  const ranges: [start: number, end: number][] = [];
  for (const needle of needles) {
    let last: [number, number] | undefined;
    for (let at = text.indexOf(needle); at !== -1; at = text.indexOf(needle, at + 1)) {
      if (last && at <= last[1]) last[1] = at + needle.length;
      else ranges.push((last = [at, at + needle.length]));
    }
  }
  if (ranges.length === 0) return text;
  let masked = '';
  let position = -1;
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    if (start > position) masked += text.slice(Math.max(position, 0), start) + MASK;
    position = Math.max(position, end);
  }
  return masked + text.slice(position);
}

/** A copy with every string redacted, keys included. */
export function redactJson<T>(value: T, redact: Redact): T {
  return redactValue(value, redact, 0) as T;
}

function redactValue(value: unknown, redact: Redact, depth: number): unknown {
  if (typeof value === 'string') return redact(value);
  if (typeof value === 'number') return redact(String(value)) === String(value) ? value : MASK;
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) return `[cut: nested more than ${MAX_DEPTH} deep]`;
  if (!isRecord(value)) return (value as unknown[]).map((item) => redactValue(item, redact, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      redact(key),
      typeof item === 'string' && holdsBase64(value, key)
        ? redactBase64(item, redact)
        : redactValue(item, redact, depth + 1),
    ]),
  );
}

function holdsBase64(parent: Record<string, unknown>, key: string): boolean {
  return key === 'blob' ? 'uri' in parent : key === 'data' && (parent.type === 'image' || parent.type === 'audio');
}

/** A mask in the middle of base64 would make the whole block invalid, so it goes into the bytes. */
function redactBase64(data: string, redact: Redact): string {
  if (redact(data) === data) return data;
  return Buffer.from(redact(Buffer.from(data, 'base64').toString('latin1')), 'latin1').toString('base64');
}

function isDistinctive(text: string): boolean {
  return text.trim().length >= MIN_LENGTH && !ORDINARY_WORDS.test(text);
}

/** A server may echo only a piece: a key's lines one by one, a token without its scheme, a URL's password. */
function partsOf(credential: string): string[] {
  const token = credential.trim().replace(/^(?:basic|bearer|token)\s+/i, '');
  const login = /^[\x20-\x7e]*?:([\x20-\x7e]+)$/.exec(Buffer.from(token, 'base64').toString('latin1'));
  const urlPassword = /^[a-z][\w+.-]*:\/\/[^/:@]*:([^/]+)@/i.exec(token)?.[1] ?? '';
  const lines = token.includes('\n') ? token.split('\n').map((line) => line.trim()) : [];
  return [
    credential,
    token,
    ...(login ?? []),
    urlPassword,
    new URLSearchParams(`p=${urlPassword}`).get('p') ?? '',
    ...lines.filter((line) => !line.startsWith('-----')),
  ];
}

function spellingsOf(text: string): string[] {
  const bytes = Buffer.from(text);
  const json = jsonEscaped(text);
  const percent = encodeURIComponent(bytes.toString());
  const base64 = [0, 1, 2].map((offset) => base64Within(bytes, offset));
  return [
    text,
    json,
    jsonEscaped(json),
    json.replaceAll('/', '\\/'),
    json.replace(/[^\x20-\x7e]/g, unicodeEscape),
    json.replace(/[<>&]/g, unicodeEscape),
    percent,
    percent.replace(/%[0-9A-F]{2}/g, (escape) => escape.toLowerCase()),
    encodeURI(bytes.toString()),
    new URLSearchParams({ p: text }).toString().slice(2),
    text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;'),
    bytes.toString('hex'),
    bytes.toString('base64'),
    ...base64,
    ...base64.map((spelling) => spelling.replaceAll('+', '-').replaceAll('/', '_')),
  ];
}

function jsonEscaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** The base64 characters that `bytes` alone decide, when they start `offset` bytes into a group of three. */
function base64Within(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString('base64');
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}
