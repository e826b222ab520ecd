import { isInteger } from 'lossless-json';
import { parseExact } from '../contracts/exactJson';
import { ExactNumber } from '../contracts/exactNumber';
import { isRecord, omit } from '../contracts/json';
import { listOf, mergeSchemas, propertiesOf, typesOf, type Schema } from './schema/schema';

const DEEPEST = 20;

/**
 * Gives a value the type that its schema wants, where the schema refuses the given type and leaves one reading.
 * `onRepair` hears where, and never the value.
 */
export function repairArguments<T>(schema: Schema, args: T, onRepair?: (repair: string) => void): T {
  const visit = (schemas: readonly Schema[], given: unknown, path: readonly string[]): unknown => {
    if (path.length > DEEPEST) return given;
    const branches = schemas.flatMap(branchesOf);
    const fitting = (value: unknown): Schema[] => branches.filter((branch) => takes(branch, value));
    const reading = fitting(given).length > 0 ? undefined : otherReading(given);
    const value = reading !== undefined && fitting(reading).length > 0 ? reading : given;
    if (value !== given) onRepair?.(`${path.join('.')} from ${typeOf(given)} to ${typeOf(value)}`);
    if (!isRecord(value) && !Array.isArray(value)) return value;
    const entries = Object.entries(value).map(([key, item]: [string, unknown]) => {
      const members = fitting(value).map((branch) => memberOf(branch, key, Array.isArray(value)));
      return [key, visit(members, item, [...path, key])] as const;
    });
    if (entries.every(([key, item]) => item === (value as Schema)[key])) return value;
    return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  return visit([schema], args, []) as T;
}

function otherReading(value: unknown): unknown {
  // A fraction has lost its spelling: 1.10 and 1.1 are different versions.
  if (Number.isSafeInteger(value) || typeof value === 'boolean') return JSON.stringify(value);
  if (value instanceof ExactNumber) return isWhole(value) ? value.value : undefined;
  if (typeof value !== 'string') return undefined;
  return parseExact(/^(?:True|False)$/.test(value) ? value.toLowerCase() : value);
}

function branchesOf({ allOf, ...own }: Schema): Schema[] {
  const schema = allOf ? mergeSchemas([...listOf(allOf).filter(isRecord), own]) : own;
  if (schema.allOf) return branchesOf(schema);
  const alternatives = [...listOf(schema.anyOf), ...listOf(schema.oneOf)];
  if (alternatives.length === 0) return [schema];
  const shared = omit(schema, ['anyOf', 'oneOf']);
  return alternatives.flatMap((branch) => branchesOf(mergeSchemas([shared, isRecord(branch) ? branch : {}])));
}

function takes(schema: Schema, value: unknown): boolean {
  const choices = 'const' in schema ? [schema.const] : listOf(schema.enum);
  // Text that is not among the choices may still be the number of another branch, as with "auto" or an integer.
  if (typeof value === 'string' && choices.length > 0 && !choices.includes(value)) return false;
  const types = schema.type === undefined ? choices.map(typeOf) : typesOf(schema);
  return types.length === 0 || types.includes(typeOf(value)) || (types.includes('integer') && isWhole(value));
}

function isWhole(value: unknown): boolean {
  return value instanceof ExactNumber ? isInteger(value.value) : Number.isInteger(value);
}

function memberOf(schema: Schema, key: string, isItem: boolean): Schema {
  const declared = propertiesOf(schema);
  const other = schema.patternProperties ? undefined : schema.additionalProperties;
  const property = Object.hasOwn(declared, key) ? declared[key] : other;
  const member = isItem ? (listOf(schema.prefixItems)[Number(key)] ?? schema.items) : property;
  return isRecord(member) ? member : {};
}

function typeOf(value: unknown): string {
  if (value instanceof ExactNumber) return 'number';
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}
