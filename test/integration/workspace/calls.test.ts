import assert from 'node:assert/strict';
import { readdirSync, renameSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { folderScope, useWindows, writeConfig, type TestWindow } from '../../support/testWindow';
import { stdioServer, until } from '../../support/servers';

const hasKind = (kind: string, message: RegExp) => (error: any) =>
  error.problem.kind === kind && message.test(error.message);

describe('reconciling', () => {
  const start = useWindows();

  it('never touches one server for a change to another, nor waits for a slow or broken one', async () => {
    const [steady, other, slow] = [stdioServer(), stdioServer(), stdioServer({ ignore: ['initialize'] })];
    const t = await start({ servers: { steady: steady.entry, other: other.entry } });
    const [status, tool] = [t.status('steady'), t.workspace.snapshot().tools[0]];
    await t.write({
      steady: steady.entry,
      slow: slow.entry,
      broken: { command: 'no-such-program-here' },
      invalid: { url: 'ftp://a' },
    });
    for (const { key, hash } of t.workspace.servers().flatMap(({ approval }) => approval ?? []))
      await t.workspace.trust.approve(key, hash);
    await t.state('broken', 'failed');
    assert.deepEqual(
      t.workspace.servers().map(({ state }) => state),
      ['connected', 'starting', 'failed', 'invalid'],
    );
    assert.ok(t.status('steady') === status && t.workspace.snapshot().tools[0] === tool);
    assert.equal(await t.text('steady', 'echo', { text: 'hi' }), 'hi');
    assert.equal(steady.pids().length, 1);
    await until(() => other.running().length === 0);
  });

  it('replaces the process when one approved configuration follows another', async () => {
    const t = await start();
    writeConfig(t.userScope, { a: { ...stdioServer().entry, cwd: '${workspaceFolder}' } });
    await t.workspace.reload();
    await t.approveAll();
    await t.configure({}, [folderScope(join(t.root, 'other'))]);
    await t.approveAll();
    await t.configure();
    const { forModel } = await t.workspace.call(t.workspace.servers()[0]!.key, 'env', {}, { name: 'Test' });
    assert.match(JSON.parse((forModel.content[0] as any).text).cwd, /workspace$/);
  });

  it('keeps the last good configuration running while the file is malformed', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    await t.write('{\n  "mcpServers": {');
    const [file] = t.workspace.overview().files[0]!.layers;
    assert.deepEqual([file!.usingLastGood, file!.error!.line], [true, 2]);
    assert.equal(await t.text('a', 'echo', { text: 'hi' }), 'hi');
  });

  it('never launches a disabled server, and offers none of its tools', async () => {
    const server = stdioServer();
    const first = await start({ servers: { a: server.entry } });
    await first.workspace.edits.setEnabled(first.key('a'), false);
    const t = await first.reopen();
    await until(() => t.workspace.toolRows(t.key('a')).length > 0);
    assert.deepEqual([t.status('a').state, t.toolNames(), server.pids().length], ['disabled', [], 1]);
  });

  it("keeps a tool's switch through a reload, a restart and the tool's absence, and takes it while stopped", async () => {
    const server = stdioServer({ tools: ['one', 'two', 'three'] });
    const first = await start({ servers: { a: server.entry } });
    await first.workspace.edits.setToolsEnabled(first.key('a'), ['two'], false);
    await assert.rejects(first.call('a', 'two'), /switched off/);
    const t = await first.reopen(() => server.update({ tools: ['one', 'three'] }));
    await t.state('a', 'connected');
    await t.workspace.edits.setEnabled(t.key('a'), false);
    await t.workspace.edits.setToolsEnabled(t.key('a'), ['three'], false);
    server.update({ tools: ['one', 'two', 'three'] });
    await t.workspace.edits.setEnabled(t.key('a'), true);
    await t.state('a', 'connected');
    assert.deepEqual([t.toolNames(), server.calls()], [['mcp__a__one'], []]);
  });

  it('keeps a newcomer off under an allow-list, where exclusion wins', async () => {
    const server = stdioServer({ tools: ['one', 'two'] });
    const t = await start({ servers: { a: { ...server.entry, includeTools: ['one', 'two'], excludeTools: ['two'] } } });
    server.update({ tools: ['one', 'two', 'new'] });
    await until(() => t.workspace.toolRows(t.key('a')).length === 3);
    assert.deepEqual(t.toolNames(), ['mcp__a__one']);
    await t.workspace.edits.setToolsEnabled(t.key('a'), ['one'], false);
    assert.deepEqual(t.toolNames(), []);
    await t.workspace.edits.setToolsEnabled(t.key('a'), ['new', 'two'], true);
    assert.deepEqual(t.toolNames(), ['mcp__a__two', 'mcp__a__new']);
  });

  it('publishes snapshots that cannot be changed', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    const snapshot = t.workspace.snapshot();
    assert.ok([snapshot, snapshot.tools, snapshot.tools[0], snapshot.tools[0]!.inputSchema].every(Object.isFrozen));
    await t.workspace.edits.setToolsEnabled(t.key('a'), ['echo'], false);
    assert.ok(t.workspace.snapshot().revision > snapshot.revision);
    assert.equal(t.workspace.snapshot().tools.length, snapshot.tools.length - 1);
  });
});

describe('a call', () => {
  const start = useWindows();

  it('is cancelled only by its caller, and the server hears of it', async () => {
    const server = stdioServer();
    const t = await start({ servers: { a: server.entry } });
    const cancel = new AbortController();
    const call = t.call('a', 'slow', {}, { signal: cancel.signal });
    await until(() => server.calls().length === 1);
    cancel.abort();
    await assert.rejects(call, hasKind('cancelled', /was cancelled/));
    await until(() => server.events('cancelled').length === 1);
  });

  const endings: Record<string, [(t: TestWindow) => Promise<unknown>, RegExp]> = {
    disabled: [(t) => t.workspace.edits.setEnabled(t.key('a'), false), /is disabled/],
    removed: [(t) => t.workspace.edits.remove(t.key('a')), /was removed/],
    edited: [(t) => t.workspace.edits.update(t.key('a'), (entry) => ({ ...entry, cwd: '..' })), /has changed/],
    restarted: [(t) => t.workspace.restart(t.key('a')), /was restarted/],
    'given a new secret': [(t) => t.workspace.edits.setSecret(t.key('a'), 'key', 'another'), /has changed/],
  };
  for (const [name, [end, reason]] of Object.entries(endings)) {
    it(`fails with the reason when its server is ${name}, and says if it may have run`, async () => {
      const server = stdioServer();
      let answer: ((allowed: boolean) => void) | undefined;
      const t = await start({
        servers: { a: { ...server.entry, env: { KEY: '${secret:key}' } } },
        secrets: { a: { key: 'first' } },
        host: { confirmCall: () => new Promise((resolve) => (answer = resolve)) },
      });
      await t.workspace.trust.setPermission(t.key('a'), 'echo', 'ask');
      const calls = ['slow', 'echo'].map((tool) =>
        assert.rejects(
          t.call('a', tool),
          ({ problem, message }: any) =>
            problem.kind !== 'cancelled' && reason.test(message) && /may have run/.test(message) === (tool === 'slow'),
        ),
      );
      await until(() => answer && server.calls().length === 1);
      await end(t);
      answer!(true);
      await Promise.all(calls);
      assert.equal(server.calls().length, 1);
    });
  }

  it('outlives changes to other servers, to tool lists and to its exposure', async () => {
    const server = stdioServer({ tools: ['slow', 'echo'] });
    const t = await start({ servers: { a: server.entry, b: stdioServer().entry } });
    const cancel = new AbortController();
    const call = t.call('a', 'slow', {}, { signal: cancel.signal });
    await until(() => server.calls().length === 1);
    server.update({ tools: ['echo'] });
    await t.write({ a: { ...server.entry, exposure: 'search' } });
    await until(() => t.toolNames().length === 1);
    cancel.abort();
    await assert.rejects(call, hasKind('cancelled', /cancelled/));
  });

  it('is recorded before it is sent, and shows as unknown after a crash', async () => {
    const server = stdioServer();
    const t = await start({ servers: { a: server.entry } });
    await t.call('a', 'echo', { text: 'private words', password: 'hunter2-hunter2' });
    const [done] = t.workspace.activity.records();
    assert.deepEqual(t.workspace.activity.details(done!.id)!.arguments, {
      text: 'private words',
      password: '[redacted]',
    });
    t.call('a', 'slow').catch(() => undefined);
    await until(() => server.calls().length === 2);

    // What a killed host leaves: its journal as it is now, under the id of a process that has ended.
    const storageDirectory = join(t.root, 'after-crash');
    await cp(join(t.host.storageDirectory, 'activity'), join(storageDirectory, 'activity'), { recursive: true });
    await t.core.dispose();
    const folder = join(storageDirectory, 'activity', readdirSync(join(storageDirectory, 'activity'))[0]!);
    for (const name of readdirSync(folder)) {
      renameSync(join(folder, name), join(folder, name.replace(`.${process.pid}.`, `.${server.pids()[0]}.`)));
    }
    const { activity } = (await t.openWindow({ host: { storageDirectory } })).workspace;
    assert.deepEqual(
      activity.records().map(({ caller, toolName, outcome }) => [caller, toolName, outcome]),
      [
        ['Test', 'slow', 'unknown'],
        ['Test', 'echo', 'ok'],
      ],
    );
    assert.equal(activity.details(done!.id), undefined);
  });

  it('leaves a bounded history', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    for (let index = 0; index < 510; index++) await t.call('a', 'echo', { text: 'x' });
    assert.equal((await t.reopen()).workspace.activity.records().length, 500);
  });
});
