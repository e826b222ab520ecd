import { runInNewContext } from 'node:vm';
import { format as FORMAT_CHECKS } from '@cfworker/json-schema';
import type { ElicitRequestFormParams } from '@modelcontextprotocol/client';
import { codeOf } from '../../contracts/problem';
import { count } from '../../contracts/text';

export type FormSchema = ElicitRequestFormParams['requestedSchema'];
export type FieldValue = string | number | boolean | string[];

interface Options {
  readonly enum?: readonly string[];
  readonly enumNames?: readonly string[];
  readonly oneOf?: readonly { readonly const: string; readonly title: string }[];
  readonly anyOf?: Options['oneOf'];
}

/** Every keyword that one of the protocol's field schemas may have. */
interface FieldSchema extends Options {
  readonly type: 'string' | 'number' | 'integer' | 'boolean' | 'array';
  readonly title?: string;
  readonly description?: string;
  readonly default?: FieldValue;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly format?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly items?: Options;
}

export interface Choice {
  readonly value: string;
  readonly title: string;
}

export interface Field extends FieldSchema {
  readonly name: string;
  readonly title: string;
  readonly required: boolean;
  /** For a single or multiple selection, however the schema spells it. */
  readonly choices?: readonly Choice[];
}

const PATTERN_MS = 50;
export const FORMAT_WORDS = new Map([
  ['email', 'an email address'],
  ['uri', 'a URI, such as https://example.com'],
  ['date', 'a date, such as 2026-01-31'],
  ['date-time', 'a date and time, such as 2026-01-31T09:00:00Z'],
]);

export function fieldsOf({ properties, required = [] }: FormSchema): Field[] {
  return Object.entries<FieldSchema>(properties).map(([name, schema]) => ({
    ...schema,
    name,
    title: schema.title || name,
    required: required.includes(name),
    choices: choicesOf(schema.items ?? schema),
  }));
}

function choicesOf(options: Options): Choice[] | undefined {
  return (
    (options.oneOf ?? options.anyOf)?.map((option) => ({ value: option.const, title: option.title })) ??
    options.enum?.map((value, index) => ({ value, title: options.enumNames?.[index] ?? value }))
  );
}

/** Why a value does not fit, as the end of a sentence that starts with the field's name. It never quotes the value. */
export function objectionTo(field: Field, value: unknown): string | undefined {
  if (value === undefined) return field.required ? 'is required' : undefined;
  switch (field.type) {
    case 'boolean':
      return typeof value === 'boolean' ? undefined : 'must be yes or no';
    case 'number':
    case 'integer':
      if (typeof value !== 'number' || !Number.isFinite(value)) return 'must be a number';
      if (field.type === 'integer' && !Number.isSafeInteger(value)) return 'must be a whole number';
      return outOfRange(value, field.minimum, field.maximum, 'be', String);
    case 'array':
      if (!Array.isArray(value) || !value.every((item) => isChoice(field, item))) return 'must list offered choices';
      return outOfRange(value.length, field.minItems, field.maxItems, 'have', (limit) => count(limit, 'choice'));
    case 'string':
      if (typeof value !== 'string') return 'must be text';
      return isChoice(field, value) ? objectionToText(field, value) : 'must be one of the offered choices';
  }
}

function isChoice({ choices }: Field, value: unknown): boolean {
  return typeof value === 'string' && (choices?.some((choice) => choice.value === value) ?? true);
}

function objectionToText({ format = '', pattern, minLength, maxLength }: Field, text: string): string | undefined {
  if (FORMAT_WORDS.has(format) && !FORMAT_CHECKS[format]?.(text)) return `must be ${FORMAT_WORDS.get(format)}`;
  if (pattern !== undefined && failsPattern(pattern, text)) return `must match ${pattern}`;
  return outOfRange([...text].length, minLength, maxLength, 'have', (limit) => count(limit, 'character'));
}

function outOfRange(
  size: number,
  least: number | undefined,
  most: number | undefined,
  verb: string,
  describe: (limit: number) => string,
): string | undefined {
  if (least !== undefined && size < least) return `must ${verb} at least ${describe(least)}`;
  if (most !== undefined && size > most) return `must ${verb} at most ${describe(most)}`;
  return undefined;
}

/** A pattern that is invalid, or backtracks past its deadline, is left for the server to apply. */
function failsPattern(pattern: string, text: string): boolean {
  const before = process.cpuUsage();
  // On a busy machine the timeout can pass before the pattern has had the processor at all.
  while (process.cpuUsage(before).user < PATTERN_MS * 1000) {
    try {
      const scope = { pattern: new RegExp(pattern, 'u'), text };
      return !runInNewContext('pattern.test(text)', scope, { timeout: PATTERN_MS });
    } catch (error) {
      if (error instanceof SyntaxError) break;
      if (codeOf(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    }
  }
  return false;
}
