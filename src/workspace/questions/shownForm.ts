import { yieldIfDue } from '../../contracts/async';
import type { QuestionField, Typed } from '../../contracts/messages/questions';
import { count } from '../../contracts/text';
import { FORMAT_WORDS, objectionTo, type Field, type FieldValue } from './form';
import type { Verdict } from './inbox';

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const YES_OR_NO = [
  { value: true, title: 'Yes' },
  { value: false, title: 'No' },
];

export async function showForm(fields: readonly Field[]): Promise<QuestionField[]> {
  const shown: QuestionField[] = [];
  for (const field of fields) {
    await yieldIfDue();
    const { title, description, required } = field;
    const preset = defaultOf(field);
    const control = controlOf(field, preset);
    const choices = choicesOf(field).map((choice) => choice.title);
    const initial = typedOf(field, control, preset);
    shown.push({ title, description, required, control, choices, initial, rule: ruleOf(field) });
  }
  return shown;
}

/** `typed` has one value for each field. */
export async function readForm(
  fields: readonly Field[],
  typed: readonly Typed[],
): Promise<Verdict<Record<string, FieldValue>>> {
  const content = new Map<string, FieldValue>();
  const objections = [];
  for (const [index, field] of fields.entries()) {
    await yieldIfDue();
    const value = valueOf(field, typed[index] ?? null);
    const objection = objectionTo(field, value);
    if (objection) objections.push({ field: index, message: `${field.title} ${objection}.` });
    else if (value !== undefined) content.set(field.name, value);
  }
  return objections.length > 0 ? { objections } : { answer: Object.fromEntries(content) };
}

/** A default that breaks its own field's rules counts as none. */
function defaultOf(field: Field): FieldValue | undefined {
  return objectionTo(field, field.default) ? undefined : field.default;
}

function choicesOf({ type, choices = [] }: Field): readonly { value: string | boolean; title: string }[] {
  return type === 'boolean' ? YES_OR_NO : choices;
}

function controlOf({ type, choices, format }: Field, preset: FieldValue | undefined): QuestionField['control'] {
  if (type === 'array') return 'many';
  // A box that is not ticked could not tell "no" from no answer.
  if (type === 'boolean') return preset === undefined ? 'one' : 'checkbox';
  if (choices) return 'one';
  return type === 'string' && !FORMAT_WORDS.has(format ?? '') ? 'text' : 'line';
}

function typedOf(field: Field, control: QuestionField['control'], value: FieldValue | undefined): Typed {
  const placeOf = (wanted: unknown): number => choicesOf(field).findIndex((choice) => choice.value === wanted);
  if (control === 'many') return Array.isArray(value) ? value.map(placeOf) : [];
  if (control === 'one') return value === undefined ? null : placeOf(value);
  return control === 'checkbox' ? value === true : String(value ?? '');
}

function valueOf(field: Field, typed: Typed): FieldValue | undefined {
  if (typed === null || typeof typed === 'boolean') return typed ?? undefined;
  if (typeof typed === 'number') return choicesOf(field)[typed]?.value;
  // Left out, a field would be sent with the default that the user has just cleared.
  const hasDefault = (): boolean => defaultOf(field) !== undefined;
  if (Array.isArray(typed)) {
    const values = (field.choices ?? []).filter((_choice, place) => typed.includes(place)).map(({ value }) => value);
    return values.length > 0 || field.required || hasDefault() ? values : undefined;
  }
  const trimmed = typed.trim();
  if (trimmed === '' && !hasDefault()) return undefined;
  if (field.type !== 'string') return DECIMAL.test(trimmed) ? Number(trimmed) : NaN;
  return FORMAT_WORDS.has(field.format ?? '') ? trimmed : typed;
}

function ruleOf(field: Field): string | undefined {
  const kind = { number: 'a number', integer: 'a whole number' }[field.type as string];
  const rule = [
    kind ?? FORMAT_WORDS.get(field.format ?? ''),
    rangeOf(field.minimum, field.maximum, String),
    rangeOf(field.minLength, field.maxLength, (limit) => count(limit, 'character')),
    rangeOf(field.minItems, field.maxItems, (limit) => count(limit, 'choice')),
  ]
    .filter(Boolean)
    .join(', ');
  return rule ? `${rule.charAt(0).toUpperCase()}${rule.slice(1)}.` : undefined;
}

function rangeOf(least: number | undefined, most: number | undefined, describe: (limit: number) => string): string {
  if (most === undefined) return least === undefined ? '' : `at least ${describe(least)}`;
  return least === undefined ? `at most ${describe(most)}` : `${least} to ${describe(most)}`;
}
