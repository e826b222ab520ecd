import { parseTree, printParseErrorCode, visit, type Node, type ParseError } from 'jsonc-parser';
import type { FieldPath } from '../contracts/config';
import { LIMITS } from '../contracts/limits';

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };
const TEXT_FIELDS = /^(?:command|args|arguments|env|environment|headers)$/i;

const SYNTAX_ADVICE: Readonly<Record<string, string>> = {
  InvalidSymbol: 'This is not JSON. Put keys and text in straight double quotes, and start comments with //.',
  InvalidNumberFormat: 'This number is malformed.',
  PropertyNameExpected: 'A key in double quotes is missing.',
  ValueExpected: 'A value is missing.',
  ColonExpected: 'A colon is missing.',
  CommaExpected: 'A comma is missing.',
  CloseBraceExpected: 'A closing brace } is missing.',
  CloseBracketExpected: 'A closing bracket ] is missing.',
  EndOfFileExpected:
    'There is more text after the last closing brace. If this is the end of the file, an earlier } is one too many.',
  UnexpectedEndOfComment: 'This comment is not closed with */.',
  UnexpectedEndOfString: 'This text has no closing quote.',
  InvalidUnicode: 'A backslash in text must be doubled, as in "C:\\\\users".',
  InvalidEscapeCharacter: 'A backslash in text must be doubled, as in "C:\\\\tools".',
  InvalidCharacter: 'This text holds a tab or another control character. Write a tab as \\t.',
};

/** A fault at a place in a text. Its message quotes none of the text, which may hold credentials. */
export class TextError extends Error {
  readonly line: number;
  readonly column: number;

  constructor(
    message: string,
    text: string,
    readonly offset: number,
  ) {
    super(message);
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    this.line = lines.length;
    this.column = (lines.at(-1)?.length ?? 0) + 1;
  }
}

/** JSON with comments and trailing commas. A text with no value in it gives `undefined`. */
export function parseJsonTree(text: string): Node | undefined {
  refuseDeepNesting(text);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, OPTIONS);
  const [first] = errors;
  if (!first) return root && withWrittenNumbers(root, text);
  throw new TextError(SYNTAX_ADVICE[printParseErrorCode(first.error)] ?? 'This is not JSON.', text, first.offset);
}

export function parseJsonValue(text: string): unknown {
  const root = parseJsonTree(text);
  return root && valueOfNode(root);
}

/** Where text is meant, a number stays as it is written: as a double, 1.10 and a 19-digit id would change. */
function withWrittenNumbers(node: Node, text: string): Node {
  node.children?.forEach((child, index, siblings) => (siblings[index] = withWrittenNumbers(child, text)));
  if (node.type !== 'number') return node;
  const collection = node.parent?.type === 'property' ? node.parent.parent : node.parent;
  const written = text.slice(node.offset, endOf(node));
  const isText =
    collection?.parent?.type === 'property' && TEXT_FIELDS.test(String(collection.parent.children?.[0]?.value));
  return isText && written !== String(node.value) ? { ...node, value: written } : node;
}

function refuseDeepNesting(text: string): void {
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth <= LIMITS.configNesting) return;
    throw new TextError(`It is nested deeper than the limit of ${LIMITS.configNesting} levels.`, text, offset);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave }, OPTIONS);
}

export interface Property {
  readonly key: string;
  readonly node: Node;
  readonly keyNode: Node;
  readonly value: Node;
}

export function propertiesOf(object: Node | undefined): Property[] {
  if (object?.type !== 'object') return [];
  return (object.children ?? []).flatMap((node) => {
    const [keyNode, value] = node.children ?? [];
    return keyNode && value ? [{ key: String(keyNode.value), node, keyNode, value }] : [];
  });
}

/** Of two equal keys the last one counts, as it does for `JSON.parse`. */
export function propertyOf(object: Node | undefined, key: string): Property | undefined {
  return propertiesOf(object).findLast((property) => property.key === key);
}

export function nodeAt(root: Node | undefined, path: FieldPath): Node | undefined {
  return path.reduce<Node | undefined>((node, step) => {
    if (typeof step === 'string') return propertyOf(node, step)?.value;
    return node?.type === 'array' ? node.children?.[step] : undefined;
  }, root);
}

export function valueOfNode(node: Node): unknown {
  if (node.type === 'array') return (node.children ?? []).map(valueOfNode);
  if (node.type !== 'object') return node.value;
  return Object.fromEntries(propertiesOf(node).map(({ key, value }) => [key, valueOfNode(value)]));
}

export function endOf(node: Pick<Node, 'offset' | 'length'>): number {
  return node.offset + node.length;
}
