import assert from 'node:assert/strict';
import { existsSync, promises, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderScope, useWindows, writeConfig } from '../../support/testWindow';
import { stdioServer, until } from '../../support/servers';

describe('approval', () => {
  const start = useWindows();

  it('starts nothing before it is given, and shows what would run', async () => {
    const server = stdioServer();
    const env = { LEVEL: 'warn', WHO: '${env:USER_NAME}', KEY: '${secret:key}' };
    const t = await start({
      servers: { a: { ...server.entry, env } },
      host: { env: { ...process.env, USER_NAME: 'ann' } },
      approve: false,
    });
    const facts = new Map(t.status('a').approval!.facts.map(({ name, value }) => [name, value]));
    assert.ok(facts.get('Runs')!.includes('server.mjs'));
    assert.deepEqual(
      ['In folder', 'Variable LEVEL', 'Secret key', 'Host variables'].map((name) => facts.get(name)),
      [t.folder, 'warn', 'not set yet', 'USER_NAME'],
    );
    await assert.rejects(t.call('a', 'echo'), /not been approved/);
    await t.workspace.restart(t.key('a'));
    assert.equal((await t.workspace.settled(t.key('a'))).state, 'needs-approval');
    assert.deepEqual(server.pids(), []);
  });

  it('creates no file by reading', async () => {
    const t = await start();
    assert.deepEqual([existsSync(join(t.folder, '.patchbay')), existsSync(t.host.storageDirectory)], [false, false]);
  });

  it('refuses a hash that has gone stale, even before the watcher has noticed', async () => {
    const server = stdioServer();
    const t = await start({ servers: { a: server.entry }, approve: false });
    const { key, hash } = t.status('a').approval!;
    writeConfig(t.scope, { a: { ...server.entry, args: [...server.entry.args, 'other'] } });
    await assert.rejects(t.workspace.trust.approve(key, hash), /changed since it was shown/);
    assert.equal(t.status('a').state, 'needs-approval');
    assert.deepEqual(server.pids(), []);
  });

  it('is lost by an edit, kept by reformatting and switches, and renewed by entering a secret', async () => {
    const server = stdioServer();
    const entry = { ...server.entry, env: { A: '1', KEY: '${secret:key}' } };
    const t = await start({ servers: { a: entry }, secrets: { a: { key: 'first-secret-value' } } });
    const edited = { ...entry, args: [...entry.args, '--more'] };
    writeConfig(t.scope, { a: edited });
    const [change] = (await t.state('a', 'needs-approval')).approval!.changes;
    assert.equal(change!.after, `${change!.before} --more`);
    assert.deepEqual(t.toolNames(), []);
    await until(() => server.running().length === 0);

    await t.approveAll();
    const reordered = { timeouts: { callSeconds: 5 }, excludeTools: ['slow'], env: { KEY: '${secret:key}', A: '1' } };
    await t.write(
      `// note\n${JSON.stringify({ mcpServers: { a: { ...reordered, args: edited.args, command: edited.command } } })}`,
    );
    assert.equal(t.status('a').state, 'connected');
    assert.equal(server.pids().length, 2);

    await t.workspace.edits.setSecret(t.key('a'), 'key', 'short');
    await t.state('a', 'connected');
    assert.equal(JSON.parse(await t.text('a', 'env')).env.KEY, 'short');
  });

  it('lasts across a restart, unless the entry changed meanwhile', async () => {
    const [kept, changed] = [stdioServer(), stdioServer()];
    const first = await start({ servers: { kept: kept.entry, changed: changed.entry } });
    const t = await first.reopen(() =>
      writeConfig(first.scope, { kept: kept.entry, changed: { ...changed.entry, env: { NODE_OPTIONS: '' } } }),
    );
    await t.state('kept', 'connected');
    assert.equal(t.status('changed').state, 'needs-approval');
    assert.equal(changed.pids().length, 1);
  });

  it("covers an envFile's values, and tells of a changed credential without showing it", async () => {
    const t = await start({ servers: { a: { ...stdioServer().entry, envFile: '.env' } } });
    assert.equal(t.status('a').state, 'failed');
    writeFileSync(join(t.folder, '.env'), 'API_KEY=first-value-0123\n');
    await t.state('a', 'needs-approval');
    await t.approveAll();
    writeFileSync(join(t.folder, '.env'), 'API_KEY=second-value-0123\n');
    const { approval } = await t.state('a', 'needs-approval');
    assert.deepEqual(approval!.changes, [
      { name: 'Variable API_KEY', before: '[redacted]', after: '[redacted] (with a different value)' },
    ]);
  });

  it('notices an envFile that changes between its first reading and the start of its watch', async () => {
    const t = await start({ servers: {} });
    const path = join(t.folder, '.env');
    writeFileSync(path, 'MODE=first\n');
    const { readFile } = promises;
    promises.readFile = (async (...args: Parameters<typeof readFile>) => {
      const content = await readFile(...args);
      if (args[0] === path && String(content).includes('first')) writeFileSync(path, 'MODE=second\n');
      return content;
    }) as typeof readFile;
    try {
      await t.write({ a: { ...stdioServer().entry, envFile: '.env' } });
      const { approval } = await t.state('a', 'needs-approval');
      assert.match(JSON.stringify(approval), /MODE","value":"second"/);
    } finally {
      promises.readFile = readFile;
    }
  });

  it('says when a secret would go somewhere new, and entering one does not approve that', async () => {
    const headers = { Authorization: 'Bearer ${secret:token}' };
    const t = await start({
      servers: { a: { url: 'http://127.0.0.1:1/mcp', headers, enabled: false } },
      secrets: { a: { token: 'token-0123456789' } },
    });
    await t.write({ a: { url: 'http://127.0.0.1:2/mcp', headers } });
    assert.deepEqual(t.status('a').approval!.warnings, [
      'The secret "token" was given for http://127.0.0.1:1. Approving sends it to http://127.0.0.1:2.',
    ]);
    await t.workspace.edits.setSecret(t.key('a'), 'token', 'token-9876543210');
    assert.equal(t.status('a').state, 'needs-approval');
  });

  it('is lost when a secret changes in another way than by the user entering it', async () => {
    const entry = { ...stdioServer().entry, env: { KEY: '${secret:key}' } };
    const t = await start({ servers: { a: entry }, secrets: { a: { key: 'entered-value' } } });
    const { secrets } = t.host;
    const [name] = await secrets.keys();
    await secrets.store(name!, (await secrets.get(name!))!.replace('entered-value', 'swapped-value'));
    assert.equal((await t.state('a', 'needs-approval')).approval!.changes[0]!.name, 'Secret key');
  });

  it('warns when a mask hides part of what runs, and never hides the host', async () => {
    const env = { API_TOKEN: '--require=other', NODE_OPTIONS: '--require=other' };
    const remote = { url: 'http://127.0.0.1:10001/mcp', headers: { 'X-Api-Key': '1:10001' } };
    const t = await start({ servers: { a: { command: 'run', env }, b: remote }, approve: false });
    const hidden = (id: string) =>
      t.status(id).approval!.warnings.map((warning) => /"(.*)" is hidden/.exec(warning)?.[1]);
    assert.deepEqual([hidden('a'), hidden('b')], [['Variable NODE_OPTIONS'], ['Contacts']]);
    assert.equal(t.status('b').target, 'http://127.0.0.1:10001');
  });

  it('masks a credential that holds the start of a variable, and outlasts a path that cannot be watched', async () => {
    const t = await start();
    writeFileSync(join(t.folder, '.env'), "DB_PASSWORD='Xy7${q9Zk2mPw'\nCA=a\0b\n");
    writeFileSync(join(t.folder, 'good.env'), "DB_PASSWORD='Xy7${q9Zk2mPw'\n");
    await t.write({
      a: { command: 'run', envFile: 'good.env' },
      b: { url: 'https://127.0.0.1:1', envFile: '.env', caFile: '${env:CA}' },
    });
    assert.deepEqual(
      t.workspace.servers().map(({ state }) => state),
      ['needs-approval', 'failed'],
    );
    assert.doesNotMatch(JSON.stringify(t.workspace.servers()), /q9Zk2mPw/);
  });

  it('covers `roots: false`, which holds the filesystem server to the folder in its arguments', async () => {
    const t = await start();
    const args = [require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js'), t.host.home];
    await t.write({ a: { command: process.execPath, args, roots: false } });
    await t.approveAll();
    assert.match(await t.text('a', 'list_allowed_directories'), /home$/);
    await t.write({ a: { command: process.execPath, args } });
    assert.equal(t.status('a').approval!.changes[0]!.name, 'Workspace folders');
    await t.approveAll();
    await until(async () => (await t.text('a', 'list_allowed_directories')).endsWith('workspace'));
  });

  it('spells out invisible characters and line breaks', async () => {
    const t = await start({ servers: { a: { command: 'run', args: ['a\u202eb\nIn folder: /'] } }, approve: false });
    assert.equal(t.status('a').approval!.facts[0]!.value, 'run "a‹U+202E›b‹U+000A›In folder: /"');
  });

  it('reaches another window', async () => {
    const t = await start({ servers: { a: stdioServer().entry }, approve: false });
    const other = await t.openWindow();
    await t.approveAll();
    assert.equal((await other.state('a', 'connected')).toolCount, t.status('a').toolCount);
  });

  it('is not inherited by a server that is added under an old name', async () => {
    const server = stdioServer({ tools: ['old'] });
    const { entry } = server;
    const t = await start({ servers: { a: entry }, settings: { toolChanges: 'hold' } });
    await t.write({});
    server.update({ tools: ['new'] });
    await t.workspace.edits.add(t.scope.id, [{ id: 'a', entry }]);
    assert.equal(t.status('a').state, 'needs-approval');
    await t.approveAll();
    assert.deepEqual(t.toolNames(), ['mcp__a__new']);
  });

  it("holds for a user's server in each folder that it was approved in, with its secret and its saved list", async () => {
    const server = stdioServer();
    const first = await start({ settings: { start: 'on-demand' } });
    writeConfig(first.userScope, {
      a: { ...server.entry, env: { WHERE: '${workspaceFolder}', KEY: '${secret:key}' } },
    });
    await first.workspace.reload();
    await first.approveAll();
    const { key } = first.workspace.servers()[0]!;
    await first.configure({}, [folderScope(join(first.root, 'other'))]);
    assert.equal(first.workspace.server(key)!.state, 'needs-approval');
    await first.approveAll();
    await first.workspace.edits.setSecret(key, 'key', 'entered-in-the-other-folder');
    await first.workspace.settled(key);

    const second = await first.openWindow();
    assert.equal((await second.workspace.settled(key)).state, 'connected');
    await first.workspace.call(key, 'echo', {}, { name: 'Test' });
    await first.core.dispose();
    const third = await second.reopen();
    await until(() => third.workspace.server(key)!.state === 'idle');
    assert.equal(server.pids().length, 2);
  });
});

describe('policy', () => {
  const start = useWindows();
  const cases = {
    'an untrusted workspace': [() => ({ workspaceTrusted: false }), /not trusted/],
    'chat.mcp.access none': [() => ({ policy: { access: 'none' } }), /chat\.mcp\.access is "none"/],
    'chat.mcp.access registry': [() => ({ policy: { access: 'registry' } }), /"registry"/],
    'a deny-list': [(serverCommand: string[]) => ({ policy: { deniedServers: [{ serverCommand }] } }), /deniedServers/],
    'an empty allow-list': [() => ({ policy: { allowedServers: [] } }), /allowedServers/],
    'plugins only': [() => ({ policy: { pluginsOnly: true } }), /strictPluginOnlyCustomization/],
    'managed servers only': [() => ({ policy: { managedOnly: true } }), /allowManagedServersOnly/],
  } as const;

  it('moves an allowed server behind search while the editor refuses its gateway, and says so', async () => {
    const { entry } = stdioServer();
    const t = await start({ servers: { a: { ...entry, exposure: 'direct' }, named: stdioServer().entry } });
    const seen = () => [
      ...['a', 'named'].map((id) => `${t.status(id).state} ${t.status(id).exposure}`),
      ...t.workspace.overview().notices.map(({ message }) => message),
    ];
    const allowedServers = [{ serverCommand: [entry.command, ...entry.args] }, { serverName: 'named' }];
    await t.configure({ policy: { allowedServers, coversGateway: true } });
    assert.match(seen().join('|'), /^connected search\|connected direct\|.*allowedServers refuses .* offers a\. /);
    await t.configure({ policy: { coversGateway: true } });
    assert.deepEqual(seen(), ['connected direct', 'connected direct']);
  });

  for (const [name, [settings, reason]] of Object.entries(cases)) {
    it(`${name} ends a running call, stops the server and says why`, async () => {
      const server = stdioServer();
      const t = await start({ servers: { a: server.entry } });
      const running = assert.rejects(t.call('a', 'slow'), reason);
      await until(() => server.calls().length === 1);
      const configuring = t.configure(settings([server.entry.command, ...server.entry.args]));
      await assert.rejects(t.call('a', 'echo'), reason);
      await Promise.all([running, configuring]);
      assert.deepEqual([t.status('a').state, t.toolNames()], ['blocked', []]);
      await assert.rejects(t.workspace.trial(t.scope.id, { id: 'b', entry: server.entry }), reason);
      await until(() => server.running().length === 0);
      assert.equal((await t.reopen()).status('a').state, 'blocked');
      assert.equal(server.pids().length, 1);
    });
  }
});
