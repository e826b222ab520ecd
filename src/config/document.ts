import { createHash } from 'node:crypto';
import type { Node } from 'jsonc-parser';
import type { FieldProblem, ServerEntry } from '../contracts/config';
import { CONFIG_VERSION } from '../contracts/configSchema';
import { canonicalJson } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import type { FileError } from '../contracts/status';
import { messageOf } from '../contracts/problem';
import { atOnce, type Steps } from '../contracts/steps';
import { idProblem, likelyKey, normalizeEntry } from './entry';
import { parseJsonTree, propertiesOf, propertyOf, TextError, valueOfNode, type Property } from './jsonTree';
import { describeMisplaced, findMisplaced, type Misplaced } from './misplaced';
import { foldKey } from './spelling';
import type { ConfigContent, ConfigEntry } from './types';

export const SERVERS_KEY = 'mcpServers';
export const INCLUDE_KEY = 'include';
const SECTION_KEYS = new Set(['mcpservers', 'servers', 'contextservers']);

export interface ConfigDocument extends ConfigContent {
  readonly root?: Node;
}

export function isSectionKey(key: string): boolean {
  return SECTION_KEYS.has(foldKey(key));
}

/** `mcpServers`, and whatever other clients call it. A pasted snippet can leave a file with more than one. */
export function sectionsOf(root: Node | undefined): Property[] {
  return propertiesOf(root).filter(({ key }) => isSectionKey(key));
}

export function serverProperties(root: Node | undefined): Property[] {
  return sectionsOf(root).flatMap(({ value }) => propertiesOf(value));
}

/** Throws a `TextError` when the file as a whole cannot be used. A bad entry is only a problem of that entry. */
export function parseDocument(text: string): ConfigDocument {
  return atOnce(parsingDocument(text));
}

export function* parsingDocument(text: string): Steps<ConfigDocument> {
  const root = parseJsonTree(text);
  if (!root) return { servers: new Map(), include: [] };
  const refuse = (message: string, { offset }: Node): never => {
    throw new TextError(message, text, offset);
  };
  if (root.type !== 'object') refuse(`The file must hold an object, such as { "${SERVERS_KEY}": {} }.`, root);
  const version = versionOf(root, refuse);
  checkSections(root, refuse);
  const properties = serverProperties(root);
  const excess = properties[LIMITS.configServers];
  if (excess) refuse(`It has more than the limit of ${LIMITS.configServers} servers. Remove some.`, excess.node);
  const servers = new Map<string, ConfigEntry>();
  for (const { key, value } of properties) {
    yield;
    servers.set(key, configEntryOf(key, valueOfNode(value), version));
  }
  const strays = misplacedIn(root);
  const misplaced = strays[0] && fileErrorOf(new TextError(describeMisplaced(strays), text, strays[0].keyNode.offset));
  return { root, servers, include: includeNodes(root).map(valueOfNode), misplaced };
}

export function misplacedIn(root: Node): Misplaced[] {
  const others = propertiesOf(root).filter(({ key }) => !isSectionKey(key) && key !== INCLUDE_KEY);
  return findMisplaced(others, serverProperties(root));
}

/** One file needs no list around it. */
export function includeNodes(root: Node | undefined): Node[] {
  const node = propertyOf(root, INCLUDE_KEY)?.value;
  if (!node || node.type === 'null') return [];
  return node.type === 'array' ? (node.children ?? []) : [node];
}

/** The place is in the message too, so that it can be shown by itself. */
export function fileErrorOf(error: unknown): FileError {
  if (!(error instanceof TextError)) return { message: messageOf(error) };
  const { line, column } = error;
  return { message: `Line ${line}, column ${column}: ${error.message}`, line, column };
}

type Refuse = (message: string, node: Node) => never;

function versionOf(root: Node, refuse: Refuse): number {
  const node = propertyOf(root, 'version')?.value;
  if (!node) return 1;
  const version: unknown = node.value;
  if (typeof version !== 'number' || !Number.isInteger(version) || version < 1) {
    return refuse(`"version" must be the number ${CONFIG_VERSION}, without quotes.`, node);
  }
  if (version > CONFIG_VERSION) {
    refuse(`It has version ${version}, and this Patchbay reads up to ${CONFIG_VERSION}. Update the extension.`, node);
  }
  return version;
}

function checkSections(root: Node, refuse: Refuse): void {
  const sections = sectionsOf(root);
  for (const { key, value } of sections) {
    if (value.type !== 'object') refuse(`"${key}" must be an object that holds each server under its name.`, value);
  }
  if (sections.length > 0) return;
  for (const { key, keyNode, value } of propertiesOf(root)) {
    if (likelyKey(key, [SERVERS_KEY]) || key === 'mcp') refuse(`Write "${SERVERS_KEY}" in place of "${key}".`, keyNode);
    if ([root, value].some((node) => propertyOf(node, 'command') ?? propertyOf(node, 'url'))) {
      refuse(`Servers belong inside "${SERVERS_KEY}": { "name": { … } }. Move them there.`, keyNode);
    }
  }
}

export function configEntryOf(id: string, raw: unknown, version = CONFIG_VERSION): ConfigEntry {
  const { entry, problems } = normalizeEntry(raw);
  const badId = idProblem(id);
  if (badId) problems.unshift({ path: [], message: badId });
  if (entry) problems.push(...versionProblems(entry, version));
  // The file's version decides on some problems.
  const revision = revisionOf([raw, problems.length]);
  return problems.length > 0 ? { id, problems, raw, revision } : { id, entry, problems, raw, revision };
}

/** An entry that cannot be used, for a reason that its fields do not show. */
export function invalidEntry(id: string, problems: readonly FieldProblem[]): ConfigEntry {
  return { id, problems, raw: undefined, revision: revisionOf(problems) };
}

function revisionOf(content: unknown): string {
  return createHash('sha256').update(canonicalJson(content)).digest('hex').slice(0, 16);
}

function versionProblems({ protocol, url }: ServerEntry, version: number): FieldProblem[] {
  if (protocol === undefined || version >= (url === undefined ? 3 : 2)) return [];
  const rule = version === 2 ? 'allows "protocol" only on remote servers' : 'has no "protocol"';
  const message = `Version ${version} of this file ${rule}. Set "version": ${CONFIG_VERSION} at the top of the file.`;
  return [{ path: ['protocol'], message, code: 'needs-newer-version' }];
}
