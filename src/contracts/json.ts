import { stringifyExact, type Replacer } from './exactJson';
import { ExactNumber } from './exactNumber';

const LONG_FRACTION = 18;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function omit<T extends object>(record: T, keys: readonly string[]): Partial<T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key))) as Partial<T>;
}

/** JSON with sorted keys, so that key order never counts as a difference. */
export function canonicalJson(value: unknown, indent?: number): string {
  return stringifyExact(value, sortKeys, indent);
}

const sortKeys: Replacer = (_key, item) =>
  isRecord(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;

/** For parsed JSON. Writing this copy is quicker than writing the value with a replacer. */
export function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isRecord(value)) return value;
  const sorted: Record<string, unknown> = {};
  for (const key of Object.keys(value).sort()) setMember(sorted, key, withSortedKeys(value[key]));
  return sorted;
}

/** As an assignment, but `__proto__` is a name like any other. Much quicker than `Object.fromEntries`. */
export function setMember(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key === '__proto__')
    Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
  else object[key] = value;
}

export function parseJsonOrUndefined(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value)) {
    for (const key in Object.freeze(value)) deepFreeze(value[key]);
  }
  return value;
}

export function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1));
}

/** About the length of its compact JSON, without writing that. Escapes do not count, and all long fractions count alike. */
export function jsonLength(value: unknown): number {
  if (typeof value === 'string') return value.length + 2;
  // Spelling one out takes several times as long as parsing it.
  if (typeof value === 'number' && Math.round(value * 1e6) / 1e6 !== value) return LONG_FRACTION;
  let length = 1;
  if (Array.isArray(value)) for (const item of value) length += jsonLength(item) + 1;
  else if (isRecord(value)) for (const key in value) length += key.length + 4 + jsonLength(value[key]);
  else return String(value).length;
  return Math.max(length, 2);
}

/** JSON that is right for its first `length` characters. If it is longer, what follows may be missing, and costs nothing. */
export function jsonHead(value: unknown, length: number, replace: Replacer, indent?: number): string {
  let left = length;
  const bounded = (key: string, original: unknown): unknown => {
    if (left < 0) return undefined;
    const item = replace(key, original);
    const kept = typeof item === 'string' || Array.isArray(item) ? item.slice(0, left + 1) : item;
    left -= typeof item === 'string' ? item.length + 1 : 1;
    return kept;
  };
  return stringifyExact(value, bounded, indent);
}
