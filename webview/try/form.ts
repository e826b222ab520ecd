import { canonicalJson, isRecord, parseJsonOrUndefined } from '../../src/contracts/json';
import type { Parameter } from '../../src/contracts/messages/tools';
import { messageOf } from '../../src/contracts/problem';

/** What is typed into each field, by parameter name. An empty field is left out of the call. */
export type FormValues = ReadonlyMap<string, string>;

export interface FormReading {
  readonly args: Record<string, unknown>;
  /** Fields whose text means nothing. */
  readonly errors: ReadonlyMap<string, string>;
  readonly missing: readonly string[];
}

export function readForm(parameters: readonly Parameter[], values: FormValues): FormReading {
  const entries: [string, unknown][] = [];
  const errors = new Map<string, string>();
  const missing: string[] = [];
  for (const { name, control, required } of parameters) {
    const text = values.get(name) ?? '';
    if ((control === 'text' ? text : text.trim()) === '') {
      if (required) missing.push(name);
      continue;
    }
    try {
      entries.push([name, valueOf(control, text)]);
    } catch (error) {
      errors.set(name, messageOf(error));
    }
  }
  return { args: Object.fromEntries(entries), errors, missing };
}

/** The fields that say exactly what the JSON says, or `undefined` if the form cannot. */
export function fillForm(parameters: readonly Parameter[], json: string): FormValues | undefined {
  const args = parseJsonOrUndefined(json.trim() || '{}');
  if (!isRecord(args)) return undefined;
  const given = parameters.filter(({ name }) => Object.hasOwn(args, name));
  const values = new Map(given.map((parameter) => [parameter.name, textOf(parameter, args[parameter.name])]));
  return canonicalJson(readForm(parameters, values).args) === canonicalJson(args) ? values : undefined;
}

export function jsonError(json: string): string | undefined {
  try {
    return isRecord(valueOf('json', json))
      ? undefined
      : 'The arguments must be a JSON object, such as {"name": "value"}.';
  } catch (error) {
    return messageOf(error);
  }
}

function valueOf(control: Parameter['control'], text: string): unknown {
  switch (control) {
    case 'text':
      return text;
    case 'lines':
      return text.split('\n').filter((line) => line !== '');
    case 'number':
      if (!Number.isFinite(Number(text))) throw new Error('Enter a number.');
      return Number(text);
    case 'integer':
      if (!Number.isSafeInteger(Number(text))) throw new Error('Enter a whole number of at most 15 digits.');
      return Number(text);
    case 'choice':
    case 'json':
      try {
        return JSON.parse(text);
      } catch (error) {
        throw new Error(`This is not JSON. ${messageOf(error)}`, { cause: error });
      }
  }
}

function textOf({ control, choices }: Parameter, value: unknown): string {
  if (control === 'text' && typeof value === 'string') return value;
  if (control === 'lines' && Array.isArray(value)) return value.join('\n');
  if (control === 'choice') return choices?.find((choice) => choice === JSON.stringify(value)) ?? '';
  return JSON.stringify(value, undefined, 2);
}
