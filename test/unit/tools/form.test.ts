import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import Ajv from 'ajv/dist/2020';
import fc from 'fast-check';
import { parseExact, stringifyExact } from '../../../src/contracts/exactJson';
import type { FormShapes } from '../../../src/contracts/formShape';
import { canonicalJson } from '../../../src/contracts/json';
import { shapesOf } from '../../../src/tools/form/shapes';
import { judgeTools } from '../../../src/tools/judge';
import { jsonOf, NULL, type Draft, type Typed } from '../../../webview/try/form/draft';
import { emptyOf, faultsIn, fieldsOf, type Field } from '../../../webview/try/form/fields';
import { draftOfJson } from '../../../webview/try/form/variants';
import { argumentsOf, inMode, NO_INPUT, type Input } from '../../../webview/try/input';
import { readToolSearchData } from '../../bench/corpus';

const ID = '1851234567890123457';
const [string, integer, number] = [{ type: 'string' }, { type: 'integer' }, { type: 'number' }];
const object = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });
const listOf = (items: object) => ({ type: 'array', items });
const allIn = (field: Field): Field[] => [field, ...(field.children ?? []).flatMap(allIn)];
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_item, index) => make(index));

/** The two tabs without a page. The shapes pass through JSON, as on their way to the webview. */
class Form {
  input: Input = NO_INPUT;
  shapes!: FormShapes;

  constructor(schema: object) {
    this.use(schema);
  }

  use(schema: object) {
    this.shapes = JSON.parse(JSON.stringify(shapesOf(schema as never)));
  }

  get root() {
    return fieldsOf(this.shapes, this.input.draft, (draft) => (this.input = { ...this.input, draft }));
  }

  at(path: string) {
    return allIn(this.root).find((field) => field.path === path) ?? assert.fail(`There is no field ${path}.`);
  }

  type(path: string, text: string) {
    const field = this.at(path);
    field.set({ kind: field.compact ?? field.variant.kind, text } as Typed);
  }

  turnTo(mode: Input['mode']) {
    this.input = inMode(this.shapes, this.input, mode);
    return this;
  }

  paste(json: string) {
    this.input = { ...this.turnTo('json').input, json };
    return this.turnTo('form');
  }

  /** Compact, or the fault. */
  get sent() {
    const { json, error } = argumentsOf(this.shapes, this.input);
    return error ?? stringifyExact(parseExact(json));
  }
}

/** The schema that Try gets for a listed tool. */
async function listed(inputSchema: unknown) {
  const [tool] = (await judgeTools([{ name: 'tool', inputSchema }])).usable;
  return tool!.written?.inputSchema ?? tool!.definition.inputSchema;
}

describe("a tool's form", () => {
  it('has fields for nested objects and for lists of them', () => {
    const form = new Form(object({ range: object({ from: integer }, ['from']), rows: listOf(object({ id: string })) }));
    assert.equal(form.sent, '{}');
    form.at('range').set(emptyOf(form.at('range').variant));
    assert.equal(form.sent, 'range.from: Enter a value.');
    form.type('range.from', '0');
    for (const at of [0, 1, 2]) {
      form.at('rows').add!();
      form.type(`rows[${at}].id`, `line\n${at}`);
    }
    form.at('rows[1]').remove!();
    assert.equal(form.sent, '{"range":{"from":0},"rows":[{"id":"line\\n0"},{"id":"line\\n2"}]}');
  });

  it('offers choices of any type, and a list of them as checkboxes while those can say it', () => {
    const form = new Form(
      object({
        level: { oneOf: [{ const: 1, title: 'One' }, { enum: ['1', { b: 1, a: [] }] }, { type: 'null' }] },
        days: listOf({ enum: ['mon', 'tue'] }),
      }),
    );
    assert.deepEqual((form.at('level').variant as any).choices, [
      { json: '1', title: 'One' },
      { json: '"1"' },
      { json: '{"a":[],"b":1}' },
      { json: 'null' },
    ]);
    assert.equal(form.paste('{"level":{"b":1,"a":[]}}').at('level').variant.kind, 'choice');
    assert.equal(form.paste('{"days":["tue","mon"]}').at('days').compact, 'checkboxes');
    assert.equal(form.paste('{"days":["mon","mon"]}').at('days').children?.length, 2);
  });

  it('sends the default or the constant of a required field, and leaves an optional one to the server', () => {
    const properties = {
      mode: { enum: ['fast', 'full'], default: 'full' },
      version: { const: 2 },
      options: { ...object({ depth: integer }), default: { depth: 3 } },
      limit: { ...integer, default: 10 },
    };
    const form = new Form(object(properties, ['mode', 'version', 'options']));
    assert.equal(form.sent, '{"mode":"full","version":2,"options":{"depth":3}}');
    assert.equal(new Form(object({ a: { ...string, default: null } }, ['a'])).sent, 'a: Enter a value.');
  });

  it('lets the user choose a type, carries the value over, and remembers the other one', () => {
    const form = new Form(object({ id: { type: ['string', 'integer'] } }));
    form.type('id', '12');
    assert.equal(form.sent, '{"id":"12"}');
    form.at('id').pick('Whole number');
    assert.equal(form.sent, '{"id":12}');
    form.type('id', '13');
    form.at('id').pick('Text');
    assert.equal(form.sent, '{"id":"12"}');
  });

  it('tells tagged objects apart, also at the top of a schema that was flattened for models', async () => {
    const kind = (name: string, more: object) => object({ kind: { const: name }, color: string, ...more }, ['kind']);
    const form = new Form(await listed({ oneOf: [kind('circle', { r: number }), kind('box', { side: number })] }));
    assert.deepEqual(
      form.root.variants.map(({ label }) => label),
      ['kind: "circle"', 'kind: "box"'],
    );
    form.paste('{"kind":"box","color":"red","side":2}');
    form.root.pick('kind: "circle"');
    assert.equal(form.sent, '{"color":"red","kind":"circle"}');
    form.root.pick('kind: "box"');
    assert.equal(form.sent, '{"color":"red","kind":"box","side":2}');
  });

  it('shows "this or null" as this, and tells null, empty and left out apart', () => {
    for (const note of [
      { anyOf: [string, { type: 'null' }] },
      { type: ['null', 'string'] },
      { ...string, nullable: true },
    ]) {
      const form = new Form(object({ note }));
      for (const [draft, sent] of [
        [NULL, '{"note":null}'],
        [emptyOf(form.at('note').variant), '{"note":""}'],
        [undefined, '{}'],
      ] as const) {
        form.at('note').set(draft);
        assert.deepEqual([form.sent, form.at('note').variants.map(({ kind }) => kind)], [sent, ['text']]);
      }
    }
  });

  it('follows a recursive reference as deep as the user goes', async () => {
    const node = {
      allOf: [object({ name: string }, ['name']), object({ children: listOf({ $ref: '#/$defs/node' }) })],
    };
    const form = new Form(await listed({ ...object({ tree: { $ref: '#/$defs/node' } }, ['tree']), $defs: { node } }));
    let path = 'tree';
    for (let depth = 0; depth < 30; depth++, path += '.children[0]') {
      form.type(`${path}.name`, `n${depth}`);
      if (depth < 29) form.at(`${path}.children`).add!();
    }
    assert.match(form.sent, /^\{"tree":\{"name":"n0".*"name":"n29"\}(\]\}){29}\}$/);
  });

  it('takes the members of a map, and refuses a name that is missing or taken', () => {
    const form = new Form({ ...object({ a: string }), additionalProperties: integer });
    const last = () => form.root.children!.at(-1)!;
    form.root.add!();
    assert.equal(form.sent, '{}');
    last().set({ kind: 'number', text: '1' });
    assert.match(form.sent, /Enter a name/);
    last().rename!('a');
    assert.match(form.sent, /Another field has this name/);
    last().rename!('__proto__');
    assert.equal(form.sent, '{"__proto__":1}');
  });

  it('keeps the places of a tuple, and asks for the least number of items', () => {
    const point = { type: 'array', items: [number, number], additionalItems: false };
    const form = new Form(object({ point, tags: { ...listOf(string), minItems: 2 } }, ['point']));
    form.type('point[1]', '2');
    assert.equal(form.sent, 'point[0]: Enter a value.');
    form.type('point[0]', '1');
    form.type('tags', 'a\n\n');
    assert.deepEqual([form.sent, form.at('point').add], ['tags: Enter at least 2 items.', undefined]);
  });

  it('keeps the digits of long numbers, and reads numbers as people type them', () => {
    const form = new Form(
      parseExact(
        `{"properties":{"a":{"type":"integer"},"b":{"type":"number"},"c":{"enum":[${ID},1851234567890123458]}}}`,
      ) as object,
    );
    form.type('a', ` +00${ID} `);
    form.type('b', '.1234567890123456789');
    form.at('c').set(draftOfJson(ID));
    const json = `{"a":${ID},"b":0.1234567890123456789,"c":${ID}}`;
    assert.deepEqual([form.sent, form.paste(json).sent, form.at('c').variant.kind], [json, json, 'choice']);
    for (const text of [`${ID}.5`, '1.5', '.', '1 2', 'true']) {
      form.type('a', text);
      assert.equal(form.sent, 'a: Enter a whole number.');
    }
  });
});

describe('the form and the JSON tab', () => {
  const schema = object({ count: integer, title: string });

  it('show what the schema does not take, say so, and send it', () => {
    const json = '{"count":"2","extra":{"a":[1]},"title":"a\\r\\nb"}';
    const form = new Form(schema).paste(json);
    assert.equal(form.sent, json);
    assert.deepEqual(
      form.root.children!.map(({ note }) => note),
      ['The schema does not take this value.', undefined, 'The schema does not name this member.'],
    );
    form.at('count').pick('Whole number');
    assert.match(form.sent, /"count":2,/);
  });

  it('keep what is half-typed in either', () => {
    const form = new Form(schema);
    form.type('count', '1e');
    assert.equal(form.turnTo('json').input.json, '{\n  "count": 1e\n}');
    assert.match(form.sent, /not JSON/);
    assert.equal((form.turnTo('form').at('count').draft as Typed).text, '1e');
    for (const json of ['{"title": "a', '[]', `{"a":${'['.repeat(9000)}${']'.repeat(9000)}}`])
      assert.deepEqual([form.paste(json).input.mode, form.input.json], ['json', json]);
  });

  it('keep everything when the schema changes, and when it changes back', () => {
    const form = new Form(schema);
    form.type('count', '7');
    form.type('title', 'x');
    form.use(object({ count: object({}), added: string }));
    form.type('added', 'y');
    form.use(schema);
    assert.deepEqual([form.sent, form.at('count').variant.kind], ['{"count":7,"title":"x","added":"y"}', 'number']);
  });

  const name = fc.constantFrom('a', 'b', 'c', '', '__proto__', 'constructor', 'a.b', '0');
  const scalar = fc.oneof(
    fc.constantFrom(null, true, false, 0, 1, '', '1', 'x', 'a\nb', 'a\r\nb', ' ', parseExact(ID), parseExact('1e400')),
    fc.string({ unit: 'binary' }),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
  );
  const recordOf = <T>(item: fc.Arbitrary<T>) =>
    fc.array(fc.tuple(name, item), { maxLength: 4 }).map((entries) => Object.fromEntries(entries));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, scalar, fc.array(tie('value'), { maxLength: 3 }), recordOf(tie('value'))),
  }));
  const typeName = fc.constantFrom('string', 'integer', 'number', 'boolean', 'null', 'array', 'object');
  const schemas = (withRequired: boolean) =>
    fc.letrec((tie) => {
      const some = fc.array(tie('any'), { minLength: 1, maxLength: 3 });
      const optional = (keys: Record<string, fc.Arbitrary<unknown>>) =>
        fc.record(keys, { requiredKeys: Object.keys(keys).slice(0, 2) });
      return {
        any: fc.oneof(
          { maxDepth: 3 },
          fc.oneof(
            fc.record({ type: fc.oneof(typeName, fc.array(typeName)), default: value }, { requiredKeys: ['type'] }),
            fc.record({ enum: fc.array(value, { maxLength: 3 }) }),
            fc.record({ const: value }),
            fc.constantFrom(true, false, {}, { $ref: '#' }, { $ref: '#/properties/a' }),
          ),
          tie('object'),
          optional({ type: fc.constant('array'), items: tie('any'), prefixItems: some }),
          fc.oneof(fc.record({ anyOf: some }), fc.record({ oneOf: some }), fc.record({ allOf: some })),
        ),
        object: optional({
          type: fc.constant('object'),
          properties: recordOf(tie('any')),
          additionalProperties: tie('any'),
          ...(withRequired && { required: fc.array(name, { maxLength: 2 }) }),
        }),
      };
    }).object as fc.Arbitrary<object>;
  const shown = (form: Form) => canonicalJson(parseExact(jsonOf(form.root.value)));

  it('give back any JSON under any schema, also after each control has been rewritten with its own value', () => {
    fc.assert(
      fc.property(schemas(false), recordOf(value), (schema, args) => {
        const form = new Form(schema).paste(stringifyExact(args));
        assert.equal(form.input.mode, 'form');
        assert.equal(shown(form), canonicalJson(args));
        for (let at = 0, field; (field = allIn(form.root)[at]); at++) if (field.draft) field.set(field.draft);
        assert.equal(canonicalJson(parseExact(form.turnTo('json').input.json)), canonicalJson(args));
      }),
      { seed: 17, numRuns: 1000 },
    );
  });

  it('say the same after any edits, and under a schema that has changed meanwhile', () => {
    const edit = fc.record({
      at: fc.nat(),
      action: fc.nat(5),
      pick: fc.nat(),
      name,
      value,
      text: fc.constantFrom('1', '-', '{"a":', '007', 'x\ny'),
    });
    fc.assert(
      fc.property(schemas(true), schemas(false), fc.array(edit, { maxLength: 12 }), (schema, later, edits) => {
        const form = new Form(schema);
        for (const { at, action, pick, name, value, text } of edits) {
          const fields = allIn(form.root);
          const field = fields[at % fields.length]!;
          const typed = /text|number|json/.test(field.variant.kind) && ({ kind: field.variant.kind, text } as Draft);
          [
            () => field.path && field.set(typed || draftOfJson(stringifyExact(value))),
            () => field.pick(field.variants[pick % field.variants.length]!.label),
            () => field.add?.(),
            () => field.rename?.(name),
            () => field.remove?.(),
            () => field.set(undefined),
          ][action]!();
        }
        const sent = form.sent;
        assert.equal(form.turnTo('json').turnTo('form').sent, sent);
        if (faultsIn(form.root).length > 0) return;
        assert.equal(form.turnTo('json').sent, sent);
        form.paste(` ${sent}`).use(later);
        assert.equal(shown(form), canonicalJson(parseExact(sent)));
      }),
      { seed: 17, numRuns: 1000 },
    );
  });
});

describe('a form for a hostile schema', () => {
  const ref = (name: string | number) => ({ $ref: `#/$defs/${name}` });
  const chain = (length: number, link: (next: object) => object) => ({
    ...object({ a: ref(0), plain: string }, ['a']),
    $defs: Object.fromEntries(times(length, (at) => [at, link(at + 1 < length ? ref(at + 1) : string)])),
  });
  const names = times(40, (at) => `m${at}`);
  const wide = (member: object) => object(Object.fromEntries(names.map((name) => [name, { ...member }])), names);
  const HOSTILE = {
    'requires itself forty times': { ...object({ a: ref(0), plain: string }, ['a']), $defs: { 0: wide(ref(0)) } },
    'refers to itself alone': { ...object({ a: ref(0), plain: string }), $defs: { 0: ref(0) } },
    'has a chain of 20,000 references': chain(20_000, (next) => next),
    'doubles its alternatives 60 times': chain(60, (next) => ({ anyOf: [next, { ...next }] })),
    'multiplies 60 unions': object({
      a: { allOf: times(60, () => ({ anyOf: [{ ...string }, { ...integer }] })) },
      plain: string,
    }),
    'uses a list of 100,000 types 3,000 times': {
      ...object({ plain: string, ...Object.fromEntries(times(3000, (at) => [at ? `m${at}` : 'a', ref(0)])) }),
      $defs: { 0: { type: times(100_000, () => 'string') } },
    },
    'has 100,000 choices': object({ a: { enum: times(100_000, String) }, plain: string }),
    'repeats a long description': chain(50, (next) => wide({ ...next, description: 'x'.repeat(5000) })),
  };

  for (const [what, schema] of Object.entries(HOSTILE)) {
    it(`stays small and takes any value if the schema ${what}`, () => {
      const form = new Form(schema);
      assert.ok(JSON.stringify(form.shapes).length < 8e6);
      assert.ok(allIn(form.root).length < 4000);
      assert.equal(form.at('plain').variant.kind, 'text');
      assert.equal(form.paste('{"a":"x"}').sent, '{"a":"x"}');
    });
  }

  it('holds a huge value in one field', () => {
    const json = JSON.stringify({ rows: times(50_000, (id) => ({ id })) });
    const form = new Form(object({ rows: listOf(object({ id: integer })) })).paste(json);
    assert.deepEqual([allIn(form.root).length, form.at('rows').note, form.sent], [2, undefined, json]);
  });
});

describe('the forms of published tools', () => {
  /** Enters something everywhere, down to a depth from which on only what is required is entered. */
  function fill(form: Form) {
    for (let at = 1, field; (field = allIn(form.root)[at]); at++) {
      const { variant, path, shape } = field;
      if (!field.isRequired && path.split(/[.[]/).length > 3) continue;
      if (variant.kind === 'choice') field.set(draftOfJson(variant.choices[0]!.json));
      else if (variant.kind === 'object') field.set(field.draft ?? emptyOf(variant));
      else if (variant.kind === 'list') {
        const length = Math.max(variant.least, variant.leading.length, 1);
        field.set({ kind: 'list', items: times(length, () => undefined), isItemized: true });
      } else field.set({ kind: variant.kind, text: '1' });
      assert.notEqual(variant.kind, 'json', `${path} ${shape.description}`);
    }
  }

  it('can be filled in with no JSON, and give arguments of the right structure', async function () {
    const data = readToolSearchData(resolve(__dirname, '../../../../shared/tool-search'));
    if (!data) return this.skip();
    const LEFT_TO_THE_SERVER =
      /^(pattern|(min|max)Length|(exclusiveM|m)(in|ax)imum|multipleOf|uniqueItems|minProperties)$/;
    for (const { name, inputSchema } of Object.values(data.corpus).flat()) {
      const schema = await listed(inputSchema);
      const form = new Form(schema);
      const declared = Object.keys((schema.properties as object) ?? {});
      for (const member of declared)
        assert.ok(
          form.root.children!.some((field) => field.name === member),
          `${name} ${member}`,
        );
      fill(form);
      assert.deepEqual(
        faultsIn(form.root).map(({ path }) => `${name} ${path}`),
        [],
      );
      const loose = JSON.parse(JSON.stringify({ ...schema, $schema: undefined }), (key, value) =>
        LEFT_TO_THE_SERVER.test(key) && typeof value !== 'object' ? undefined : value,
      );
      const validate = new Ajv({ strict: false, validateFormats: false, meta: false, validateSchema: false }).compile(
        loose,
      );
      assert.ok(validate(JSON.parse(form.sent)), `${name}: ${JSON.stringify(validate.errors)}`);
    }
  });
});
