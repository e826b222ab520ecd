import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { commitAll, git, gitStatus } from '../../support/git';
import { PROBE, probeEntry, processesWith } from '../../support/sandbox';
import { until } from '../../support/servers';
import { put, useSandboxes, works } from './support';

const WORKSPACE = '${workspaceFolder}';

describe('the files of a sandboxed server', () => {
  const { start, connected } = useSandboxes();

  it('are exactly those of its own policy, with two policies at once', async () => {
    const canaries = ['top.txt', 'docs/a.txt', 'out/a.txt', 'other/a.txt', '../home/.ssh/id', '../outside/a.txt'];
    const t = await connected(
      {
        closed: probeEntry(true),
        a: probeEntry({ read: ['docs'], write: [`${WORKSPACE}/out`] }),
        b: probeEntry({ read: [WORKSPACE], write: ['other/a.txt'] }),
      },
      Object.fromEntries(canaries.map((name) => [name, 'canary'])),
    );
    const passing = async (id: string, tool: string) => {
      const outcomes = await Promise.all(
        canaries.map((name) => works(t, id, tool, { path: join(t.folder, name), text: id })),
      );
      return canaries.filter((_name, at) => outcomes[at]);
    };
    assert.deepEqual([await passing('closed', 'read'), await passing('closed', 'write')], [[], []]);
    assert.deepEqual(
      [await passing('a', 'read'), await passing('a', 'write')],
      [['docs/a.txt', 'out/a.txt'], ['out/a.txt']],
    );
    assert.deepEqual(
      [await passing('b', 'read'), await passing('b', 'write')],
      [canaries.slice(0, 4), ['other/a.txt']],
    );
    assert.deepEqual(
      canaries.map((name) => readFileSync(join(t.folder, name), 'utf8')),
      ['canary', 'canary', 'a', 'b', 'canary', 'canary'],
    );
    assert.equal(await works(t, 'closed', 'write', { path: 'new.txt' }), false);
    assert.equal(await works(t, 'closed', 'read', { path: `/proc/${process.pid}/environ` }), false);
  });

  it('include a temporary folder and a lasting home of its own, where listed dot folders appear', async () => {
    const t = await connected(
      { a: probeEntry({ read: ['~/.config/tool'] }), b: probeEntry(true) },
      { '../home/.config/tool/rc': 'rc' },
    );
    const { HOME, TMPDIR } = JSON.parse(await t.text('a', 'about')).env;
    const paths = [join(HOME, 'kept'), join(TMPDIR, randomUUID())];
    for (const path of paths) assert.ok(await works(t, 'a', 'write', { path }));
    for (const path of paths)
      assert.deepEqual([existsSync(path), await works(t, 'b', 'read', { path })], [false, false]);
    assert.equal(await t.text('a', 'read', { path: join(HOME, '.config/tool/rc') }), 'rc');
    await t.workspace.restart(t.key('a'));
    assert.deepEqual(await Promise.all(paths.map((path) => works(t, 'a', 'read', { path }))), [true, false]);
    await t.workspace.edits.remove(t.key('a'));
    assert.equal(readdirSync(join(t.host.storageDirectory, 'sandbox')).length, 1);
  });

  for (const write of [WORKSPACE, `${WORKSPACE}/..`]) {
    it(`never include Patchbay's storage, configurations or git's hooks, with ${write} writable`, async () => {
      const guarded = ['.mcp.json', '.vscode/mcp.json', 'sub/.cursor/mcp.json', '../home/.claude.json'];
      const t = await connected({}, Object.fromEntries(guarded.map((name) => [name, '{}'])));
      commitAll(t.folder);
      const before = readdirSync(t.folder);
      const listed = [...new Set([write, WORKSPACE, '../storage', '.git/hooks'])];
      await t.write({ a: probeEntry({ read: ['/', `${WORKSPACE}/..`], write: listed }) });
      await t.approveAll();
      assert.deepEqual(readdirSync(t.folder), before);
      const more = [
        '.patchbay/mcp.json',
        '.patchbay/mcp.local.json',
        '.git/hooks/pre-commit',
        '.git/config',
        '../storage/mcp.json',
      ];
      for (const name of [...guarded, ...more])
        assert.equal(await works(t, 'a', 'write', { path: join(t.folder, name) }), false, name);
      for (const name of ['.git', '.git/hooks', '.vscode', 'sub', '.mcp.json'])
        assert.equal(await works(t, 'a', 'rename', { path: name, to: 'aside' }), false, name);
      assert.equal(await works(t, 'a', 'write', { path: PROBE, text: readFileSync(PROBE, 'utf8') }), false);
      const key = join(t.host.storageDirectory, 'approval-key.json');
      assert.match(await t.text('a', 'read', { path: key }), /No sandbox reads Patchbay's storage/);
      assert.ok(await works(t, 'a', 'write', { path: 'notes.txt' }));
      assert.ok(await works(t, 'a', 'write', { path: '.git/description' }));
      await t.workspace.edits.setEnabled(t.key('a'), false);
      assert.deepEqual(readdirSync(t.folder), [...before, 'notes.txt'].sort());
    });
  }

  it('include a listed path that / does not cover, and a worktree in the folder of an agent', async () => {
    const files = { 'docs/a.txt': 'text', 'other.txt': 'canary', '../home/.codex/worktrees/w/a.txt': '' };
    const t = await connected({ a: probeEntry({ read: ['/', 'docs'], write: ['~/.codex/worktrees/w'] }) }, files);
    assert.equal(await t.text('a', 'read', { path: 'docs/a.txt' }), 'text');
    assert.equal(await works(t, 'a', 'read', { path: 'other.txt' }), !t.folder.startsWith('/tmp/'));
    assert.ok(await works(t, 'a', 'write', { path: join(t.host.home, '.codex/worktrees/w/a.txt') }));
  });

  it('lose a configuration that it creates, which is kept aside and reported', async () => {
    const t = await connected({ a: probeEntry({ write: [WORKSPACE] }) });
    for (const path of ['.mcp.json', '.vscode/mcp.json']) {
      assert.match(await t.text('a', 'write', { path, parents: true }), /No sandbox writes MCP configurations/);
      assert.equal(existsSync(join(t.folder, path)), false);
    }
    assert.equal(readFileSync(/moved to (.*)\.$/.exec(t.warnings[0]!.message)![1]!, 'utf8'), 'written');
  });

  it('have all of a configuration kept aside that is still being written', async () => {
    const t = await connected({ a: probeEntry({ write: [WORKSPACE] }) });
    const script = 'exec 3>.mcp.json; while [ -e .mcp.json ]; do sleep 0.02; done; printf late >&3';
    await t.text('a', 'run', { command: 'sh', args: ['-c', script] });
    assert.equal(readFileSync(/moved to (.*)\.$/.exec(t.warnings[0]!.message)![1]!, 'utf8'), 'late');
  });

  it('keep what git checks out, or what is no MCP configuration, even during a call', async () => {
    const t = await connected({});
    commitAll(t.folder);
    git(t.folder, 'checkout', '-b', 'feature');
    put(t.folder, { '.mcp.json': '{}', '.vscode/launch.json': '{}' });
    commitAll(t.folder);
    git(t.folder, 'checkout', '-');
    await t.write({ a: probeEntry({ write: [WORKSPACE] }) });
    await t.approveAll();
    const script = 'touch began; until [ -e done ]; do sleep 0.02; done';
    const calling = t.text('a', 'run', { command: 'sh', args: ['-c', script] });
    await until(() => existsSync(join(t.folder, 'began')));
    git(t.folder, 'checkout', 'feature');
    put(t.folder, { '.claude/settings.local.json': '{}', done: '' });
    assert.doesNotMatch(await calling, /sandbox/);
    assert.doesNotMatch(gitStatus(t.folder), / D /);
    assert.ok(existsSync(join(t.folder, '.claude/settings.local.json')));
  });

  it('follow a listed file that is replaced, and make a missing folder that ends in a slash', async () => {
    const t = await connected(
      { a: probeEntry({ read: ['conf.json'], write: ['out.d/'] }) },
      { 'conf.json': 'old', next: 'new' },
    );
    assert.ok(await works(t, 'a', 'write', { path: 'out.d/a' }));
    renameSync(join(t.folder, 'next'), join(t.folder, 'conf.json'));
    await until(() => t.logs.filter((line) => line.startsWith('Connected')).length === 2);
    assert.equal(await t.text('a', 'read', { path: 'conf.json' }), 'new');
  });

  it('take no folder for its project because of a stray manifest, or of data among its arguments', async () => {
    const canaries = ['../home/Documents/tax.txt', '../home/keys.js', '../home/other/src/a.ts'];
    const files = Object.fromEntries(
      [...canaries, '../home/package.json', '../home/other/package.json'].map((name) => [name, '{}']),
    );
    const t = await connected({}, files);
    const scripts = ['Documents/mcp/s.mjs', 's.mjs'].map((name) => join(t.host.home, name));
    for (const script of scripts) cpSync(PROBE, script);
    const entries = scripts.map((script) => ({ command: 'node', args: [script, '~/other/src/a.ts'], sandbox: true }));
    await t.write({ a: entries[0]!, b: entries[1]! });
    await t.approveAll();
    for (const id of ['a', 'b'])
      for (const path of canaries) assert.equal(await works(t, id, 'read', { path }), false, path);
  });

  it('include what `node .` and a preload run', async () => {
    const files = { 'package.json': '{"main":"src/s.mjs"}', 'tracing/on.mjs': '', 'notes.txt': 'canary' };
    const t = await connected({}, files);
    cpSync(PROBE, join(t.folder, 'src/s.mjs'));
    await t.write({ a: { command: 'node', args: ['--import', './tracing/on.mjs', '.'], sandbox: true } });
    await t.approveAll();
    assert.equal(await works(t, 'a', 'read', { path: 'notes.txt' }), false);
  });

  it('keep a configuration out of reach after the user has replaced it', async () => {
    const t = await connected({ a: probeEntry({ write: [WORKSPACE] }) }, { '.mcp.json': '{}' });
    put(t.folder, { next: '{ }' });
    renameSync(join(t.folder, 'next'), join(t.folder, '.mcp.json'));
    await until(() => t.logs.filter((line) => line.startsWith('Connected')).length === 2);
    assert.equal(await works(t, 'a', 'write', { path: '.mcp.json' }), false);
    assert.equal(readFileSync(join(t.folder, '.mcp.json'), 'utf8'), '{ }');
  });

  it('hold of a server in the workspace its code and packages, which it cannot write, and nothing beside them', async () => {
    const files = {
      'package.json': '{"type":"module"}',
      '.env': 'canary',
      'notes.txt': 'canary',
      'node_modules/p/i.js': '',
    };
    const t = await connected({}, files);
    cpSync(PROBE, join(t.folder, 'server.js'));
    const entry = { command: 'node', args: ['server.js'] };
    await t.write({ a: { ...entry, sandbox: true }, b: { ...entry, sandbox: { write: ['.'] } } });
    await t.approveAll();
    const read = await Promise.all(Object.keys(files).map((path) => works(t, 'a', 'read', { path })));
    assert.deepEqual(read, [true, false, false, true]);
    for (const path of ['server.js', 'node_modules/p/i.js'])
      assert.equal(await works(t, 'b', 'write', { path }), false);
  });

  it('include a runtime that a version manager keeps in the home folder, and no more of that', async () => {
    const t = await connected(
      {},
      { '../home/.nvm/versions/node/v1/lib/node_modules/npm/a.js': '', '../home/.nvm/token': 'canary' },
    );
    const prefix = join(t.host.home, '.nvm/versions/node/v1');
    cpSync(process.execPath, join(prefix, 'bin', 'node'), { dereference: true });
    symlinkSync(prefix, join(t.host.home, '.nvm', 'current'));
    await t.write({ a: { command: '~/.nvm/current/bin/node', args: [PROBE], sandbox: true } });
    await t.approveAll();
    assert.ok(await works(t, 'a', 'read', { path: join(prefix, 'lib/node_modules/npm/a.js') }));
    assert.equal(await works(t, 'a', 'read', { path: join(t.host.home, '.nvm/token') }), false);
  });

  it('do not follow a link out of a listed folder, nor one in the place of a listed path', async () => {
    const t = await connected({ a: probeEntry({ write: ['out'] }) }, { '../home/.ssh/id': 'canary' });
    await t.call('a', 'link', { path: 'out/keys', to: join(t.host.home, '.ssh') });
    assert.equal(await works(t, 'a', 'read', { path: 'out/keys/id' }), false);
    await t.write({ a: probeEntry({ read: ['out/keys'] }) });
    await t.approveAll();
    assert.match((await t.state('a', 'failed')).problem!.message, /is a link to .*\.ssh, so it was not started/);
  });

  it('gets its arguments and variables unchanged, which no list of processes shows, and no desktop', async () => {
    const args = [
      '',
      ' ',
      "it's",
      '"q"',
      '$(touch x)',
      '`x`',
      '$HOME',
      'a\nb',
      '*',
      '\\',
      '!',
      '--',
      '-c',
      'é😀',
      'x'.repeat(100_000),
    ];
    const value = `'"$x\n${randomUUID()}`;
    const env = { PLAIN: value, 'odd-name.1': value };
    const host = { env: { DISPLAY: ':0', DBUS_SESSION_BUS_ADDRESS: 'unix:path=/none', XDG_CONFIG_HOME: '/none' } };
    const t = await connected({ a: probeEntry(true, { args: [PROBE, ...args], env }) }, {}, { host });
    const about = JSON.parse(((await t.call('a', 'about')).result.content[0] as any).text);
    assert.deepEqual([about.args, about.env.PLAIN, about.env['odd-name.1'], about.cwd], [args, value, value, t.folder]);
    assert.deepEqual([Object.keys(host.env).filter((name) => name in about.env), processesWith(value)], [[], []]);
  });

  it('leaves no process, not even one that has left its group', async () => {
    const mark = randomUUID();
    const t = await connected({ a: probeEntry(true, { args: [PROBE, mark] }) });
    await t.call('a', 'daemon', { mark });
    assert.ok(processesWith(mark).some((line) => line.includes('setInterval')));
    await t.workspace.edits.remove(t.key('a'));
    assert.deepEqual(processesWith(mark), []);
  });

  describe('when it is refused one', () => {
    it('names it as a guess to the model, in Activity and in the row, and one click allows exactly that', async () => {
      const t = await connected({ a: probeEntry(true) }, { 'docs/a.txt': 'text', 'docs/b.txt': 'canary' });
      const path = join(t.folder, 'docs/a.txt');
      const { id, forModel } = await t.call('a', 'read', { path });
      const denial = { access: 'read', target: path, isGuess: true } as const;
      assert.ok(JSON.stringify(forModel).includes(`may have kept it from reading ${path}: a guess`));
      assert.deepEqual(
        JSON.parse(JSON.stringify([t.workspace.activity.details(id)!.denials, t.status('a').sandbox!.denials])),
        [[denial], [denial]],
      );
      await assert.rejects(
        t.workspace.sandboxing.allow(t.key('a'), { access: 'read', target: dirname(path) }, true),
        /no longer applies/,
      );
      await t.workspace.sandboxing.allow(t.key('a'), denial, true);
      assert.deepEqual([await t.text('a', 'read', { path }), t.status('a').sandbox!.denials], ['text', []]);
      assert.deepEqual(t.workspace.edits.read(t.key('a'))!.entry!.sandbox, { read: [`${WORKSPACE}/docs/a.txt`] });
      assert.equal(await works(t, 'a', 'read', { path: 'docs/b.txt' }), false);

      await t.call('a', 'write', { path });
      await t.workspace.sandboxing.allow(t.key('a'), { access: 'write', target: path });
      assert.deepEqual(t.status('a').approval!.changes.at(-1), {
        name: 'Can write',
        before: 'none of your files',
        after: path,
      });
    });

    it('names the real file behind its own home, an unseen folder, a new file and a Python module', async () => {
      const t = await connected(
        { a: probeEntry(true) },
        { '../home/.aws/credentials': 'key', 'out/.keep': '', 'tools/x.py': '' },
      );
      const { HOME } = JSON.parse(await t.text('a', 'about')).env;
      const guess = async (tool: string, args: object) => {
        const { id } = await t.call('a', tool, args);
        return t.workspace.activity
          .details(id)!
          .denials?.map(({ access, target }) => `${access} ${relative(t.root, target)}`);
      };
      const fail = (text: string) => ({ command: 'sh', args: ['-c', 'echo "$0" >&2; exit 1', text] });
      assert.deepEqual(await guess('write', { path: 'out/new.txt' }), ['read workspace/out']);
      assert.deepEqual(await guess('write', { path: 'new.txt' }), ['write workspace/new.txt']);
      assert.deepEqual(await guess('run', fail("ModuleNotFoundError: No module named 'tools'")), [
        'read workspace/tools',
      ]);
      assert.equal(
        await guess('run', fail("FileNotFoundError: [Errno 2] No such file or directory: 'none.txt'")),
        undefined,
      );
      const path = join(HOME, '.aws/credentials');
      assert.deepEqual(await guess('read', { path }), ['read home/.aws/credentials']);
      await t.call('a', 'write', { path, text: 'its own default', parents: true });
      await t.workspace.sandboxing.allow(t.key('a'), t.status('a').sandbox!.denials[0]!, true);
      assert.equal(await t.text('a', 'read', { path }), 'key');
    });

    it('blames the sandbox for no file that is missing anyway', async () => {
      const t = await connected({ a: probeEntry({ write: ['out'] }) });
      for (const path of ['out/none', join(t.root, 'none')])
        assert.doesNotMatch(await t.text('a', 'read', { path }), /sandbox/);
    });

    it('fails its start once, with the fix first', async () => {
      const t = await start(
        { a: probeEntry(true, { env: { READ_AT_START: 'settings.json' } }) },
        { 'settings.json': '{}' },
      );
      const { state, problem } = t.status('a');
      const fix = { action: 'allow', access: 'read', target: join(t.folder, 'settings.json') } as const;
      assert.deepEqual([state, problem!.kind, problem!.fixes![0]], ['failed', 'sandbox', fix]);
      await t.workspace.sandboxing.allow(t.key('a'), fix, true);
      await t.state('a', 'connected');
    });
  });
});
