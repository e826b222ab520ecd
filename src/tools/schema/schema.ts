import { isRecord } from '../../contracts/json';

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
  return type === undefined ? [] : [type].flat();
}

export function omit(schema: Schema, keywords: readonly string[]): Schema {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => !keywords.includes(keyword)));
}

/** One schema with the properties and requirements of all. Elsewhere the later one wins. */
export function mergeSchemas(schemas: readonly Schema[]): Schema {
  const properties = new Map<string, unknown>();
  for (const [name, property] of schemas.flatMap((schema) => Object.entries(propertiesOf(schema)))) {
    const earlier = properties.get(name);
    properties.set(name, isRecord(earlier) && isRecord(property) ? mergeSchemas([earlier, property]) : property);
  }
  const required = [...new Set(schemas.flatMap(requiredOf))];
  return {
    ...Object.fromEntries(schemas.flatMap((schema) => Object.entries(schema))),
    ...(properties.size > 0 && { properties: Object.fromEntries(properties) }),
    ...(required.length > 0 && { required }),
  };
}
