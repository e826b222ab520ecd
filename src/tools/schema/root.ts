import { canonicalJson, isRecord, omit } from '../../contracts/json';
import { clip } from '../../contracts/text';
import {
  listOf,
  mergeSchemas,
  propertiesOf,
  propertyVariants,
  requiredOf,
  typesOf,
  UnusableSchema,
  type Schema,
} from './schema';

const ALTERNATIVES = ['oneOf', 'anyOf'];
/** Model providers refuse these at the top of a schema. */
export const REFUSED_AT_ROOT = [...ALTERNATIVES, 'allOf', 'not', 'enum', 'const', 'if', 'then', 'else'];
const HINT_CHARACTERS = 1000;

/**
 * Makes a valid schema one plain object, in which each argument has the types that any branch declares for it.
 * Which arguments go together is then only described, and left to the server to check.
 */
export function flattenRoot(root: Schema, repairs: Set<string>): Schema {
  const flat = flatten(root);
  if (!flat)
    throw new UnusableSchema('Its input schema does not describe an object, so it cannot take named arguments.');
  for (const keyword of REFUSED_AT_ROOT) {
    if (keyword in root) repairs.add(`Flattened "${keyword}" at the top of the schema.`);
  }
  if (root.type !== 'object') repairs.add('Set the type of the schema to "object".');
  return { ...flat, type: 'object', properties: propertiesOf(flat) };
}

/** `undefined` for a schema that no object satisfies. */
function flatten(schema: Schema): Schema | undefined {
  const types = typesOf(schema);
  if (types.length > 0 && !types.includes('object')) return undefined;
  const own = omit(schema, REFUSED_AT_ROOT);
  const parts = branchesOf(schema.allOf).map(flatten);
  for (const keyword of ALTERNATIVES) {
    if (keyword in schema) parts.push(union(branchesOf(schema[keyword]), own));
  }
  if (parts.length === 0) return own;
  if (!parts.every((part) => part !== undefined)) return undefined;

  const description = [...new Set([own, ...parts].map((part) => part.description))].filter(Boolean).join(' ');
  const members = parts.map((part) => ({ properties: propertiesOf(part), required: requiredOf(part) }));
  const merged = mergeSchemas([...members, own]);
  return { ...omit(merged, requiredOf(merged).length > 0 ? [] : ['required']), ...(description && { description }) };
}

function union(branches: readonly Schema[], parent: Schema): Schema | undefined {
  const objects = branches.map(flatten).filter((branch) => branch !== undefined);
  if (objects.length === 0) return undefined;

  // What only some branches say about one of the parent's properties must not bind the others.
  const properties = [...propertyVariants(objects)]
    .filter(([name, all]) => all.length === objects.length || !Object.hasOwn(propertiesOf(parent), name))
    .map(([name, all]) => [name, either(all)] as const);
  const requirements = objects.map(requiredOf);
  const required = requirements.reduce((common, names) => {
    const needed = new Set(names);
    return common.filter((name) => needed.has(name));
  });
  const sets = [...new Set(requirements.map((names) => `(${names.join(', ') || 'none'})`))];
  return {
    properties: Object.fromEntries(properties),
    required,
    ...(sets.length > 1 && {
      description: clip(`Required, one of these sets: ${sets.join(' or ')}.`, HINT_CHARACTERS),
    }),
  };
}

function either(schemas: readonly unknown[]): unknown {
  const distinct = [...new Map(schemas.map((schema) => [canonicalJson(schema), schema])).values()];
  return distinct.length === 1 ? distinct[0] : { anyOf: distinct };
}

function branchesOf(value: unknown): Schema[] {
  return listOf(value).filter(isRecord);
}
