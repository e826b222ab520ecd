import assert from 'node:assert/strict';
import { parametersOf } from '../../../src/tools/parameters';

const parameters = parametersOf({
  properties: {
    note: { anyOf: [{ type: 'string' }, { type: 'null' }], default: null, description: 'A note' },
    count: { type: 'integer', default: 3 },
    level: { oneOf: [{ const: 1 }, { const: 'high' }] },
    force: { type: 'boolean' },
    tags: { type: 'array', items: { type: 'string' } },
    rows: { type: 'array', items: { type: 'object', properties: { id: { type: 'number' } } } },
  },
  required: ['count'],
});

describe("a tool's parameters", () => {
  it('are told in words, the required ones first', () => {
    assert.deepEqual(JSON.parse(JSON.stringify(parameters)), [
      { name: 'count', required: true, type: 'integer', default: '3' },
      { name: 'note', required: false, type: 'string', description: 'A note' },
      { name: 'level', required: false, type: 'any', choices: ['1', '"high"'] },
      { name: 'force', required: false, type: 'boolean', choices: ['true', 'false'] },
      { name: 'tags', required: false, type: 'array of string' },
      { name: 'rows', required: false, type: 'array of object' },
    ]);
  });
});
