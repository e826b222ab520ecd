import { stringifyExact } from '../contracts/exactJson';
import { isRecord } from '../contracts/json';
import type { Parameter } from '../contracts/messages/tools';
import { clip } from '../contracts/text';
import { listOf, propertiesOf, requiredOf, typesOf, type Schema } from './schema/schema';

const DESCRIPTION_CHARACTERS = 1000;
const SHORT_TEXT_CHARACTERS = 200;
const MOST_CHOICES = 500;

/** The top-level arguments of a repaired schema, the required ones first. */
export function parametersOf(schema: Schema): Parameter[] {
  const required = new Set(requiredOf(schema));
  const properties = new Map(Object.entries(propertiesOf(schema)));
  return [...new Set([...required, ...properties.keys()])].map((name) => {
    const property = withoutNull(properties.get(name));
    return {
      name,
      required: required.has(name),
      type: clip(typeInWords(property), SHORT_TEXT_CHARACTERS),
      description:
        typeof property.description === 'string' ? clip(property.description, DESCRIPTION_CHARACTERS) : undefined,
      choices: choicesOf(property),
      default: shortJson(property.default ?? undefined),
    };
  });
}

/** "This or null" is how many servers spell an optional argument. */
function withoutNull(schema: unknown): Schema {
  if (!isRecord(schema)) return {};
  const branches = branchesOf(schema).filter(({ type }) => type !== 'null');
  if (branches.length === 1) return withoutNull({ ...branches[0], ...schema, anyOf: undefined, oneOf: undefined });
  return { ...schema, type: typesOf(schema).filter((type) => type !== 'null') };
}

function branchesOf({ anyOf, oneOf }: Schema): Schema[] {
  return listOf(anyOf ?? oneOf).filter(isRecord);
}

function onlyType(schema: Schema): unknown {
  const types = typesOf(schema);
  return types.length === 1 ? types[0] : undefined;
}

function choicesOf(schema: Schema): string[] | undefined {
  const valuesOf = (branch: Schema): unknown[] =>
    'const' in branch ? [branch.const] : listOf(branch.enum ?? (onlyType(branch) === 'boolean' && [true, false]));
  const branches = branchesOf(schema).map(valuesOf);
  const values = branches.length > 0 && branches.every(({ length }) => length > 0) ? branches.flat() : valuesOf(schema);
  return values.length > 0 && values.length <= MOST_CHOICES
    ? [...new Set(values.map((value) => stringifyExact(value)))]
    : undefined;
}

function typeInWords(schema: Schema): string {
  const types = typesOf(schema).map((type) =>
    type === 'array' && isRecord(schema.items) ? `array of ${typeInWords(schema.items)}` : String(type),
  );
  return [...new Set(types.length > 0 ? types : branchesOf(schema).map(typeInWords))].join(' or ') || 'any';
}

function shortJson(value: unknown): string | undefined {
  return value === undefined ? undefined : clip(stringifyExact(value), SHORT_TEXT_CHARACTERS);
}
