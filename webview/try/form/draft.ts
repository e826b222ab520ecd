import { parseExact, stringifyExact } from '../../../src/contracts/exactJson';
import { isDeeperThan, isRecord } from '../../../src/contracts/json';
import { memoEach } from '../../../src/contracts/memo';
import { messageOf } from '../../../src/contracts/problem';

/** What the user has entered, half-typed or not. It knows no schema, so it outlasts a change of that. */
export type Draft = Typed | ObjectDraft | ListDraft | Picked;

/** `lines` is a list of strings, one on each line. */
export interface Typed {
  readonly kind: 'text' | 'number' | 'json' | 'lines';
  readonly text: string;
}

export interface ObjectDraft {
  readonly kind: 'object';
  readonly members: readonly Member[];
}

export interface Member {
  readonly name: string;
  readonly draft?: Draft;
  /** Its name is being typed, so it does not turn into a declared member on the way. */
  readonly isNamedByUser?: boolean;
}

export interface ListDraft {
  readonly kind: 'list';
  readonly items: readonly (Draft | undefined)[];
  /** The user wants a field for each item, and not lines or checkboxes. */
  readonly isItemized?: boolean;
}

/** The variant that the user chose, with what was entered under each label. */
export interface Picked {
  readonly kind: 'picked';
  readonly label: string;
  readonly drafts: ReadonlyMap<string, Draft | undefined>;
}

export type Reading = { readonly value: unknown; readonly error?: undefined } | { value?: undefined; error: string };

/** Past these, a value stays one field of JSON. */
const MOST_VALUES = 5000;
const MOST_ENTRIES = 200;
const DEEPEST = 24;
/** The engine parses any nesting, but cannot write it again. */
const DEEPEST_JSON = 500;

export const NO_ARGUMENTS: ObjectDraft = { kind: 'object', members: [] };
export const NULL: Typed = { kind: 'json', text: 'null' };

export function draftOf(root: unknown): Draft {
  let left = MOST_VALUES;
  const visit = (value: unknown, depth: number): Draft => {
    if (typeof value === 'string') return { kind: 'text', text: value };
    if (Array.isArray(value) && value.length > 0 && value.every(isLine))
      return { kind: 'lines', text: value.join('\n') };
    if (Array.isArray(value) || isRecord(value)) {
      const size = Object.keys(value).length;
      if (depth === 0 || (depth <= DEEPEST && size <= Math.min(left, MOST_ENTRIES))) {
        left -= size;
        if (Array.isArray(value)) return { kind: 'list', items: value.map((item) => visit(item, depth + 1)) };
        const members = Object.entries(value).map(([name, item]) => ({ name, draft: visit(item, depth + 1) }));
        return { kind: 'object', members };
      }
    }
    const text = stringifyExact(value, undefined, 2);
    return { kind: /^[-\d]/.test(text) ? 'number' : 'json', text };
  };
  return visit(root, 0);
}

function isLine(value: unknown): boolean {
  return typeof value === 'string' && /^[^\r\n]+$/.test(value);
}

export function unpicked(draft: Draft | undefined): Exclude<Draft, Picked> | undefined {
  return draft?.kind === 'picked' ? unpicked(draft.drafts.get(draft.label)) : draft;
}

export const itemsOf = memoEach((draft: Draft): ListDraft['items'] => {
  if (draft.kind === 'lines') return draft.text.split('\n').flatMap((text) => (text ? { kind: 'text', text } : []));
  return draft.kind === 'list' ? draft.items : [];
});

/** Indented. What is half-typed stands there as it was typed, which makes the whole invalid. */
export function jsonOf(given: Draft | undefined, indent = ''): string {
  const draft = unpicked(given) ?? NULL;
  const inner = `${indent}  `;
  const enclose = (open: string, parts: readonly string[], close: string): string =>
    parts.length === 0 ? open + close : `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${indent}${close}`;
  switch (draft.kind) {
    case 'text':
      return JSON.stringify(draft.text);
    case 'number':
      return asJsonNumber(draft.text) ?? draft.text.trim();
    case 'json':
      return draft.text.trim().replaceAll('\n', `\n${indent}`);
    case 'lines':
    case 'list': {
      const items = itemsOf(draft).filter(unpicked);
      return enclose(
        '[',
        items.map((item) => jsonOf(item, inner)),
        ']',
      );
    }
    case 'object': {
      const members = draft.members.filter((member) => unpicked(member.draft));
      return enclose(
        '{',
        members.map((each) => `${JSON.stringify(each.name)}: ${jsonOf(each.draft, inner)}`),
        '}',
      );
    }
  }
}

/** Also takes what people type and JSON does not have: `+1`, `007`, `.5` and `5.`. */
export function asJsonNumber(text: string): string | undefined {
  const [, sign, whole, fraction, exponent = ''] =
    /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text.trim()) ?? [];
  if (sign === undefined) return undefined;
  return `${sign.replace('+', '')}${whole?.replace(/^0+/, '') || 0}${fraction ? `.${fraction}` : ''}${exponent}`;
}

export const readDraft = memoEach((draft: Draft): Reading => readJson(jsonOf(draft)));

function readJson(text: string): Reading {
  try {
    // Only the engine's parser says what is wrong.
    const value: unknown = parseExact(text) ?? JSON.parse(text);
    return isDeeperThan(value, DEEPEST_JSON) ? { error: `Nest no more than ${DEEPEST_JSON} levels.` } : { value };
  } catch (error) {
    return { error: `This is not JSON. ${messageOf(error)}` };
  }
}

/** For the JSON tab, where no text means no arguments. */
export function readArguments(json: string): Reading {
  const reading = readJson(json.trim() || '{}');
  if (reading.error !== undefined || isRecord(reading.value)) return reading;
  return { error: 'The arguments must be a JSON object, such as {"name": "value"}.' };
}
