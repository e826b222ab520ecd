import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseExact, parsingMessage, stringifyExact } from '../../../src/contracts/exactJson';
import { canonicalJson, jsonLength } from '../../../src/contracts/json';
import { atOnce, inSlices } from '../../../src/contracts/steps';
import { argumentProblems } from '../../../src/tools/arguments';
import { parametersOf } from '../../../src/tools/parameters';
import { repairSchema } from '../../../src/tools/schema/repair';
import { pinText } from '../../../src/trust/pins';

const ID = '1851234567890123457';
const LONG = [
  ID,
  '9007199254740993',
  '90071992547409911',
  '19007199254740991',
  '9007199254740991.25',
  '-9223372036854775808',
  `1${'0'.repeat(30)}`,
  '0.1234567890123456789',
];
const OUT_OF_RANGE = ['1e400', '-1.5E+400', '1e-400', '12345678901234.567891e2'];
const parse = (text: string) => parseExact(text) as any;

describe('JSON with exact numbers', () => {
  it('writes back what it read, wherever numbers and their look-alikes in strings stand', () => {
    const number = fc.oneof(
      fc.constantFrom(...LONG, ...OUT_OF_RANGE),
      fc.bigInt().map(String),
      fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
    );
    const string = fc
      .string({ unit: fc.constantFrom('"', '\\', ':', ',', ' ', '[', '$1', ID) })
      .map((text) => JSON.stringify(`a${text}`));
    const { json } = fc.letrec<{ json: string }>((tie) => ({
      json: fc.oneof(
        { maxDepth: 4 },
        number,
        string,
        fc.array(tie('json')).map((items) => `[${items.join()}]`),
        fc.tuple(string, tie('json'), tie('json')).map(([key, a, b]) => `{${key}:${a},"__proto__":${b}}`),
      ),
    }));
    fc.assert(
      fc.property(json, (text) => {
        assert.equal(stringifyExact(parseExact(text)), text);
        assert.equal(JSON.stringify(parseExact(text)), JSON.stringify(JSON.parse(text)));
      }),
      { seed: 11, numRuns: 500 },
    );
  });

  it('leaves a number plain if a double gives it back', () => {
    const text = '[0.30000000000000004, 9007199254740991, 1.500000000000000000, 1E+300, 1000000000000000000]';
    assert.deepEqual(parseExact(text), JSON.parse(text));
    assert.equal(jsonLength(parse(`[${ID}]`)), ID.length + 2);
  });

  it('accepts nothing that is not JSON', () => {
    for (const text of [`{${ID}:1}`, `{${ID} :1}`, `[0${ID}]`, `[+${ID}]`, `[${ID}.]`, `[${ID}n]`, `[${ID}`])
      assert.equal(parseExact(text), undefined, text);
  });

  it("keeps the protocol's own numbers plain", () => {
    const text = `[{"params":{"progress":0.10000000000000001,"arguments":{"progress":${ID}}}}]`;
    assert.equal(stringifyExact(atOnce(parsingMessage(text))), text.replace('0.10000000000000001', '0.1'));
  });

  it('lets go of the thread only for a long message', async () => {
    assert.deepEqual(inSlices(parsingMessage('{"id":1}')), { id: 1 });
    const text = `{"result":{"structuredContent":[${Array(50_000).fill(ID).join()}]}}`;
    const parsing = inSlices(parsingMessage(text));
    assert.ok(parsing instanceof Promise);
    assert.equal(stringifyExact(await parsing), text);
  });
});

describe('a schema with long numbers', () => {
  const text = `{"type":"object","properties":{"id":{"type":"integer","exclusiveMinimum":1851234567890123456,"maximum":9223372036854775807},"shard":{"enum":[${ID},1851234567890123458]}}}`;

  it('keeps them, and repeats its choices in words', async () => {
    const { schema } = await repairSchema(parse(text));
    const words = `"description":"Exact digits: enum [${ID},1851234567890123458]."`;
    assert.equal(stringifyExact(schema), text.replace('458]', `458],${words}`));
    assert.deepEqual(parametersOf(schema)[1]?.choices, [ID, '1851234567890123458']);
  });

  it('refuses no argument that it allows, and still checks types', () => {
    assert.deepEqual(argumentProblems(parse(text), parse(`{"id":${ID},"shard":${ID}}`)), []);
    assert.match(argumentProblems({ properties: { a: { type: 'array' } } }, parse(`{"a":${ID}}`)).join(), /"number"/);
  });

  it('matches the pin that was stored with them rounded', () => {
    assert.equal(pinText({ inputSchema: parse(text) }), canonicalJson({ inputSchema: JSON.parse(text) }));
  });
});
