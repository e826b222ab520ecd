import assert from 'node:assert/strict';
import { ToolSchema } from '@modelcontextprotocol/sdk/types.js';
import Ajv from 'ajv';
import Ajv2020 from 'ajv/dist/2020';
import type { UsableTool } from '../../../src/tools/types';

const META_SCHEMAS = [
  new Ajv().getSchema('http://json-schema.org/draft-07/schema')!,
  new Ajv2020().getSchema('https://json-schema.org/draft/2020-12/schema')!,
];

function* schemasIn(schema: any): Generator<any> {
  if (typeof schema !== 'object') return;
  yield schema;
  const lists = [schema.anyOf, schema.oneOf, schema.allOf, schema.prefixItems, Object.values(schema.properties ?? {})];
  for (const child of [schema.items, schema.additionalProperties, schema.not, ...lists.flat()]) yield* schemasIn(child);
}

/** Fails for whatever the editor, an SDK or a model provider is known to refuse. */
export function assertAcceptable({ definition }: UsableTool): void {
  const { inputSchema } = definition;
  for (const validate of META_SCHEMAS) assert.ok(validate(inputSchema), JSON.stringify([validate.errors, inputSchema]));
  ToolSchema.parse(definition);
  for (const keyword of ['oneOf', 'anyOf', 'allOf', 'not', 'enum']) assert.ok(!(keyword in inputSchema), keyword);
  for (const schema of schemasIn(inputSchema)) {
    assert.ok(!('$ref' in schema || '$defs' in schema || 'definitions' in schema));
    if ([schema.type].flat().includes('array')) assert.ok(schema.items && !Array.isArray(schema.items));
  }
}
