import { parse as parseToml, TomlError } from 'smol-toml';
import { parseDocument as parseYaml } from 'yaml';
import { LIMITS } from '../../contracts/limits';
import { failure } from '../../contracts/problem';
import { parseJsonTree, TextError, valueOfNode } from '../jsonTree';

/** The YAML parser takes about a second for each megabyte, and the editor waits meanwhile. */
const LONGEST_YAML = 256 * 1024;
const FENCED_BLOCK = /^[ \t>]*(`{3,}|~{3,})[^\n`]*\n([^]*?)(?:^[ \t>]*\1|(?![^]))/gm;

export type Syntax = 'json' | 'toml' | 'yaml' | 'lines';

/** The contents of a README's code blocks, or else the text itself. Blank lines keep each one's line numbers. */
export function blocksOf(text: string): string[] {
  const clean = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const fenced = /^\s*[{[]\s*["{]/.test(clean) ? [] : [...clean.matchAll(FENCED_BLOCK)].slice(0, LIMITS.configServers);
  if (fenced.length === 0) return [clean.trim().startsWith('`') ? clean.replace(/^\s*`+(?:json)?|`+\s*$/g, '') : clean];
  return fenced.map(({ 2: body = '', index }) => `${clean.slice(0, index).replace(/[^\n]+/g, '')}\n${body}`);
}

export function syntaxOf(text: string): Syntax {
  const first = /^[^\S\n]*(?!#|\/\/|---)(\S.*)/m.exec(text)?.[1] ?? '';
  if (/^\[\[?\s*[\w"'][^\],]*\]\]?\s*(?:#.*)?$|^[\w."-]+ += |^[\w.]+=\s*["[{].*["\]}]\s*$/.test(first)) return 'toml';
  if (/^(?:[{[,]|\/\*|\.\.\.|["“][^"”]*["”]\s*:)/.test(first)) return 'json';
  if (/^[^\S\n]*\[mcp_servers\b/m.test(text)) return 'toml';
  // A sentence or a heading before the snippet.
  if (/^[^\S\n]*\{\s*"/m.test(text) && !/^\S+ mcp add|--add-mcp|^\s*mcpServers:/m.test(text)) return 'json';
  return /^(?:- +)?[\w.-]+:(?:\s|$)/.test(first) ? 'yaml' : 'lines';
}

/** The documents in a text. A failure names the place, and quotes nothing: the text may hold credentials. */
export function parseDocuments(text: string, syntax: Exclude<Syntax, 'lines'>): unknown[] {
  const documents = syntax === 'json' ? readJson(text) : [syntax === 'toml' ? readToml(text) : readYaml(text)];
  if (documents.some((document) => isDeeperThan(LIMITS.configNesting, document))) {
    throw failure('config', `It is nested deeper than the limit of ${LIMITS.configNesting} levels.`);
  }
  return documents;
}

function readJson(text: string): unknown[] {
  try {
    return [jsonValue(text)];
  } catch {
    const cleaned = withoutPasteDebris(text);
    const isFragment = tokensOf(cleaned).next().value?.[0].startsWith('"');
    if (isFragment) return [readFragment(cleaned)];
    try {
      return topLevelValues(cleaned).map(jsonValue);
    } catch (error) {
      return [readLooseJson(cleaned, error)];
    }
  }
}

function jsonValue(text: string): unknown {
  const root = parseJsonTree(text);
  return root && valueOfNode(root);
}

/** Blanks out what pages and word processors add, character for character, so that errors keep their places. */
function withoutPasteDebris(text: string): string {
  const blank = (match: string): string => match.replace(/[^\n]/g, ' ');
  const straight = /"\s*:/.test(text) ? text : text.replace(/[“”„]/g, '"');
  const cleaned = straight.replace(
    /"(?:[^"\\\n]|\\.)*"|\/\/.*|(#.*|(?:\.{3}|…)[ \t]*,?|[\u00a0\u2000-\u200b\u202f\u3000\ufeff])/g,
    (match, debris: string | undefined) => (debris === undefined ? match : blank(match)),
  );
  const start = /^[^\S\n]*(?:,\s*)?(?=[{["]|\/\*)/m.exec(cleaned);
  const lead = start ? start.index + start[0].length : 0;
  return blank(cleaned.slice(0, lead)) + cleaned.slice(lead);
}

function* tokensOf(text: string): Generator<RegExpExecArray, undefined> {
  for (const token of text.matchAll(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"|\/\/.*|\/\*[^]*?(?:\*\/|$)|\S/g)) {
    if (!/^\/[/*]/.test(token[0])) yield token;
  }
}

/** Properties without their braces, perhaps with the closing braces of the file that they were cut from. */
function readFragment(text: string): unknown {
  const wrapped = `{${text}\n}`;
  try {
    return jsonValue(topLevelValues(wrapped, 1)[0] ?? wrapped);
  } catch (error) {
    throw error instanceof TextError ? new TextError(error.message, text, error.offset - 1) : error;
  }
}

/** Each `{…}` or `[…]` by itself, in its place. A sentence may follow the last one, but no more JSON. */
function topLevelValues(text: string, limit: number = LIMITS.configServers): string[] {
  const values: string[] = [];
  let start = 0;
  let depth = 0;
  for (const { 0: token, index } of tokensOf(text)) {
    if (depth === 0 && /^[,}\]]$/.test(token)) continue;
    const opens = token === '{' || token === '[';
    if (depth === 0 && (!opens || values.length === limit)) {
      if (/"\s*:/.test(text.slice(index))) return [text];
      break;
    }
    if (opens && depth++ === 0) start = index;
    if ((token === '}' || token === ']') && --depth === 0) values.push(inPlace(text, start, index + 1));
  }
  return depth > 0 || values.length === 0 ? [text] : values;
}

function inPlace(text: string, start: number, end: number): string {
  const lineStart = text.lastIndexOf('\n', start) + 1;
  return text.slice(0, lineStart).replace(/[^\n]+/g, '') + ' '.repeat(start - lineStart) + text.slice(start, end);
}

/** A JavaScript object, with bare keys or single quotes, is YAML. Broken JSON often is too, and would be misread. */
function readLooseJson(text: string, jsonError: unknown): unknown {
  if (/"\s*:/.test(text)) throw jsonError;
  try {
    return readYaml(text);
  } catch {
    throw jsonError;
  }
}

function readToml(text: string): unknown {
  try {
    return parseToml(text, { maxDepth: LIMITS.configNesting });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split('\n', 1)[0]?.replace(/^Invalid TOML document: /, '');
    throw failure('config', `Line ${error.line}, column ${error.column}: This is not valid TOML (${reason}).`);
  }
}

function readYaml(text: string): unknown {
  if (text.length > LONGEST_YAML) {
    throw failure('config', `It is more than ${LONGEST_YAML / 1024} KiB of YAML. Paste only the servers.`);
  }
  // Unquoted, Continue's `${{ secrets.X }}` is text to people and a nested map to the parser inside `[…]`.
  const source = text.replace(/\$\{\{\s*([\w./-]+)\s*\}\}/g, (_match, name: string) => `$‹${name}›`);
  // Every scalar stays text, or a version 1.10 would become 1.1, and an id 007 would become 7.
  const document = parseYaml(source, {
    schema: 'failsafe',
    merge: true,
    customTags: ['bool', 'null'],
    logLevel: 'silent',
  });
  const [error] = document.errors;
  if (error) {
    const { line = 1, col = 1 } = error.linePos?.[0] ?? {};
    const reason = error.code.toLowerCase().replaceAll('_', ' ');
    throw failure('config', `Line ${line}, column ${col}: This is not valid YAML (${reason}).`);
  }
  return document.toJS({
    reviver: (_key, value) => (typeof value === 'string' ? value.replace(/\$‹([\w./-]+)›/g, '$${{ $1 }}') : value),
  });
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}
