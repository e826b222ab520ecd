// The text of calls.json: { "version": 1, "servers": { ID: { NAME: { "tool", "arguments" } } } }.
import type { Node } from 'jsonc-parser';
import { below, JsonEditor, type Locate } from '../../config/jsonEditor';
import { endOf, nodeAt, parseJsonTree, propertiesOf, TextError } from '../../config/jsonTree';
import { parseExact } from '../../contracts/exactJson';
import { canonicalJson, isRecord } from '../../contracts/json';
import { failure } from '../../contracts/problem';
import type { Arguments } from './types';

const VERSION = 1;
const ROOT: Locate = (root) => root;
const SERVERS = below(ROOT, ['servers']);

export interface WrittenCall {
  readonly name: string;
  readonly toolName: string;
  readonly args: Arguments;
  /** Why its entry is no call. */
  readonly fault?: string;
}

/** Changes leave all other bytes alone. A failure's message is a sentence about "it", the file. */
export class CallsDocument {
  private readonly editor: JsonEditor;

  constructor(text: string) {
    const root = treeOf(text);
    this.editor = new JsonEditor(text);
    if (!root || (root.type === 'object' && propertiesOf(root).length === 0)) {
      this.editor.insert(ROOT, [['version', VERSION]]);
    }
    const version: unknown = nodeAt(this.editor.root, ['version'])?.value;
    if (typeof version === 'number' && version > VERSION) {
      throw failure('config', 'It was written by a newer Patchbay. Update the extension.');
    }
    if (version !== VERSION) throw failure('config', `It must be an object with "version": ${VERSION}.`);
    this.objectAt(SERVERS, '"servers" must be an object, with a member for each server.');
  }

  get text(): string {
    return this.editor.text;
  }

  callsOf(id: string): WrittenCall[] {
    const calls = this.objectAt(callsAt(id), "A server's calls must be an object, with a member for each name.");
    const entries = new Map(propertiesOf(calls).map(({ key, value }) => [key, exactValueOf(value, this.text)]));
    return [...entries].map(([name, entry]) => {
      const { tool, arguments: args, ...others } = isRecord(entry) ? entry : {};
      if (typeof tool !== 'string' || tool === '') {
        return { name, toolName: '', args: {}, fault: 'Its entry needs "tool", the name of the tool to call.' };
      }
      if (isRecord(args)) return { name, toolName: tool, args };
      const bare = { name, toolName: tool, args: {} };
      if (args !== undefined) return { ...bare, fault: 'Its "arguments" must be an object.' };
      // Sent without its "args" or "params", it could do something else than its author meant.
      const isMisnamed = Object.values(others).some(isRecord);
      return isMisnamed ? { ...bare, fault: 'It has no "arguments". Rename the member that holds them.' } : bare;
    });
  }

  put(id: string, { name, toolName, args }: WrittenCall): void {
    const { editor } = this;
    const old = this.callsOf(id).find((call) => call.name === name);
    if (old?.fault) editor.removeKey(callsAt(id), name);
    if (!SERVERS(editor.root)) editor.insert(ROOT, [['servers', {}]]);
    if (!callsAt(id)(editor.root)) editor.insert(SERVERS, [[id, {}]]);
    if (!old || old.fault) return editor.insert(callsAt(id), [[name, { tool: toolName, arguments: args }]]);
    const call = below(callsAt(id), [name]);
    editor.patch(below(call, ['tool']), toolName);
    if (canonicalJson(old.args) === canonicalJson(args)) return;
    if (!nodeAt(call(editor.root), ['arguments'])) return editor.insert(call, [['arguments', args]]);
    // The editor compares numbers as doubles, so it could miss a change. It then gets nothing to compare with.
    editor.patch(below(call, ['arguments']), args);
    if (canonicalJson(exactValueOf(nodeAt(call(editor.root), ['arguments']), this.text)) === canonicalJson(args))
      return;
    editor.patch(below(call, ['arguments']), null);
    editor.patch(below(call, ['arguments']), args);
  }

  rename(id: string, name: string, newName: string): void {
    this.editor.rename(callsAt(id), name, newName);
  }

  delete(id: string, name: string): void {
    this.editor.removeKey(callsAt(id), name);
    if (this.callsOf(id).length === 0) this.editor.removeKey(SERVERS, id);
  }

  /** Calls that an earlier server of the new name has left stay, and so does one whose name they have taken. */
  renameServer(id: string, newId: string): void {
    if (!callsAt(newId)(this.editor.root)) return this.editor.rename(SERVERS, id, newId);
    const taken = new Set(this.callsOf(newId).map(({ name }) => name));
    for (const call of this.callsOf(id).filter(({ name, fault }) => !fault && !taken.has(name))) {
      this.put(newId, call);
      this.delete(id, call.name);
    }
  }

  private objectAt(locate: Locate, fault: string): Node | undefined {
    const node = locate(this.editor.root);
    if (node && node.type !== 'object') throw failure('config', fault);
    return node;
  }
}

function callsAt(id: string): Locate {
  return below(SERVERS, [id]);
}

function treeOf(text: string): Node | undefined {
  try {
    return parseJsonTree(text);
  } catch (error) {
    throw error instanceof TextError ? failure('config', `Line ${error.line}: ${error.message}`) : error;
  }
}

function exactValueOf(node: Node | undefined, text: string): unknown {
  if (node?.type === 'number') return parseExact(text.slice(node.offset, endOf(node)));
  if (node?.type === 'array') return node.children?.map((child) => exactValueOf(child, text));
  if (node?.type !== 'object') return node?.value;
  return Object.fromEntries(propertiesOf(node).map(({ key, value }) => [key, exactValueOf(value, text)]));
}
