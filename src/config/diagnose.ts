import type { Node } from 'jsonc-parser';
import { yieldIfDue } from '../contracts/async';
import { messageOf } from '../contracts/problem';
import { diagnoseEntry, unknownKey, type Surroundings } from './diagnoseEntry';
import {
  INCLUDE_KEY,
  includeNodes,
  isSectionKey,
  misplacedIn,
  parseDocument,
  sectionsOf,
  serverProperties,
  SERVERS_KEY,
  type ConfigDocument,
} from './document';
import { convertSpelling, setVersion } from './edit';
import { duplicateKeys, duplicatesAmong, type Finding, type Span, type TextFix } from './findings';
import { JsonEditor } from './jsonEditor';
import { parseJsonTree, propertiesOf, TextError } from './jsonTree';
import { describeMisplaced } from './misplaced';

const TOP_LEVEL_KEYS = ['version', INCLUDE_KEY, SERVERS_KEY];

/** Everything that is wrong with, or worth knowing about, the text of an `mcp.json` or `mcp.local.json`. */
export async function diagnose(text: string, surroundings: Surroundings): Promise<Finding[]> {
  let document: ConfigDocument;
  try {
    document = parseDocument(text);
  } catch (error) {
    const offset = error instanceof TextError ? error.offset : 0;
    const length = /^(?:"[^"\n]*"|\w+|.?)/.exec(text.slice(offset, offset + 200))?.[0].length ?? 0;
    return [{ code: 'unreadable', severity: 'error', span: { offset, length }, message: messageOf(error) }];
  }
  const { root, servers } = document;
  if (!root) return [];
  const properties = serverProperties(root);
  const duplicates = [...duplicateKeys(root, isSectionKey), ...duplicatesAmong(properties)];
  const findings = [
    ...new Map(duplicates.map((finding) => [finding.span.offset, finding])).values(),
    ...topLevel(root),
    ...includeNodes(root).flatMap((item) => included(item, surroundings)),
  ];
  for (const property of new Map(properties.map((each) => [each.key, each])).values()) {
    const server = servers.get(property.key);
    if (server) findings.push(...(await diagnoseEntry(text, property, server, surroundings)));
    await yieldIfDue();
  }
  const misplaced = new Map(misplacedIn(root).map((entry) => [entry.keyNode.offset, entry]));
  return findings
    .map((finding) => {
      const entry = finding.code === 'unknown-key' && misplaced.get(finding.span.offset);
      return entry ? { ...finding, message: describeMisplaced([entry]), fix: undefined } : finding;
    })
    .sort((a, b) => a.span.offset - b.span.offset);
}

function included(item: Node, { layers }: Surroundings): Finding[] {
  const finding = (severity: Finding['severity'], message: string): Finding => ({
    code: 'include',
    severity,
    span: item,
    message,
  });
  if (item.type !== 'string') return [finding('error', '"include" takes a list of paths, such as [".mcp.json"].')];
  const file = layers?.included(String(item.value));
  if (!file) return [];
  if (file.error)
    return [finding(file.awaitsConsent ? 'info' : 'error', `${file.name} is not read. ${file.error.message}`)];
  if (file.serverCount === 0) return [finding('warning', `${file.name} has no server.`)];
  return file.invalid.map((message) => finding('warning', message));
}

function topLevel(root: Node): Finding[] {
  const sections = sectionsOf(root);
  return propertiesOf(root).flatMap(({ key, keyNode }): Finding | Finding[] => {
    if (!isSectionKey(key)) return TOP_LEVEL_KEYS.includes(key) ? [] : unknownKey(key, keyNode, TOP_LEVEL_KEYS);
    const finding = { code: 'spelling', severity: 'info', span: keyNode } as const;
    if (sections.length > 1)
      return { ...finding, message: `The servers are in more than one place. Keep them in one "${SERVERS_KEY}".` };
    if (key === SERVERS_KEY) return [];
    const fix: TextFix = { kind: 'replace', text: `"${SERVERS_KEY}"` };
    return { ...finding, message: `"${key}" is understood. Patchbay's spelling is "${SERVERS_KEY}".`, fix };
  });
}

/** The smallest replacement that carries out a fix, so that the cursor and the folds elsewhere stay. */
export function editFor(text: string, span: Span, fix: TextFix): Span & { readonly content: string } {
  if (fix.kind === 'replace') return { offset: span.offset, length: span.length, content: fix.text };
  const editor = new JsonEditor(text);
  if (fix.kind === 'convert') convertSpelling(editor, fix.id, fix.key);
  else setVersion(editor);
  return difference(text, editor.text);
}

export function difference(before: string, after: string): Span & { readonly content: string } {
  const shorter = Math.min(before.length, after.length);
  let offset = 0;
  while (offset < shorter && before[offset] === after[offset]) offset++;
  let tail = 0;
  while (offset + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  // An editor has no position inside a CRLF or a surrogate pair.
  if (/[\r\uD800-\uDBFF]/.test(before[offset - 1] ?? '')) offset--;
  if (tail > 0 && /[\n\uDC00-\uDFFF]/.test(before.at(-tail) ?? '')) tail--;
  return { offset, length: before.length - tail - offset, content: after.slice(offset, after.length - tail) };
}

/** Where each server's name is. Empty while the text is not JSON. */
export function serverSpans(text: string): Map<string, Span> {
  try {
    const properties = serverProperties(parseJsonTree(text));
    return new Map(properties.map(({ key, keyNode }) => [key, keyNode]));
  } catch {
    return new Map();
  }
}
