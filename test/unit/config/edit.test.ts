import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseDocument } from '../../../src/config/document';
import { applyChanges } from '../../../src/config/edit';
import type { ConfigChange } from '../../../src/config/types';
import type { ServerEntry } from '../../../src/contracts/config';

const set = (id: string, fields: ServerEntry): ConfigChange => ({
  kind: 'update',
  id,
  change: (entry) => ({ ...entry, ...fields }),
});
const replace = (text: string, entry: ServerEntry, newId?: string) =>
  applyChanges(text, [
    { kind: 'replace', id: 'a', revision: parseDocument(text).servers.get('a')!.revision, entry, newId },
  ]);
const around = (entry: string) => `{ "version": 3, "mcpServers": { "a": ${entry} } }`;
const entriesOf = (text: string) =>
  Object.fromEntries([...parseDocument(text).servers].map(([id, { entry }]) => [id, entry]));

describe('an edit', () => {
  const lines = [
    '// ours',
    '{',
    '\t"version": 3,',
    '\t"team": { "keep": true },',
    '\t"mcpServers": {',
    '\t\t"a": {',
    '\t\t\t"command": "x", // why',
    '\t\t\t"env": { "T": "${env:T}" },',
    '\t\t},',
    '\t\t// "parked": { "command": "y" }',
    '\t},',
    '}',
  ];
  const text = lines.join('\r\n');

  it('adds and switches a server in the style of the file, around comments and unknown keys', () => {
    const changed = applyChanges(text, [
      { kind: 'add', id: 'b', entry: { command: 'z' } },
      set('a', { enabled: false }),
    ]);
    const expected = lines
      .toSpliced(10, 0, '\t\t"b": {', '\t\t\t"command": "z"', '\t\t},')
      .toSpliced(8, 0, '\t\t\t"enabled": false,');
    assert.equal(changed, expected.join('\r\n'));
  });

  it('removes a server and leaves the rest, references included, byte for byte', () => {
    const added = applyChanges(text, [{ kind: 'add', id: 'b', entry: { command: 'z' } }]);
    assert.equal(applyChanges(added, [{ kind: 'remove', id: 'b' }]), text);
  });

  it('saves version 3, unless it changes nothing', () => {
    const old = '{\n  "mcpServers": { "a": { "command": "x" } }\n}';
    assert.equal(applyChanges(old, [set('a', {})]), old);
    assert.equal(
      applyChanges(old, [set('a', { command: 'y' })]),
      old.replace('{', '{\n  "version": 3,').replace('"x"', '"y"'),
    );
    assert.equal(
      applyChanges(around('{"command":"x"}').replace('3', '2'), [set('a', { command: 'y' })]),
      around('{"command":"y"}'),
    );
  });

  const cases: [string, string, ServerEntry, string][] = [
    [
      '"disabled" only when it switches',
      '{ "disabled": true, "type": "stdio", "command": "x" }',
      { enabled: true },
      '{ "enabled": true, "type": "stdio", "command": "x" }',
    ],
    [
      'no command line when it switches',
      '{ "command": "x y" }',
      { enabled: false },
      '{ "command": "x y", "enabled": false }',
    ],
    [
      'a command line when its arguments change',
      '{ "command": "x y" }',
      { args: ['z'] },
      '{ "command": "x", "args": ["z"] }',
    ],
    [
      'a renamed key in its place',
      '{ "environment": { /* c */ "A": "1" }, "command": "x" }',
      { env: { A: '2' } },
      '{ "env": { /* c */ "A": "2" }, "command": "x" }',
    ],
    [
      'no number beside a changed variable',
      '{ "command": "x", "env": { "A": 1 } }',
      { env: { A: '1', B: '2' } },
      '{ "command": "x", "env": { "A": 1, "B": "2" } }',
    ],
    [
      'nothing around a new list item',
      '{ "command": "x", "args": ["a" /* 1 */, "c" /* 3 */] }',
      { args: ['a', 'b', 'c'] },
      '{ "command": "x", "args": ["a" /* 1 */, "b", "c" /* 3 */] }',
    ],
    [
      'no unknown key in the options',
      '{ "url": "http://a", "oauth": { "x": 1, "clientId": "i" } }',
      { oauth: { clientId: 'j' } },
      '{ "url": "http://a", "oauth": { "x": 1, "clientId": "j" } }',
    ],
  ];
  for (const [name, before, fields, after] of cases) {
    it(`rewrites ${name}`, () => assert.equal(applyChanges(around(before), [set('a', fields)]), around(after)));
  }

  it('renames, repairs an invalid entry, and turns a command into a URL', () => {
    assert.equal(replace(text, entriesOf(text).a!, 'b'), text.replace('"a"', '"b"'));
    for (const before of ['{ "type": "ws", "url": 1, "note": 1 }', '{ "type": "sse", "command": "x" }', 'null']) {
      assert.deepEqual(entriesOf(replace(around(before), { url: 'http://a' })), { a: { url: 'http://a' } });
    }
  });

  it('changes the one of two equal names that counts, and removes both', () => {
    const twice = around('{ "command": "x" }, "a": { "command": "y" }');
    assert.equal(applyChanges(twice, [set('a', { command: 'z' })]), twice.replace('"y"', '"z"'));
    assert.deepEqual(entriesOf(applyChanges(twice, [{ kind: 'remove', id: 'a' }])), {});
  });

  it('refuses a taken or reserved name, an invalid entry and a stale revision', () => {
    const add =
      (id: string, entry: ServerEntry = { command: 'x' }) =>
      () =>
        applyChanges(text, [{ kind: 'add', id, entry }]);
    assert.throws(add('a'), /exists already/);
    assert.throws(add('__proto__'), /reserved word/);
    assert.throws(add('b', { url: 'ftp://a' }), /http:\/\//);
    assert.throws(
      () => applyChanges(text, [{ kind: 'replace', id: 'a', revision: 'old', entry: { command: 'x' } }]),
      /in the meantime/,
    );
  });
});

describe('any edit of any layout', () => {
  const word = fc.oneof(
    fc.constantFrom('a', 'b', '//', '/*', ',', '"', '}', '\\', 'é😀'),
    fc.string({ maxLength: 4 }).map((text) => text.replaceAll('$', '')),
  );
  const entry = fc.record(
    {
      command: fc.constantFrom('x', 'y'),
      args: fc.array(word, { maxLength: 4 }),
      env: fc.dictionary(fc.constantFrom('A', 'B', 'C'), word, { noNullPrototype: true }),
      enabled: fc.boolean(),
    },
    { requiredKeys: ['command'], noNullPrototype: true },
  );
  const gaps = fc.infiniteStream(
    fc.constantFrom('', '', ' ', '\n', '\r\n\t', '\n    ', ' /* §, } */ ', ' // §, "x": { \n', '\n  // §\r\n'),
  );
  const id = fc.constantFrom('a', 'b', 'c/d');

  /** JSON with a random gap between all tokens, numbered comments and some trailing commas. `«»` marks one server. */
  function layOut(value: unknown, stream: Iterator<string>, marked: string): string {
    let comments = 0;
    const gap = () => (stream.next().value as string).replace('§', () => `#${comments++}#`);
    const write = (item: unknown): string => {
      if (typeof item !== 'object' || item === null) return JSON.stringify(item);
      const isList = Array.isArray(item);
      const members = Object.entries(item).map(([key, member]) => {
        const [open, close] = key === marked ? '«»' : ['', ''];
        return `${gap()}${open}${isList ? '' : `${JSON.stringify(key)}${gap()}:${gap()}`}${write(member)}${close}${gap()}`;
      });
      const trailing = members.length > 0 && gap() === '' ? ',' : '';
      return `${isList ? '[' : '{'}${members.join(',')}${trailing}${gap()}${isList ? ']' : '}'}`;
    };
    return gap() + write(value) + gap();
  }

  function check(
    verify: (servers: Record<string, ServerEntry>, id: string, next: ServerEntry, parts: string[]) => void,
  ) {
    const property = fc.property(
      fc.dictionary(id, entry, { noNullPrototype: true }),
      id,
      entry,
      gaps,
      (servers, id, next, stream) => {
        const parts = layOut({ version: 3, mcpServers: servers, other: [1] }, stream, id).split(/[«»]/);
        verify(servers, id, next, parts);
      },
    );
    fc.assert(property, { seed: 4, numRuns: 500 });
  }

  /** Whether `longer` is `shorter` with one stretch put in, and at most one comma before it. */
  function differsByOneStretch(shorter: string, longer: string): boolean {
    let head = 0;
    while (head < shorter.length && shorter[head] === longer[head]) head++;
    return (
      longer.endsWith(shorter.slice(head)) ||
      (longer[head] === ',' && differsByOneStretch(shorter.slice(head), longer.slice(head + 1)))
    );
  }

  it('changes no byte outside the server that it updates', () =>
    check((servers, id, next, parts) => {
      fc.pre(id in servers);
      const after = applyChanges(parts.join(''), [{ kind: 'update', id, change: () => next }]);
      assert.deepEqual(entriesOf(after), { ...servers, [id]: next });
      assert.ok(after.startsWith(parts[0]) && after.endsWith(parts[2]));
    }));

  it('only puts bytes in when it adds a server, or a field', () =>
    check((servers, id, next, parts) => {
      const before = parts.join('');
      const change: ConfigChange = id in servers ? set(id, { cwd: 'z' }) : { kind: 'add', id, entry: next };
      const after = applyChanges(before, [change]);
      assert.deepEqual(entriesOf(after), { ...servers, [id]: id in servers ? { ...servers[id], cwd: 'z' } : next });
      assert.ok(differsByOneStretch(before, after), after);
    }));

  it('takes only the server, its comma and the space before it when it removes one', () =>
    check((servers, id, _next, parts) => {
      fc.pre(id in servers);
      const after = applyChanges(parts.join(''), [{ kind: 'remove', id }]);
      assert.deepEqual(entriesOf(after), Object.fromEntries(Object.entries(servers).filter(([key]) => key !== id)));
      const withoutOneComma = (text: string) => [
        text,
        ...[...text.matchAll(/,/g)].map(({ index }) => text.slice(0, index) + text.slice(index + 1)),
      ];
      const heads = [parts[0], parts[0].replace(/(?:\r?\n[ \t]*| )$/, '')];
      assert.ok(heads.flatMap((head) => withoutOneComma(head + parts[2])).includes(after), after);
    }));
});
