import { stringifyExact } from '../../contracts/exactJson';
import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';
import { TRACE_LIMITS } from '../../contracts/trace';

/**
 * Masking all of a 60 MB message would hold up the host. So its beginning is masked with this much to spare, more than
 * any credential's length, and the spare part is then dropped with whatever half of a credential it ends in.
 */
const MARGIN = 40_000;
const MAX_DEPTH = 64;
const INDENT = 2;

/** A copy of a message, or of its beginning. It is not masked. */
export interface Excerpt {
  readonly value: unknown;
  /** About its length when indented. */
  readonly characters: number;
  /** Its end is missing. */
  readonly isShortened: boolean;
  readonly isWhole: boolean;
}

export function excerptOf(root: unknown): Excerpt {
  const budget = TRACE_LIMITS.entryCharacters + MARGIN;
  let left = budget;
  let isShortened = false;
  let isFlattened = false;
  const hasRoom = (): boolean => !(isShortened ||= left <= 0);
  const copyText = (text: string): string => {
    const room = Math.max(left, 0);
    left -= Math.min(text.length, room);
    if (text.length <= room) return text;
    isShortened = true;
    return detached(text.slice(0, room));
  };
  const copy = (value: unknown, depth: number): unknown => {
    left -= INDENT * depth + 4;
    if (typeof value === 'string') return copyText(value);
    if (!Array.isArray(value) && !isRecord(value)) return ((left -= String(value).length), value);
    if (depth >= MAX_DEPTH) return ((isFlattened = true), `[cut: nested more than ${MAX_DEPTH} deep]`);
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      while (items.length < value.length && hasRoom()) items.push(copy(value[items.length], depth + 1));
      return items;
    }
    const members: [string, unknown][] = [];
    for (const key in value) {
      if (!hasRoom()) break;
      members.push([copyText(key), copy(value[key], depth + 1)]);
    }
    return Object.fromEntries(members);
  };
  const value = copy(root, 0);
  return { value, characters: budget - left, isShortened, isWhole: !isShortened && !isFlattened };
}

/** `masked` is the excerpt's value after masking. */
export function textOf(masked: unknown, { isShortened, isWhole }: Excerpt): { text: string; isCut: boolean } {
  const all = typeof masked === 'string' ? masked : (stringifyExact(masked, undefined, INDENT) ?? '');
  const length = Math.min(TRACE_LIMITS.entryCharacters, Math.max(1, all.length - (isShortened ? MARGIN : 0)));
  return all.length > length ? { text: detached(clip(all, length)), isCut: true } : { text: all, isCut: !isWhole };
}

/** A slice keeps all of the text that it was taken from in memory. */
export function detached(slice: string): string {
  return structuredClone(slice);
}
