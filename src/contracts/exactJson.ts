// JSON in which every number keeps its digits. The engine's parser and writer still do the work, being several times
// faster than any other: a number that they would round passes through them as a string with a mark.
import { isNumber } from 'lossless-json';
import { ExactNumber, fitsDouble } from './exactNumber';
import { replaceBare } from './jsonText';
import { atOnce, type Steps } from './steps';

type Container = Record<string | number, unknown>;
/** Depth counts objects alone, and `within` is the key that leads to the member's object. */
type IsData = (key: string, depth: number, within: string) => boolean;
export type Replacer = (key: string, item: unknown) => unknown;

/** It never leaves this file, so no text can imitate it. */
const MARK = `~${crypto.getRandomValues(new BigUint64Array(1))[0]?.toString(36)}~`;
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
/** A double holds any 15 digits with an exponent of two. */
const LONG_NUMBER = /(?<![\w.+-])(?=-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3}))[\d.eE+-]+(?![\w.+-]|\s*:)/g;
/** The same, far quicker to look for. V8 skips ahead only for classes that are written out. */
const MAY_BE_LONG = [
  // Generated schemas bound every integer with the largest that a double holds.
  new RegExp(`${'[\\d.]'.repeat(16)}(?:(?<!${Number.MAX_SAFE_INTEGER})|[\\d.eE])`),
  /[eE][+-]?\d\d\d+(?:[\s,\]}]|$)/,
];
const LONG_TEXT = 256 * 1024;
const VALUES_IN_A_STEP = 4096;
/** The members of `params` that hold data, and those of `result` that do not: the SDK wants plain numbers there. */
const DATA_IN_PARAMS = /^(?:arguments|result|data)$/;
const PROTOCOL_IN_RESULT =
  /^(?:resources|resourceTemplates|prompts|messages|completion|capabilities|inputRequests|tasks?|(?:ttl|pollInterval)(?:Ms)?)$/;

/** `undefined` if the text is not JSON. */
export function parseExact(text: string): unknown {
  return atOnce(parsing(text, () => true));
}

/** As `parseExact`, for a JSON-RPC message or a batch. The protocol's own numbers, such as progress, are doubles. */
export function parsingMessage(text: string): Steps<unknown> {
  return parsing(
    text,
    (key, depth, within) =>
      depth !== 2 || (within === 'params' ? DATA_IN_PARAMS.test(key) : !PROTOCOL_IN_RESULT.test(key)),
  );
}

export function stringifyExact(value: unknown, replace?: Replacer, indent?: number): string {
  if (!replace) {
    const { roundings } = ExactNumber;
    const json = JSON.stringify(value, undefined, indent);
    if (ExactNumber.roundings === roundings) return json;
  }
  function mark(this: Container, key: string, converted: unknown): unknown {
    const given = this[key] instanceof ExactNumber ? this[key] : converted;
    const item = replace ? replace(key, given) : given;
    return item instanceof ExactNumber ? MARK + item.value : item;
  }
  return JSON.stringify(value, mark, indent)?.replace(MARKED, '$1');
}

function* parsing(text: string, isData: IsData): Steps<unknown> {
  const isLong = text.length > LONG_TEXT;
  if (isLong) yield;
  const mark = (number: string): string => (!isNumber(number) || fitsDouble(number) ? number : `"${MARK}${number}"`);
  const marked = MAY_BE_LONG.some((sign) => sign.test(text)) ? yield* replaceBare(text, LONG_NUMBER, mark) : text;
  if (isLong) yield;
  const root: Container = {};
  try {
    root.value = JSON.parse(marked);
  } catch {
    return undefined;
  }
  if (isLong) yield;
  if (marked.length > text.length) yield* unmarking(root, isData);
  return root.value;
}

/** No recursion: the parser takes any nesting. */
function* unmarking(root: Container, isData: IsData): Steps<void> {
  const open = [{ parent: root, depth: 0, within: '', isExact: true }];
  for (let next, values = 0; (next = open.pop());) {
    const { parent, depth, within } = next;
    for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
      if (++values % VALUES_IN_A_STEP === 0) yield;
      const item = parent[key];
      const isMarked = typeof item === 'string' && item.startsWith(MARK);
      if (!isMarked && (typeof item !== 'object' || item === null)) continue;
      const isExact = next.isExact && (typeof key === 'number' || isData(key, depth, within));
      if (isMarked) parent[key] = isExact ? new ExactNumber(item.slice(MARK.length)) : Number(item.slice(MARK.length));
      else
        open.push({
          parent: item as Container,
          depth: depth + Number(!Array.isArray(item)),
          within: typeof key === 'number' ? within : key,
          isExact,
        });
    }
  }
}
