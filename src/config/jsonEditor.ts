import type { Edit, Node } from 'jsonc-parser';
import type { FieldPath } from '../contracts/config';
import { stringifyExact } from '../contracts/exactJson';
import { canonicalJson, isRecord } from '../contracts/json';
import { endOf, nodeAt, parseJsonTree, propertiesOf, propertyOf, valueOfNode } from './jsonTree';

/** Finds a node in the current text. Every edit moves the nodes, so they are looked up afresh. */
export type Locate = (root: Node | undefined) => Node | undefined;
type Item = readonly [key: string | undefined, value: unknown];

const COMMENT = /\/\/[^\r\n]*|\/\*[^]*?\*\//g;
const LONGEST_INLINE_LIST = 100;

/**
 * Edits JSON with comments, in the text's own indentation and line ends, and leaves every other byte alone.
 * jsonc-parser's `modify` does not: it reformats the lines around an edit and drops the comments between items.
 */
export class JsonEditor {
  private tree: Node | undefined;
  private readonly eol: string;
  private readonly indent: string;

  constructor(private current: string) {
    this.eol = /\r\n?|\n/.exec(current)?.[0] ?? '\n';
    this.indent = /^[ \t]+(?=")/m.exec(current)?.[0] ?? '  ';
    if (!this.root) {
      const gap = /[^\r\n]$/.test(current) ? this.eol : '';
      this.apply({ offset: current.length, length: 0, content: `${gap}{}${this.eol}` });
    }
  }

  get text(): string {
    return this.current;
  }

  get root(): Node | undefined {
    return (this.tree ??= parseJsonTree(this.current));
  }

  /** Makes a node equal to `value`, by changing only the parts that differ. */
  patch(locate: Locate, value: unknown): void {
    const node = locate(this.root);
    if (!node) return;
    const before = valueOfNode(node);
    if (canonicalJson(before) === canonicalJson(value)) return;
    if (isRecord(before) && isRecord(value)) this.patchObject(locate, before, value);
    else if (Array.isArray(before) && Array.isArray(value) && before.length > 0) this.patchList(locate, before, value);
    else
      this.apply({
        ...node,
        content: this.render(value, this.isInline(node.parent) ? undefined : this.indentAt(node)),
      });
  }

  rename(locate: Locate, key: string, newKey: string): void {
    const property = propertyOf(locate(this.root), key);
    if (property) this.apply({ ...property.keyNode, content: JSON.stringify(newKey) });
  }

  /** Removes every property of that name, or an earlier one would take the place of the last. */
  removeKey(locate: Locate, key: string): void {
    const object = locate(this.root);
    const doomed = propertiesOf(object).filter((property) => property.key === key);
    for (let left = doomed.length; left > 0; left--) this.remove(propertyOf(locate(this.root), key)?.node);
  }

  /** Adds properties to an object, or values to a list, at the end unless `index` says where. */
  insert(locate: Locate, items: readonly Item[], index?: number): void {
    const container = locate(this.root);
    if (!container || items.length === 0) return;
    const children = container.children ?? [];
    const previous = children[(index ?? children.length) - 1];
    const next = children[index ?? children.length];
    const comma = previous && this.commaAfter(previous);
    const gapStart = comma === undefined ? (previous ? endOf(previous) : container.offset + 1) : comma + 1;
    const gap = this.current.slice(gapStart, next?.offset ?? endOf(container) - 1);

    const sibling = previous ?? next;
    const outer = this.indentAt(container);
    const ownLine = sibling && this.startsLine(sibling) ? this.indentAt(sibling) : outer + this.indent;
    const indent = this.isInline(container) ? undefined : ownLine;
    const lead = indent === undefined ? ' ' : this.eol + indent;
    const body = items.map((item) => lead + this.renderItem(item, indent)).join(',');
    const closing = !sibling && indent !== undefined && !/[\r\n]/.test(gap) ? this.eol + outer : '';
    const content = body + (next || comma !== undefined ? ',' : '') + closing;

    // A comment stays with the item on its line; comments after the last item stay above the new one.
    const kept = next ? (/^[ \t]*\/\/[^\r\n]*/.exec(gap)?.[0] ?? '') : gap.replace(COMMENT, fill).trimEnd();
    const offset = gapStart + kept.length;
    if (!previous || comma !== undefined) this.apply({ offset, length: 0, content });
    else this.apply({ offset: gapStart, length: kept.length, content: `,${gap.slice(0, kept.length)}${content}` });
  }

  private patchObject(locate: Locate, before: Record<string, unknown>, after: Record<string, unknown>): void {
    const wanted = new Map(Object.entries(after).filter(([, value]) => value !== undefined));
    this.insert(
      locate,
      [...wanted].filter(([key]) => !Object.hasOwn(before, key)),
    );
    for (const key of Object.keys(before)) {
      if (!wanted.has(key)) this.removeKey(locate, key);
      else if (canonicalJson(before[key]) !== canonicalJson(wanted.get(key))) {
        this.patch(below(locate, [key]), wanted.get(key));
      }
    }
  }

  private patchList(locate: Locate, before: readonly unknown[], after: readonly unknown[]): void {
    const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);
    const shorter = Math.min(before.length, after.length);
    let head = 0;
    while (head < shorter && same(before[head], after[head])) head++;
    let tail = 0;
    while (head + tail < shorter && same(before.at(-1 - tail), after.at(-1 - tail))) tail++;

    const list = locate(this.root);
    const rewritten = (list?.children ?? []).slice(head, shorter - tail);
    this.apply(...rewritten.map((node, at) => ({ ...node, content: this.render(after[head + at], undefined) })));
    const index = shorter - tail;
    const added = after.slice(index, after.length - tail).map((value): Item => [undefined, value]);
    this.insert(locate, added, index);
    this.remove(...(locate(this.root)?.children ?? []).slice(index, index + Math.max(before.length - after.length, 0)));
  }

  /** Removes neighbouring items with their commas, and with their lines where nothing else is on them. */
  private remove(...nodes: (Node | undefined)[]): void {
    const items = nodes.filter((node) => node !== undefined);
    const [first] = items;
    if (!first) return;
    const edits = items.flatMap((node): Edit[] => {
      const comma = this.commaAfter(node);
      const end = comma === endOf(node) ? comma + 1 : endOf(node);
      const lineStart = this.lineStart(node.offset);
      const endsLine = /^[ \t]*[\r\n]/.test(this.current.slice(end, end + 200));
      const lineBreak = this.current.startsWith('\r\n', lineStart - 2) ? 2 : 1;
      const space = !this.startsLine(node) && this.current[node.offset - 1] === ' ' ? 1 : 0;
      const offset = this.startsLine(node) && endsLine ? lineStart - lineBreak : node.offset - space;
      const cut = { offset, length: end - offset, content: '' };
      return comma !== undefined && comma >= end ? [cut, { offset: comma, length: 1, content: '' }] : [cut];
    });
    const siblings = first.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(first) - 1];
    const dangling = previous && this.commaAfter(items.at(-1) ?? first) === undefined && this.commaAfter(previous);
    this.apply(...edits, ...(typeof dangling === 'number' ? [{ offset: dangling, length: 1, content: '' }] : []));
  }

  private commaAfter(node: Node): number | undefined {
    const trivia = new RegExp(`(?:\\s+|${COMMENT.source})`, 'y');
    let offset = endOf(node);
    for (trivia.lastIndex = offset; trivia.test(this.current);) offset = trivia.lastIndex;
    return this.current[offset] === ',' ? offset : undefined;
  }

  /** Whether items in this node share a line. An empty one follows its parent. */
  private isInline(node: Node | undefined): boolean {
    if (!node) return false;
    if (node.type === 'property') return this.isInline(node.parent);
    if (/[\r\n]/.test(this.current.slice(node.offset, endOf(node)))) return false;
    return Boolean(node.children?.length) || this.isInline(node.parent);
  }

  private lineStart(offset: number): number {
    let start = offset;
    while (start > 0 && this.current[start - 1] !== '\n' && this.current[start - 1] !== '\r') start--;
    return start;
  }

  private indentAt(node: Node): string {
    return /^[ \t]*/.exec(this.current.slice(this.lineStart(node.offset), node.offset))?.[0] ?? '';
  }

  private startsLine(node: Node): boolean {
    return this.lineStart(node.offset) + this.indentAt(node).length === node.offset;
  }

  private renderItem([key, value]: Item, indent: string | undefined): string {
    return (key === undefined ? '' : `${JSON.stringify(key)}: `) + this.render(value, indent);
  }

  /** On one line when there is no `indent`. */
  private render(value: unknown, indent: string | undefined): string {
    if (!Array.isArray(value) && !isRecord(value)) return stringifyExact(value);
    const isList = Array.isArray(value);
    const items = Object.entries(value)
      .filter(([, item]) => item !== undefined)
      .map(([key, item]): Item => [isList ? undefined : key, item]);
    const [open, close] = isList ? '[]' : '{}';
    const inline = items.map((item) => this.renderItem(item, undefined)).join(', ');
    if (indent === undefined || items.length === 0 || (isList && inline.length <= LONGEST_INLINE_LIST)) {
      return isList || items.length === 0 ? `${open}${inline}${close}` : `{ ${inline} }`;
    }
    const inner = indent + this.indent;
    const lines = items.map((item) => this.eol + inner + this.renderItem(item, inner));
    return `${open}${lines.join(',')}${this.eol}${indent}${close}`;
  }

  private apply(...edits: Edit[]): void {
    if (edits.length === 0) return;
    let text = '';
    let position = 0;
    for (const edit of edits.toSorted((a, b) => a.offset - b.offset)) {
      text += this.current.slice(position, edit.offset) + edit.content;
      position = endOf(edit);
    }
    this.current = text + this.current.slice(position);
    this.tree = undefined;
  }
}

export function below(locate: Locate, path: FieldPath): Locate {
  return (root) => nodeAt(locate(root), path);
}

/** Keeps the spaces at the end of a comment from being trimmed. */
function fill(comment: string): string {
  return '/'.repeat(comment.length);
}
