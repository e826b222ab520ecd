import assert from 'node:assert/strict';
import { headersFor, scanHeaderParams } from '../../../src/connection/discovery/headerParams';

const header = (name: unknown, type = 'string') => ({ type, 'x-mcp-header': name });

describe('x-mcp-header', () => {
  const invalid = {
    'an empty name': { properties: { a: header('') } },
    'a name with a line break': { properties: { a: header('A\nB') } },
    'a number': { properties: { a: header('A', 'number') } },
    'one name twice': { properties: { a: header('Key'), b: header('KEY') } },
    "an array's items": { properties: { a: { items: header('A') } } },
    'a branch of oneOf': { oneOf: [{ properties: { a: header('A') } }] },
    'a definition': { $defs: { a: header('A') } },
    'the root': header('A'),
  };
  for (const [what, schema] of Object.entries(invalid)) {
    it(`is invalid with ${what}`, () => assert.equal(typeof scanHeaderParams(schema), 'string'));
  }

  it('is not declared by a property or a default value of that name', () => {
    assert.deepEqual(scanHeaderParams({ properties: { 'x-mcp-header': { default: header('') } } }), []);
  });

  it('encodes what a header cannot carry as it is, and leaves out what is missing', () => {
    const sent = (value: unknown) => headersFor([{ path: ['a'], name: 'A' }], { a: value })['Mcp-Param-A'];
    assert.deepEqual(['eu west', false, -1, null].map(sent), ['eu west', 'false', '-1', undefined]);
    for (const value of ['', ' padded', 'a\r\nb', '=?base64?eA==?=']) {
      assert.equal(sent(value), `=?base64?${Buffer.from(value).toString('base64')}?=`);
    }
  });
});
