import assert from 'node:assert/strict';
import { parseExact } from '../../../src/contracts/exactJson';
import { deepFreeze } from '../../../src/contracts/json';
import { MASK } from '../../../src/contracts/text';
import { checkOutput } from '../../../src/tools/outputCheck';

const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const check = (schema: unknown, structuredContent: unknown, deadlineMs = 60_000) =>
  checkOutput(deepFreeze(schema) as never, { content: [], structuredContent } as never, deadlineMs) as any;
const breaches = (schema: unknown, data: unknown): string[] =>
  (check(schema, data).breaches ?? []).map(
    ({ path, message }: any) => `${path.replace('structuredContent', '')}: ${message}`,
  );

describe('the check of a result against its output schema', () => {
  it('names the path of each breach, through references', () => {
    const row = object(
      { id: { type: 'integer' }, 'a/b ~': { enum: [1] } },
      { required: ['id'], additionalProperties: false },
    );
    const schema = object({ rows: { type: 'array', items: { $ref: '#/$defs/row' } } }, { $defs: { row } });
    assert.deepEqual(check(schema, { rows: [{ id: 1 }] }), { verdict: 'fits' });
    assert.deepEqual(breaches(schema, { rows: [{ id: 1 }, { id: '2' }, { 'a/b ~': 2, constructor: 1 }] }), [
      '.rows[1].id: Its type is "string". Expected "integer".',
      '.rows[2].id: It is required, and missing.',
      '.rows[2]["a/b ~"]: It does not match any of [1].',
      '.rows[2].constructor: The schema does not allow it.',
    ]);
  });

  it('flags missing structured content, but not in an error', () => {
    assert.match(breaches(object({}), undefined).join(), /must have this member/);
    assert.match(breaches(object({}), null).join(), /Its type is "null"/);
    assert.equal(checkOutput(object({}), { content: [], isError: true }), undefined);
  });

  it('follows the branch of a union that was meant', () => {
    const kind = (name: string) => object({ kind: { const: name }, [name]: { type: 'number' } }, { required: [name] });
    const schema = object({
      a: { anyOf: [{ type: 'null' }, { oneOf: [kind('x'), kind('y')] }] },
      b: { type: 'string' },
    });
    assert.deepEqual(breaches(schema, { a: { kind: 'y', y: true }, b: 1 }), [
      '.a.y: Its type is "boolean". Expected "number".',
      '.b: Its type is "number". Expected "string".',
    ]);
    assert.deepEqual(breaches({ anyOf: [{ type: 'null' }, { type: 'string' }] }, 1), [
      ': It fits none of the alternatives.',
    ]);
    assert.match(breaches({ oneOf: [{}, {}, { type: 'null' }] }, 1).join(), /more than one/);
  });

  it('blames the server neither for a mask nor for rounding', () => {
    const key = { anyOf: [{ type: 'string', pattern: '^sk-' }, { type: 'null' }] };
    assert.equal(check(object({ key }), { key: MASK }).verdict, 'fits');
    const schema = parseExact('{"type":"integer","exclusiveMinimum":1851234567890123456}');
    assert.equal(check(schema, parseExact('1851234567890123457')).verdict, 'fits');
  });

  it('reads the draft that the schema names', () => {
    const schema = { $ref: '#/definitions/a', type: 'string', definitions: { a: {} } };
    assert.equal(check(schema, 1).verdict, 'breaks');
    assert.equal(check({ ...schema, $schema: 'http://json-schema.org/draft-07/schema#' }, 1).verdict, 'fits');
  });

  it('lists ten breaches, and counts the rest', () => {
    const { breaches, total } = check({ type: 'array', items: { type: 'string' } }, Array(5000).fill(1));
    assert.deepEqual([breaches.length, total], [10, 5000]);
  });

  it('gives up, and says so, on a schema that is endless or broken', () => {
    assert.match(check({ pattern: '^(a+)+$' }, `${'a'.repeat(80)}!`, 50).reason, /more than 50 ms/);
    for (const schema of [{ $ref: '#' }, { $ref: 'other.json' }, { pattern: '(' }])
      assert.match(check(schema, 'a').reason, /cannot be applied/);
  });
});
