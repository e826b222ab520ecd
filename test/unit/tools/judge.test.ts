import assert from 'node:assert/strict';
import Ajv from 'ajv';
import fc from 'fast-check';
import { deepFreeze } from '../../../src/contracts/json';
import { argumentProblems } from '../../../src/tools/arguments';
import { judgeTools } from '../../../src/tools/judge';
import { assertAcceptable } from './schemaOracle';

const object = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });
const STRING = { type: 'string' };
const judge = (fields: object) => judgeTools([deepFreeze({ name: 'tool', description: 'A tool.', ...fields })]);

async function usable(fields: object) {
  const judged = await judge(fields);
  assert.deepEqual(judged.withheld, []);
  assertAcceptable(judged.usable[0]!);
  return judged.usable[0]!;
}

const repaired = async (inputSchema: unknown): Promise<any> => (await usable({ inputSchema })).definition.inputSchema;

describe('judging tools', () => {
  it('passes a sound tool on unchanged', async () => {
    const fields = {
      title: 'Tool',
      inputSchema: object(
        {
          $ref: STRING,
          required: { type: ['string', 'null'], default: null, pattern: '^(a+)+$', 'x-mcp-header': 'A' },
        },
        { $schema: 'http://json-schema.org/draft-07/schema#', required: ['$ref'], additionalProperties: false },
      ),
      annotations: { readOnlyHint: true },
      icons: [{ src: 'data:image/png;base64,AA==', sizes: ['16x16'] }],
      _meta: { ui: { resourceUri: 'ui://a' } },
    };
    const { definition, repairs, appOnly } = await usable(fields);
    assert.deepEqual([definition, repairs, appOnly], [{ name: 'tool', description: 'A tool.', ...fields }, [], false]);
  });

  const PROPERTIES: [string, unknown, object][] = [
    ['an array without items', { type: 'array' }, { type: 'array', items: {} }],
    ['one inside anyOf', { anyOf: [{ type: ['array', 'null'] }] }, { anyOf: [{ type: ['array', 'null'], items: {} }] }],
    [
      'draft-4 bounds',
      { minimum: 0, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
      { exclusiveMinimum: 0, maximum: 5 },
    ],
    [
      'a tuple',
      { type: 'array', items: [STRING], additionalItems: false },
      { type: 'array', prefixItems: [STRING], items: {}, maxItems: 1 },
    ],
    ["another language's types", { type: ['Str', 'int', null] }, { type: ['string', 'integer', 'null'] }],
    ['an unknown type', { type: 'any' }, {}],
    ['null keywords', { type: 'string', description: null, enum: null, maxLength: null }, STRING],
    ['numbers as text, and repeated choices', { maxLength: '5', enum: ['a', 'a'] }, { maxLength: 5, enum: ['a'] }],
    ['a pattern that is not JavaScript', { type: 'string', pattern: '(?P<x>a)' }, STRING],
    ['a type in place of a schema', 'string', STRING],
  ];
  for (const [what, property, expected] of PROPERTIES) {
    it(`repairs ${what}, and says so`, async () => {
      const { definition, repairs } = await usable({ inputSchema: object({ p: property }) });
      assert.deepEqual(definition.inputSchema, object({ p: expected }));
      assert.notDeepEqual(repairs, []);
    });
  }

  it('moves "required" from a property to its object', async () => {
    const schema = object({ a: { ...STRING, required: true }, b: { ...STRING, required: false } });
    assert.deepEqual(await repaired(schema), object({ a: STRING, b: STRING }, { required: ['a'] }));
  });

  it('takes a missing or empty schema for no arguments', async () => {
    for (const schema of [undefined, null, {}, [], { type: 'object', properties: [], required: null }]) {
      assert.deepEqual(await repaired(schema), object({}));
    }
  });

  it('takes a bare map of arguments for its properties', async () => {
    const bare = { id: STRING, title: STRING, type: STRING };
    assert.deepEqual(await repaired(bare), object(bare));
    assert.deepEqual(await repaired({ additionalProperties: STRING }), object({}, { additionalProperties: STRING }));
  });

  it('drops malformed fields beside the schema', async () => {
    const fields = { description: null, title: 7, annotations: { readOnlyHint: 'yes' }, icons: [null, {}], _meta: [] };
    const { definition } = await usable({ ...fields, outputSchema: {}, inputSchema: object({}) });
    assert.deepEqual(definition, { name: 'tool', description: 'tool', inputSchema: object({}), annotations: {} });
  });

  it("marks a tool that only its server's app may call", async () => {
    assert.equal((await usable({ _meta: { ui: { visibility: ['app'] } } })).appOnly, true);
    assert.equal((await usable({ _meta: { ui: { visibility: ['app', 'model'] } } })).appOnly, false);
  });

  it('inlines references by pointer, anchor and id, and keeps what stands beside them', async () => {
    const $defs = {
      'a/b c': STRING,
      anchored: { $anchor: 'here', type: 'integer' },
      named: { $id: 'urn:n', type: 'boolean' },
    };
    const schema = object(
      { a: { $ref: '#/$defs/a~1b%20c', description: 'A' }, b: { $ref: '#here' }, c: { $ref: 'urn:n' } },
      { $defs },
    );
    assert.deepEqual(
      await repaired(schema),
      object({ a: { ...STRING, description: 'A' }, b: { type: 'integer' }, c: { type: 'boolean' } }),
    );
  });

  it('cuts a recursive reference where it returns', async () => {
    const node = object({ name: STRING, children: { type: 'array', items: { $ref: '#/definitions/node' } } });
    assert.deepEqual(
      await repaired({ $ref: '#/definitions/node', definitions: { node } }),
      object({ name: STRING, children: { type: 'array', items: { type: 'object' } } }),
    );
  });

  it('bounds references that double at each level, and still describes every argument', async () => {
    const level = (next: number) => object({ a: { $ref: `#/$defs/${next}` }, b: { $ref: `#/$defs/${next}` } });
    const $defs = { ...Array.from({ length: 60 }, (_, index) => level(index + 1)), 60: STRING };
    const schema = await repaired({ ...level(0), $defs });
    assert.ok(JSON.stringify(schema).length < 60_000);
    assert.deepEqual(schema.properties.a, schema.properties.b);
  });

  it('flattens alternatives at the root, and tells the model which sets go together', async () => {
    const oneOf = [
      object({ kind: { const: 'id' }, id: STRING }, { required: ['kind', 'id'], additionalProperties: false }),
      object({ kind: { const: 'url' }, url: STRING }, { required: ['kind', 'url'] }),
    ];
    assert.deepEqual(
      await repaired({ oneOf }),
      object(
        { kind: { anyOf: [{ const: 'id' }, { const: 'url' }] }, id: STRING, url: STRING },
        { required: ['kind'], description: 'Required, one of these sets: (kind, id) or (kind, url).' },
      ),
    );
  });

  it('merges allOf at the root', async () => {
    const allOf = [object({ a: STRING }, { required: ['a'] }), object({ b: STRING }, { required: ['b'] })];
    assert.deepEqual(await repaired({ allOf }), object({ a: STRING, b: STRING }, { required: ['a', 'b'] }));
  });

  it('keeps a property named __proto__ as a property', async () => {
    const json = '{"type":"object","properties":{"__proto__":{"type":"string"}}}';
    assert.equal(JSON.stringify(await repaired(JSON.parse(json))), json);
  });

  const WITHHELD: [string, unknown, RegExp][] = [
    ['text for a schema', 'object', /not a JSON object/],
    ['a schema of something other than an object', STRING, /does not describe an object/],
    [
      'a reference to another document',
      object({ a: { $ref: 'https://example.com/a' } }),
      /example\.com\/a.*does not contain/,
    ],
    ['a reference to nothing', object({ a: { $ref: '#/constructor' } }), /does not contain/],
    ['a schema too large for a model', { anyOf: Array(6000).fill({}) }, /more than 5,000 parts/],
  ];
  for (const [what, inputSchema, reason] of WITHHELD) {
    it(`withholds ${what}, and that tool alone`, async () => {
      const tools = [{ name: 'bad', inputSchema }, { name: 'good' }];
      const judged = await judgeTools(tools);
      assert.deepEqual(
        judged.usable.map(({ toolName }) => toolName),
        ['good'],
      );
      assert.match(judged.withheld[0]!.reason, reason);
    });
  }
});

describe('schema repair, for any input', () => {
  const SEEDED = { seed: 7, numRuns: 500 };
  const key = fc.constantFrom('a', 'b', 'c');
  const type = fc.constantFrom('object', 'array', 'string', 'integer', 'null');
  const scalar = fc.constantFrom(null, true, false, 0, 1, -1, 1.5, '', 'a', '2', '(');

  it('gives an acceptable tool or a reason, and a second repair changes nothing', async () => {
    const nested = 'items additionalItems additionalProperties contains not if propertyNames unevaluatedItems'.split(
      ' ',
    );
    const plain =
      'type enum const required minimum exclusiveMinimum exclusiveMaximum multipleOf maxLength pattern format description examples $id $schema uniqueItems dependentRequired';
    const { schema } = fc.letrec<{ schema: object; child: unknown }>((tie) => ({
      child: fc.oneof({ maxDepth: 3 }, scalar, tie('schema'), tie('schema')),
      schema: fc
        .array(
          fc.oneof(
            fc.tuple(
              fc.constantFrom(...plain.split(' ')),
              fc.oneof(scalar, type, fc.array(fc.oneof(scalar, type), { maxLength: 3 })),
            ),
            fc.tuple(fc.constant('type'), type),
            fc.tuple(fc.constant('$ref'), fc.constantFrom('#', '#/$defs/a', '#/properties/a', 7)),
            fc.tuple(fc.constantFrom(...nested, 'anyOf', 'properties'), tie('child')),
            fc.tuple(
              fc.constantFrom('anyOf', 'oneOf', 'allOf', 'items', 'prefixItems'),
              fc.array(tie('child'), { maxLength: 2 }),
            ),
            fc.tuple(
              fc.constantFrom('properties', 'patternProperties', 'dependencies'),
              fc.dictionary(key, tie('child'), { maxKeys: 2 }),
            ),
          ),
          { maxLength: 4 },
        )
        .map(Object.fromEntries),
    }));
    let usableCount = 0;
    await fc.assert(
      fc.asyncProperty(schema, schema, schema, async (root, a, defined) => {
        const {
          usable: [tool],
          withheld,
        } = await judge({ inputSchema: { properties: { a }, ...root, $defs: { a: defined } } });
        if (!tool) return assert.match(withheld[0]!.reason, /^Its input schema/);
        usableCount++;
        assertAcceptable(tool);
        assert.deepEqual(await repaired(tool.definition.inputSchema), tool.definition.inputSchema);
      }),
      SEEDED,
    );
    assert.ok(usableCount > SEEDED.numRuns / 2);
  });

  it('never refuses arguments that the original schema allows', async () => {
    const { schema } = fc.letrec<{ schema: object; child: object }>((tie) => ({
      child: fc.oneof(
        { maxDepth: 2 },
        fc.record({ type }),
        fc.constant({ pattern: '^a' }),
        fc.constant({ $ref: '#/definitions/a' }),
        tie('schema'),
      ),
      schema: fc.oneof(
        fc.record(
          {
            properties: fc.dictionary(key, tie('child')),
            required: fc.uniqueArray(key, { maxLength: 1 }),
            additionalProperties: fc.boolean(),
          },
          { requiredKeys: [] },
        ),
        fc.dictionary(
          fc.constantFrom('anyOf', 'oneOf', 'allOf'),
          fc.array(tie('child'), { minLength: 1, maxLength: 2 }),
          { maxKeys: 1 },
        ),
        fc.dictionary(fc.constantFrom('not', 'items'), tie('child')),
      ),
    }));
    const closed = fc.record({
      properties: fc.dictionary(key, schema),
      required: fc.uniqueArray(key, { maxLength: 1 }),
      additionalProperties: fc.constant(false),
    });
    const closedAlternatives = fc.record({ oneOf: fc.array(closed, { minLength: 1, maxLength: 3 }) });
    const samples = fc.sample(
      fc.dictionary(key, fc.oneof(scalar, fc.array(scalar), fc.dictionary(key, scalar)), { noNullPrototype: true }),
      { seed: 7, numRuns: 40 },
    );
    const ajv = new Ajv({ strict: false });
    let allowed = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.oneof(
          schema.map((a) => ({ properties: { a } })),
          closedAlternatives,
        ),
        async (root) => {
          const inputSchema = {
            ...root,
            definitions: { a: { properties: { a: { $ref: '#/definitions/a' }, b: STRING } } },
          };
          const validate = ajv.compile(inputSchema);
          const [tool] = (await judge({ inputSchema })).usable;
          for (const args of samples.filter((sample) => validate(sample))) {
            allowed++;
            assert.deepEqual(argumentProblems(tool!.definition.inputSchema, args), []);
          }
        },
      ),
      { ...SEEDED, numRuns: 200 },
    );
    assert.ok(allowed > 1000);
  });
});
