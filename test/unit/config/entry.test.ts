import assert from 'node:assert/strict';
import Ajv from 'ajv';
import { fileErrorOf, parseDocument } from '../../../src/config/document';
import { idProblem, normalizeEntry } from '../../../src/config/entry';
import { configJsonSchema } from '../../../src/config/jsonSchema';

describe('normalizeEntry', () => {
  const understood: [string, object, object][] = [
    ['type and disabled', { type: 'stdio', command: 'x', disabled: true }, { command: 'x', enabled: false }],
    ['type: sse', { type: 'SSE', url: 'http://a' }, { url: 'http://a', transport: 'sse' }],
    ['type: http, which falls back', { type: 'http', serverUrl: ' http://a ' }, { url: 'http://a' }],
    ['httpUrl', { httpUrl: 'http://a' }, { url: 'http://a', transport: 'streamable-http' }],
    ['a nested transport', { transport: { type: 'stdio', command: 'x', args: ['a'] } }, { command: 'x', args: ['a'] }],
    ['a command line', { command: 'A=1 npx -y "a b" ' }, { command: 'npx', args: ['-y', 'a b'], env: { A: '1' } }],
    ['a command line before args', { args: ['b'], command: 'uv run' }, { command: 'uv', args: ['run', 'b'] }],
    ['a path with a space', { command: 'C:\\Program Files\\x.exe' }, { command: 'C:\\Program Files\\x.exe' }],
    ['a quoted path', { command: '"C:\\A B\\x.exe" C:\\y' }, { command: 'C:\\A B\\x.exe', args: ['C:\\y'] }],
    [
      'a command list',
      { command: ['x', 1], environment: { A: 2, B: null } },
      { command: 'x', args: ['1'], env: { A: '2' } },
    ],
    ['a command object', { command: { path: 'x', args: [], env: null } }, { command: 'x', args: [] }],
    ['letter case', { Command: 'x', ENV_FILE: '.env' }, { command: 'x', envFile: '.env' }],
    ['an input', { command: 'x', args: ['${input:my key}'] }, { command: 'x', args: ['${secret:my_key}'] }],
    [
      'auth',
      { url: 'http://a', auth: { CLIENT_ID: 'i', scopes: 'a b' } },
      { url: 'http://a', oauth: { clientId: 'i', scopes: ['a', 'b'] } },
    ],
  ];
  for (const [name, raw, entry] of understood) {
    it(`understands ${name}`, () => assert.deepEqual(normalizeEntry(raw), { entry, problems: [] }));
  }

  const refused: [string, RegExp][] = [
    ['"npx"', /must be an object/],
    ['{ "command": " " }', /"command" must not be empty/],
    ['{ "comand": "x" }', /Is "comand" meant to be "command"/],
    ['{ "command": "x", "url": "http://a" }', /either a "command" or a "url"/],
    ['{ "url": "file:///etc/hosts" }', /http:\/\/ or https:\/\//],
    ['{ "url": "ftp://${HOST}/" }', /http:\/\/ or https:\/\//],
    ['{ "url": "http://a", "type": "ws" }', /no other transport/],
    ['{ "url": "http://a", "headers": { "A: hidden": "" } }', /^"A:…" in "headers" is not a legal header name/],
    ['{ "url": "http://a", "headers": { "A": "b\\r\\nC: d" } }', /"headers.A" must be on one line/],
    ['{ "command": "x", "env": { "A=hidden": "" } }', /^"A=…" in "env" is not a legal variable name/],
    ['{ "command": "x", "env": { "__proto__": "" } }', /"__proto__" is a reserved word/],
    ['{ "command": "x", "args": [{}] }', /"args\[0\]" must be text/],
    ['{ "command": "x", "enabled": true, "disabled": true }', /contradicts/],
    ['{ "command": "x", "enabled": "false" }', /true or false/],
    ['{ "command": "a | b" }', /needs a shell/],
    ['{ "command": "a \\"b" }', /does not close/],
    ['{ "command": "x", "timeouts": { "callSeconds": 600000 } }', /is in seconds/],
  ];
  for (const [json, message] of refused) {
    it(`refuses ${json}`, () => {
      const { entry, problems } = normalizeEntry(JSON.parse(json));
      assert.equal(entry, undefined);
      assert.match(problems[0].message, message);
    });
  }

  it('keeps names as written, and refuses those that cannot be one', () => {
    assert.deepEqual(['io.github.a/b', 'My Server', '数据'].filter(idProblem), []);
    assert.equal(['', ' ', '__proto__', 'constructor', 'a\nb', 'x'.repeat(201)].filter(idProblem).length, 6);
  });
});

describe('a config file', () => {
  const errorOf = (text: string) => {
    try {
      return void parseDocument(text);
    } catch (error) {
      return fileErrorOf(error);
    }
  };

  it('allows "protocol" by its version', () => {
    const servers = { local: { command: 'x', protocol: 'auto' }, remote: { url: 'http://a', protocol: 'auto' } };
    const read = (version?: number) => [
      ...parseDocument(JSON.stringify({ version, mcpServers: servers })).servers.values(),
    ];
    const valid = (version?: number) => read(version).flatMap(({ id, entry }) => (entry ? id : []));
    assert.deepEqual([undefined, 1, 2, 3].map(valid), [[], [], ['remote'], ['local', 'remote']]);
    assert.match(read(2)[0].problems[0].message, /Set "version": 3/);
  });

  it('loses only the invalid entry', () => {
    const { servers } = parseDocument(
      '{ "servers": { "__proto__": { "command": "x" }, "a": 1, "b": { "command": "x" } } }',
    );
    assert.deepEqual(
      [...servers.values()].map(({ entry }) => entry),
      [undefined, undefined, { command: 'x' }],
    );
  });

  it('gives an entry a revision that formatting does not change', () => {
    const revision = (entry: string) => parseDocument(`{ "mcpServers": { "a": ${entry} } }`).servers.get('a')!.revision;
    assert.equal(revision('{"command":"x","cwd":"y"}'), revision('{ "cwd": "y", /* c */ "command": "x", }'));
    assert.notEqual(revision('{"command":"x"}'), revision('{"command":"y"}'));
  });

  const unreadable: [string, RegExp][] = [
    ['{\r\n  "mcpServers": {\r\n}', /^Line 3, column 2: A closing brace/],
    ['{\n  "version": 4 }', /^Line 2, column 14: .*Update the extension/],
    ['{ "version": "3" }', /without quotes/],
    ['{ "a": "C:\\tools" , "b": "C:\\x" }', /backslash/],
    ['[]', /must hold an object/],
    ['{ "mcpServers": [] }', /must be an object/],
    ['{ "mcpServer": {} }', /Write "mcpServers"/],
    ['{ "a": { "command": "x" } }', /belong inside "mcpServers"/],
  ];
  for (const [text, message] of unreadable) {
    it(`refuses ${JSON.stringify(text)} with its place`, () => assert.match(errorOf(text)!.message, message));
  }

  it('is read up to its limits, and refused past them', () => {
    const withServers = (length: number) =>
      JSON.stringify({ mcpServers: Object.fromEntries(Array.from({ length }, (_, n) => [`s${n}`, { command: 'x' }])) });
    const nested = (depth: number) => `{ "x": ${'['.repeat(depth - 1)}${']'.repeat(depth - 1)} }`;
    assert.deepEqual([errorOf(withServers(500)), errorOf(nested(64))], [undefined, undefined]);
    assert.match(errorOf(withServers(501))!.message, /limit of 500 servers/);
    for (const depth of [65, 1_000_000]) assert.match(errorOf(nested(depth))!.message, /limit of 64 levels/);
  });

  it('has a JSON Schema that agrees with the checks', () => {
    const validate = new Ajv({ strict: false, unicodeRegExp: false }).compile(configJsonSchema());
    const accepts = (entry: object) => validate({ version: 3, mcpServers: { a: entry } });
    assert.ok(
      [
        { command: 'x', env: { A: '1' }, other: 1 },
        { url: '${URL}', oauth: { scopes: ['a'] } },
      ].every(accepts),
    );
    assert.ok(![{ command: '' }, { start: 'later' }, { headers: { 'a b': '' } }, { args: 'x' }].some(accepts));
  });
});
