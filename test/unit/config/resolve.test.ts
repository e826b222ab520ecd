import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { resolveServer } from '../../../src/config/resolve';
import { secretNames } from '../../../src/config/template';
import type { ResolveContext } from '../../../src/config/types';
import type { ServerEntry } from '../../../src/contracts/config';

describe('resolveServer', () => {
  const home = resolve('/home/me');
  let root: string;
  let folder: string;
  before(() => {
    root = mkdtempSync(join(tmpdir(), 'patchbay-resolve-'));
    folder = join(root, 'my project');
    mkdirSync(folder);
  });
  after(() => rmSync(root, { recursive: true }));

  const attempt = (entry: ServerEntry, context: Partial<ResolveContext> = {}) =>
    resolveServer(entry, {
      folder,
      base: folder,
      home,
      env: { T: 'host-value' },
      secrets: new Map([['s', 'stored-value']]),
      ...context,
    });
  async function server(entry: ServerEntry, context?: Partial<ResolveContext>): Promise<any> {
    const resolution = await attempt(entry, context);
    assert.ok('server' in resolution, JSON.stringify(resolution));
    return resolution.server;
  }
  async function problem(entry: ServerEntry, context?: Partial<ResolveContext>) {
    const resolution = await attempt(entry, context);
    assert.ok('problem' in resolution);
    return resolution.problem.message;
  }

  it('carries `dev` to the launch, with globs and paths from the folder', async () => {
    const watch = ['./src/**/*.ts', '${workspaceFolder}/lib', '!${workspaceFolder}/src/*.test.ts'];
    const debug = { type: 'debugpy', debugpyPath: '.venv/bin/debugpy' } as const;
    const { launch, described } = await server({ command: 'python', cwd: 'sub', dev: { watch, debug } });
    assert.deepEqual(launch.dev, {
      watch: { folder, patterns: ['src/**/*.ts', 'lib', '!src/*.test.ts'] },
      debug: { type: 'debugpy', debugpyPath: join(folder, '.venv/bin/debugpy') },
    });
    assert.deepEqual(described.dev, launch.dev);
    const remote = await server({ url: 'http://localhost:1/', dev: { watch: '*.py', debug } });
    assert.deepEqual(remote.launch.dev, { watch: { folder, patterns: ['*.py'] } });
    assert.match(await problem({ command: 'a', dev: { watch: '${secret:s}' } }), /"dev" cannot hold a secret/);
  });

  it('describes a `dev` that does nothing as if it were not there', async () => {
    const plain = await server({ command: 'node' });
    assert.ok(!('dev' in plain.described));
    for (const dev of [{}, { watch: [] }, { watch: '!*.md' }])
      assert.deepEqual((await server({ command: 'node', dev })).described, plain.described);
  });

  it('expands alike in every field', async () => {
    const text = '${env:T}.${T}.${U:-fallback}.${U:-${T}}.${secret:s}';
    const value = 'host-value.host-value.fallback.host-value.stored-value';
    const local = await server({ command: text, args: [text], cwd: text, env: { A: text } });
    assert.deepEqual(local.launch, {
      kind: 'stdio',
      command: value,
      args: [value],
      cwd: join(folder, value),
      env: { A: value },
      protocol: 'legacy',
    });
    const { launch } = await server({ url: `https://a.test/${text}`, headers: { A: text }, oauth: { clientId: text } });
    assert.deepEqual([launch.url, launch.headers.A, launch.oauth.clientId], [`https://a.test/${value}`, value, value]);
  });

  it('expands once, and keeps escaped text', async () => {
    const { launch } = await server(
      { command: 'x', args: ['$${T}', '${A}', '$T', '${'] },
      { env: { A: '${secret:s}' } },
    );
    assert.deepEqual(launch.args, ['${T}', '${secret:s}', '$T', '${']);
  });

  it('gives native folders, expands only a leading ~, and starts a relative command at its cwd', async () => {
    const { launch } = await server({
      command: './s.sh',
      cwd: '~/x',
      args: ['${workspaceFolder}', '${userHome}', '~/y', 'a~b', '~b'],
    });
    assert.deepEqual([launch.command, launch.cwd], [join(home, 'x', 's.sh'), join(home, 'x')]);
    assert.deepEqual(launch.args, [folder, home, `${home}/y`, 'a~b', '~b']);
    assert.equal((await server({ command: 'x', cwd: '${workspaceFolder}' })).launch.cwd, folder);
  });

  it('names each reference that has no value', async () => {
    assert.match(
      await problem({ url: 'https://a.test', headers: { A: 'Bearer ${env:U}' } }),
      /\$\{env:U\} in "headers.A" is not set/,
    );
    assert.match(await problem({ command: 'x', args: ['${constructor}', '${a b}'] }), /\$\{constructor\}.*\$\{a b\}/);
    assert.match(
      await problem({ command: 'x', cwd: '${workspaceFolder}' }, { folder: undefined }),
      /no folder is open/,
    );
  });

  it('leaves out a variable or header whose optional reference is not set', async () => {
    const fields = { A: '${env:U?}', B: 'b ${T?}', C: '${U:-}' };
    assert.deepEqual((await server({ command: 'x', env: fields })).launch.env, { B: 'b host-value', C: '' });
    assert.deepEqual((await server({ url: 'http://a', headers: fields })).launch.headers, { B: 'b host-value', C: '' });
  });

  it('takes variables from an envFile in any encoding, for a remote server too', async () => {
    const text =
      '\uFEFF# note\r\nexport T = from-file # why\r\nPASSWORD=a#b\r\nQ="one\\ntwo"\r\nnonsense\r\nA=file\r\n';
    writeFileSync(join(folder, '.env'), Buffer.from(text, 'utf16le'));
    const { launch } = await server({ command: 'x', envFile: '.env', env: { A: '${A}+own' }, args: ['${A}'] });
    assert.deepEqual(
      [launch.env, launch.args],
      [{ T: 'from-file', PASSWORD: 'a#b', Q: 'one\ntwo', A: 'file+own' }, ['file+own']],
    );
    const remote = await server({ url: 'https://a.test', envFile: '.env', headers: { A: 'Bearer ${T}' } });
    assert.equal(remote.launch.headers.A, 'Bearer from-file');
  });

  it('names a file that is missing or of the wrong kind, and lists it for watching', async () => {
    assert.deepEqual((await attempt({ command: 'x', envFile: 'gone' })).files, [join(folder, 'gone')]);
    assert.match(await problem({ command: 'x', envFile: 'gone' }), /gone does not exist/);
    assert.match(await problem({ command: 'x', envFile: '.' }), /not a regular file/);
    writeFileSync(join(folder, 'ca.pem'), 'nothing');
    assert.match(await problem({ url: 'https://a.test', caFile: 'ca.pem' }), /no PEM certificate/);
  });

  it('refuses what a value makes illegal, without quoting it', async () => {
    const secrets = new Map([['s', 'hidden\r\nX: y']]);
    const messages = [
      await problem({ url: '${secret:s}' }, { secrets }),
      await problem({ url: 'http://a', headers: { A: '${secret:s}' } }, { secrets }),
    ];
    assert.match(messages.join(), /"url" is not an http.*"headers.A" holds a line break/);
    assert.doesNotMatch(messages.join(), /hidden/);
  });

  it('describes a server the same before and after its secret is entered', async () => {
    const entry = { url: 'https://${secret:s}.a.test/${T}', headers: { A: '${U:-${secret:other}}' } };
    const waiting = await server(entry, { secrets: new Map() });
    const ready = await server(entry, {
      secrets: new Map([
        ['s', 'x'],
        ['other', 'y'],
      ]),
    });
    assert.deepEqual(
      [waiting.launch, waiting.described, secretNames(entry)],
      [undefined, ready.described, ['s', 'other']],
    );
  });

  it('describes a host variable by its name, unless it forms the command or the origin', async () => {
    const url = async (url: string, V: string) => (await server({ url }, { env: { V } })).described.url;
    assert.equal(await url('https://a.test${V}', '/path'), 'https://a.test${env:V}');
    assert.equal(await url('https://a.test${V}', '.b.test'), 'https://a.test.b.test');
    assert.equal(await url('https://me:${V}@a.test', 'word'), 'https://me:${env:V}@a.test');
    assert.equal(await url('https://${V}@a.test', 'b.test/'), 'https://b.test/@a.test');
    const { described, hostVariables } = await server({ command: '${T}', args: ['${T}', '$${env:T}'] });
    assert.deepEqual(
      [described.command, described.args, hostVariables],
      ['host-value', ['${env:T}', '$${env:T}'], ['T']],
    );
  });

  it('describes the folder of a relative command by its value', async () => {
    const command = async (V: string) =>
      (await server({ command: './run', cwd: '${V}' }, { env: { V } })).described.command;
    assert.equal(await command('one'), join(folder, 'one', 'run'));
  });

  it('lists each credential bare, from whatever source', async () => {
    writeFileSync(join(folder, '.env'), 'FILE_TOKEN=from-the-file\nDEBUG=1');
    const entry = {
      command: 'x',
      envFile: '.env',
      args: [
        '--api-key',
        '${T}',
        'postgres://me:p%40ssword@db',
        '${MY_TOKEN}',
        '--header',
        'Authorization: Bearer literal-one',
      ],
      env: { A: '${secret:s}', MAX_TOKENS: '128000' },
    };
    const { credentials } = await server(entry, { env: { T: 'host-value', MY_TOKEN: 'named-so' } });
    assert.deepEqual(credentials.sort(), [
      'from-the-file',
      'host-value',
      'literal-one',
      'named-so',
      'p%40ssword',
      'p@ssword',
      'stored-value',
    ]);
  });
});
