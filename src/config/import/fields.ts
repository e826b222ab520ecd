import { isRecord } from '../../contracts/json';
import { foldKey } from '../spelling';

/** A property of anything, whichever of camelCase, snake_case and capitals it was written in. */
export function field(value: unknown, name: string): unknown {
  if (!isRecord(value)) return undefined;
  if (Object.hasOwn(value, name)) return value[name] ?? undefined;
  const folded = foldKey(name);
  const key = Object.keys(value).find((candidate) => foldKey(candidate) === folded);
  return key === undefined ? undefined : (value[key] ?? undefined);
}

export function textField(value: unknown, name: string): string | undefined {
  const found = field(value, name);
  if (typeof found === 'number' || typeof found === 'boolean') return String(found);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value) : [];
}
