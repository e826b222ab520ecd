import { isRecord } from '../../contracts/json';
import { append } from '../append';

export type Schema = Record<string, unknown>;

/** Its message tells the user why the tool is withheld. */
export class UnusableSchema extends Error {}

export function propertiesOf(schema: Schema): Record<string, unknown> {
  return isRecord(schema.properties) ? schema.properties : {};
}

export function requiredOf(schema: Schema): string[] {
  return listOf(schema.required).filter((name) => typeof name === 'string');
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The types that a schema names; none means any. */
export function typesOf({ type }: Schema): unknown[] {
  return type === undefined ? [] : Array.isArray(type) ? type : [type];
}

/** What each of the schemas says about each property. */
export function propertyVariants(schemas: readonly Schema[]): Map<string, Schema[]> {
  const variants = new Map<string, Schema[]>();
  for (const schema of schemas) {
    for (const [name, property] of Object.entries(propertiesOf(schema))) {
      if (isRecord(property)) append(variants, name, property);
    }
  }
  return variants;
}

/** One schema with the properties and requirements of all. Elsewhere the later one wins. */
export function mergeSchemas(schemas: readonly Schema[]): Schema {
  const properties = [...propertyVariants(schemas)].map(
    ([name, variants]) => [name, variants.length === 1 ? variants[0] : mergeSchemas(variants)] as const,
  );
  const required = [...new Set(schemas.flatMap(requiredOf))];
  return {
    ...Object.fromEntries(schemas.flatMap((schema) => Object.entries(schema))),
    ...(properties.length > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required }),
  };
}
