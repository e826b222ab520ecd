import { constantOf, JSON_VARIANT, type Control, type FormShapes, type Variant } from '../../contracts/formShape';
import { jsonHead } from '../../contracts/json';
import { clip } from '../../contracts/text';
import { listOf } from '../schema/schema';
import { valuesOf, type Alternative } from './alternatives';

const TEXT_CHARACTERS = 1000;
const SHORT_CHARACTERS = 100;
const NAMED_IN_LABEL = 3;

const BOUNDS: Partial<Record<Control['kind'], Record<string, string>>> = {
  text: { format: 'format: %', minLength: 'length from %', maxLength: 'length up to %', pattern: 'pattern: %' },
  number: {
    minimum: 'at least %',
    exclusiveMinimum: 'above %',
    maximum: 'at most %',
    exclusiveMaximum: 'below %',
    multipleOf: 'a multiple of %',
  },
  list: { minItems: 'at least %', maxItems: 'at most %' },
};

export function textOf(alternative: Alternative, keyword: 'title' | 'description'): string | undefined {
  const text = valuesOf(alternative, keyword).find((value) => typeof value === 'string' && value.trim() !== '');
  return typeof text === 'string' ? clip(text, keyword === 'title' ? SHORT_CHARACTERS : TEXT_CHARACTERS) : undefined;
}

/** They are told, and left to the server to check. */
export function boundsInWords(alternative: Alternative, kind: Control['kind']): string | undefined {
  const short = (value: unknown): string =>
    clip(typeof value === 'string' ? value : jsonHead(value, SHORT_CHARACTERS, (_key, item) => item), SHORT_CHARACTERS);
  const bounds = Object.entries(BOUNDS[kind] ?? {}).flatMap(([keyword, words]) =>
    valuesOf(alternative, keyword)
      .slice(0, 1)
      // Generators bound every integer by what a double can hold.
      .filter((value) => typeof value !== 'boolean' && Math.abs(value as number) !== Number.MAX_SAFE_INTEGER)
      .map((value) => words.replace('%', () => short(value))),
  );
  const [example] = valuesOf(alternative, 'examples').flatMap((list) => listOf(list).slice(0, 1));
  if (example !== undefined) bounds.push(`for example: ${short(example)}`);
  return bounds.join(', ').replace(/^./, (first) => first.toUpperCase()) || undefined;
}

/** Gives each variant a label of its own: its title, else what tells it from the others. */
export function labelled(variants: readonly Variant[], shapes: FormShapes): Variant[] {
  const objects = variants.filter(({ kind }) => kind === 'object').length;
  const uses = new Map([[JSON_VARIANT.label, 1]]);
  return variants.map((variant) => {
    if (variant.kind === 'json') return variant;
    const wanted = clip(variant.label || labelOf(variant, shapes, objects > 1), SHORT_CHARACTERS);
    let label = wanted;
    while (uses.has(label)) label = `${wanted} (${uses.set(wanted, (uses.get(wanted) ?? 1) + 1).get(wanted)})`;
    uses.set(label, 1);
    return { ...variant, label };
  });
}

function labelOf(control: Control, shapes: FormShapes, isOneOfSeveral: boolean): string {
  const some = (names: readonly string[], separator: string): string =>
    [...names.slice(0, NAMED_IN_LABEL), ...(names.length > NAMED_IN_LABEL ? ['…'] : [])].join(separator);
  switch (control.kind) {
    case 'text':
    case 'json':
      return 'Text';
    case 'number':
      return control.isWhole ? 'Whole number' : 'Number';
    case 'choice':
      return some(
        control.choices.map(({ json }) => json),
        ' or ',
      );
    case 'list':
      return 'List';
    case 'object': {
      if (!isOneOfSeveral || control.members.length === 0) return 'Object';
      const tag = control.members.find(({ shape }) => constantOf(shapes[shape]));
      if (tag) return `${tag.name}: ${constantOf(shapes[tag.shape])}`;
      const required = control.members.filter(({ isRequired }) => isRequired);
      const names = (required.length > 0 ? required : control.members).map(({ name }) => name);
      return `With ${some(names, ', ')}`;
    }
  }
}
