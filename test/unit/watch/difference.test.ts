import assert from 'node:assert/strict';
import { differenceOf } from '../../../src/tools/difference';

const SIGNS = { added: '+', removed: '-', same: '', gap: '' };
const between = (before?: object, after?: object) =>
  differenceOf({ toolName: 'a', before: JSON.stringify(before), after: JSON.stringify(after) });
const shown = (before?: object, after?: object) =>
  between(before, after).parts.map(({ name, stretches }) => [
    name,
    ...stretches.map(({ kind, text }) => SIGNS[kind] + text.trim()),
  ]);

describe('the difference between two definitions of a tool', () => {
  it('has the words of a description and the lines of a schema, and no part that is the same', () => {
    const schema = { a: 1, b: 2, c: 3, d: 4 };
    assert.deepEqual(
      shown(
        { title: 'A', description: 'Reads a short note aloud.', inputSchema: schema },
        { title: 'A', description: 'Reads any long note aloud.', inputSchema: { ...schema, e: 5 } },
      ),
      [
        ['Description', 'Reads', '-a short', '+any long', 'note aloud.'],
        ['Input schema', '…', '"c": 3,', '"d": 4,', '+"e": 5', '}'],
      ],
    );
  });

  it('has all of a tool that came or went, whatever a server sent', () => {
    assert.deepEqual(shown(undefined, { description: 7 }), [['Description', '+7']]);
    assert.deepEqual(shown({ description: 'Gone.' }), [['Description', '-Gone.']]);
    assert.deepEqual([between(undefined, {}).kind, between({}).kind], ['added', 'removed']);
  });

  it('is cut, and says so', () => {
    const [part] = between({ description: 'a '.repeat(400_000) }, { description: 'b '.repeat(400_000) }).parts;
    assert.ok(part!.isCut && JSON.stringify(part).length < 11_000);
  });
});
