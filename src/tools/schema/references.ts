import { isRecord } from '../../contracts/json';
import { clip, percentDecoded } from '../../contracts/text';
import { UnusableSchema, type Schema } from './schema';

export const REFERENCE_KEYWORDS = ['$ref', '$dynamicRef', '$recursiveRef'];

export function referenceIn(schema: Schema): string | undefined {
  return REFERENCE_KEYWORDS.map((keyword) => schema[keyword]).find((item) => typeof item === 'string');
}

/** The steps of a JSON Pointer, as a URI's fragment spells it. */
export function pointerKeys(pointer: string): string[] {
  const segments = pointer.split('/').slice(1);
  return segments.map((segment) => percentDecoded(segment).replaceAll('~1', '/').replaceAll('~0', '~'));
}

/** Finds what a `$ref` points to inside one schema. Nothing is ever fetched. */
export class References {
  private named?: Map<string, Schema>;

  constructor(private readonly root: Schema) {}

  resolve(reference: string): Schema | boolean {
    const at = reference.indexOf('#');
    const address = at < 0 ? reference : reference.slice(0, at);
    const fragment = at < 0 ? '' : reference.slice(at + 1);
    const document = address === '' ? this.root : this.byName(address);
    const target =
      fragment === '' || fragment.startsWith('/') ? follow(document, fragment) : this.byName(`#${fragment}`);
    if (isRecord(target) || typeof target === 'boolean') return target;
    throw new UnusableSchema(`Its input schema refers to "${clip(reference, 200)}", which it does not contain.`);
  }

  private byName(name: string): Schema | undefined {
    if (!this.named) collectNames(this.root, (this.named = new Map<string, Schema>()));
    return this.named.get(name);
  }
}

function follow(document: unknown, pointer: string): unknown {
  let node = document;
  for (const key of pointerKeys(pointer)) {
    if (typeof node !== 'object' || node === null || !Object.hasOwn(node, key)) return undefined;
    node = (node as Schema)[key];
  }
  return node;
}

function collectNames(node: unknown, named: Map<string, Schema>): void {
  if (typeof node !== 'object' || node === null) return;
  if (isRecord(node)) {
    for (const id of [node.$id, node.id]) if (typeof id === 'string') named.set(id.replace(/#$/, ''), node);
    for (const anchor of [node.$anchor, node.$dynamicAnchor])
      if (typeof anchor === 'string') named.set(`#${anchor}`, node);
  }
  for (const child of Object.values(node)) collectNames(child, named);
}
