import type { ServerEntry } from '../contracts/config';
import { CONFIG_VERSION } from '../contracts/configSchema';
import { canonicalJson, isRecord } from '../contracts/json';
import { LIMITS } from '../contracts/limits';
import { failure } from '../contracts/problem';
import { INCLUDE_KEY, includeNodes, parseDocument, sectionsOf, serverProperties, SERVERS_KEY } from './document';
import { idProblem, normalizeEntry } from './entry';
import { below, JsonEditor, type Locate } from './jsonEditor';
import { propertyOf, valueOfNode } from './jsonTree';
import { FIELDS, overridingFields, respell, type Field, type Respelling } from './spelling';
import type { ConfigChange, Fields, FileChange } from './types';

const theRoot: Locate = (root) => root;

/** The file's text after the changes. Throws when one of them is refused. */
export function applyChanges(text: string, changes: readonly FileChange[]): string {
  const editor = new JsonEditor(text);
  const original = editor.text;
  // Additions are written together, since each write parses the text again.
  const additions = new Map<string, ServerEntry>();
  for (const change of changes) {
    if (change.kind === 'add') {
      checkNewId(editor, change.id, additions);
      additions.set(change.id, checked(change.id, change.entry));
    } else {
      addServers(editor, additions);
      if (change.kind === 'include') changeInclude(editor, change.change);
      else if (change.kind === 'override') changeOverride(editor, change);
      else changeServer(editor, change);
    }
  }
  addServers(editor, additions);
  if (editor.text === original) return text;
  setVersion(editor);
  return editor.text;
}

export function setVersion(editor: JsonEditor): void {
  if (propertyOf(editor.root, 'version')) editor.patch(below(theRoot, ['version']), CONFIG_VERSION);
  else editor.insert(theRoot, [['version', CONFIG_VERSION]], 0);
}

export function locateServer(id: string): Locate {
  return (root) => serverProperties(root).findLast(({ key }) => key === id)?.value;
}

/** Writes one key of a server as Patchbay spells it. */
export function convertSpelling(editor: JsonEditor, id: string, key: string): void {
  const { fields, respellings } = respell(rawOf(editor, id));
  const chosen = respellings.filter((respelling) => respelling.key === key);
  rewrite(
    editor,
    id,
    fields,
    chosen.flatMap((respelling) => respelling.fields),
    chosen,
  );
}

function changeServer(editor: JsonEditor, change: Exclude<ConfigChange, { kind: 'add' }>): void {
  const { id } = change;
  if (change.kind === 'remove') {
    sectionsOf(editor.root).forEach((_section, at) => editor.removeKey((root) => sectionsOf(root)[at]?.value, id));
    return;
  }
  const saved = parseDocument(editor.text).servers.get(id);
  if (!saved) throw failure('config', `"${id}" is no longer in mcp.json. Add it again.`);
  if (change.kind === 'update') {
    writeEntry(editor, id, checked(id, change.change(checked(id, saved.raw))));
    return;
  }
  if (saved.revision !== change.revision) {
    throw changedMeanwhile(id);
  }
  writeEntry(editor, id, checked(id, change.entry));
  renameServer(editor, id, change.newId);
}

function renameServer(editor: JsonEditor, id: string, newId = id): void {
  if (newId === id) return;
  checkNewId(editor, newId);
  editor.rename((root) => locateServer(id)(root)?.parent?.parent, id, newId);
}

function changeOverride(editor: JsonEditor, { id, change, newId }: Extract<FileChange, { kind: 'override' }>): void {
  const raw = rawOf(editor, id);
  const before = overridingFields(raw);
  const after = change(before);
  if (!locateServer(id)(editor.root)) {
    return addServers(editor, new Map(Object.keys(after).length > 0 ? [[newId ?? id, after]] : []));
  }
  const changed = changedFields(before, after);
  const { respellings, problems } = respell(raw);
  const unreadable = problems.map(({ path }): Respelling => ({ key: String(path[0]), fields: [] }));
  rewrite(editor, id, after, changed, [...foreignTo(changed, respellings), ...unreadable]);
  if (Object.keys(rawOf(editor, id)).length === 0) changeServer(editor, { kind: 'remove', id });
  else renameServer(editor, id, newId);
}

function changedFields(before: Fields, after: Fields): Field[] {
  return FIELDS.filter((field) => canonicalJson(before[field]) !== canonicalJson(after[field]));
}

function changeInclude(editor: JsonEditor, change: (include: readonly unknown[]) => readonly unknown[]): void {
  const before = includeNodes(editor.root).map(valueOfNode);
  const after = change(before);
  if (canonicalJson(after) === canonicalJson(before)) return;
  if (after.length === 0) editor.removeKey(theRoot, INCLUDE_KEY);
  else if (propertyOf(editor.root, INCLUDE_KEY)) editor.patch(below(theRoot, [INCLUDE_KEY]), after);
  else editor.insert(theRoot, [[INCLUDE_KEY, after]], propertyOf(editor.root, 'version') ? 1 : 0);
}

export function checked(id: string, raw: unknown): ServerEntry {
  const { entry, problems } = normalizeEntry(raw);
  if (entry) return entry;
  const reasons = problems.slice(0, 3).map(({ message }) => message);
  throw failure('config', `"${id}" is not a valid server. ${reasons.join(' ')}`, { action: 'edit-config' });
}

export function changedMeanwhile(id: string): Error {
  return failure('config', `"${id}" was changed in its file in the meantime. Open it again, and redo your change.`);
}

function checkNewId(editor: JsonEditor, id: string, pending: ReadonlyMap<string, unknown> = new Map()): void {
  const problem = idProblem(id);
  if (problem) throw failure('config', problem);
  if (pending.has(id) || locateServer(id)(editor.root)) {
    throw failure('config', `A server named "${id}" exists already. Choose another name.`);
  }
}

function addServers(editor: JsonEditor, additions: Map<string, Fields>): void {
  if (additions.size === 0) return;
  if (serverProperties(editor.root).length + additions.size > LIMITS.configServers) {
    throw failure('config', `mcp.json can hold at most ${LIMITS.configServers} servers. Remove some first.`);
  }
  if (sectionsOf(editor.root).length === 0) editor.insert(theRoot, [[SERVERS_KEY, {}]]);
  editor.insert((root) => (propertyOf(root, SERVERS_KEY) ?? sectionsOf(root)[0])?.value, [...additions]);
  additions.clear();
}

/** Writes the fields that differ. Another client's key is converted only when it has a say in one of them. */
function writeEntry(editor: JsonEditor, id: string, entry: ServerEntry): void {
  const raw = rawOf(editor, id);
  const { fields, respellings, problems } = respell(raw);
  const before = normalizeEntry(raw).entry ?? fields;
  const changed = changedFields(before, entry);
  const foreign = foreignTo(changed, respellings);
  const unreadable = problems.map(({ path }): Respelling => ({ key: String(path[0]), fields: FIELDS }));
  const merged = Object.fromEntries(
    FIELDS.map((field) => [
      field,
      changed.includes(field) ? merge(raw[field], before[field], entry[field]) : entry[field],
    ]),
  );
  rewrite(editor, id, merged, changed, [...foreign, ...unreadable]);
  if (canonicalJson(normalizeEntry(rawOf(editor, id)).entry) === canonicalJson(entry)) return;
  // The keys that were left still mean something else, as a "type" does once a command has become a URL.
  rewrite(editor, id, entry, FIELDS, respell(rawOf(editor, id)).respellings);
}

function foreignTo(changed: readonly Field[], respellings: readonly Respelling[]): Respelling[] {
  return respellings.filter(
    ({ key, fields: fed }) => (fed.length > 1 || fed[0] !== key) && fed.some((field) => changed.includes(field)),
  );
}

/** Sets `fields` from `values`, and puts the fields that the `foreign` keys stood for in their place. */
function rewrite(
  editor: JsonEditor,
  id: string,
  values: Fields,
  fields: readonly Field[],
  foreign: readonly Respelling[],
): void {
  const locate = locateServer(id);
  for (const { key, fields: fed } of foreign) {
    // Renaming keeps the key's place, and the comments inside its value.
    const [main] = fed;
    if (main && values[main] !== undefined && !(main in rawOf(editor, id))) editor.rename(locate, key, main);
  }
  const written = [...fields, ...foreign.flatMap((respelling) => respelling.fields)];
  editor.patch(locate, {
    ...rawOf(editor, id),
    ...Object.fromEntries(foreign.map(({ key }) => [key, undefined])),
    ...Object.fromEntries(written.map((field) => [field, values[field]])),
  });
}

/** `after`, with whatever did not change left as it was written: unknown keys, and numbers for text. */
function merge(written: unknown, before: unknown, after: unknown): unknown {
  if (written !== undefined && canonicalJson(before) === canonicalJson(after)) return written;
  if (!isRecord(written) || !isRecord(before) || !isRecord(after)) return after;
  const keys = new Set([...Object.keys(written), ...Object.keys(after)]);
  return Object.fromEntries([...keys].map((key) => [key, merge(written[key], before[key], after[key])]));
}

function rawOf(editor: JsonEditor, id: string): Record<string, unknown> {
  const node = locateServer(id)(editor.root);
  const raw = node && valueOfNode(node);
  return isRecord(raw) ? raw : {};
}
