import assert from 'node:assert/strict';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { serverKey, USER_SCOPE_ID } from '../../../src/contracts/identity';
import { SearchPair } from '../../../src/tools/search/pair';
import { Segment } from '../../../src/tools/search/segment';
import { ToolIndex } from '../../../src/tools/search/toolIndex';
import type { Workspace } from '../../../src/workspace/types';
import { folderScope, MemorySecrets, useWindows, writeConfig, type TestWindow } from '../../support/testWindow';
import { stdioServer, until } from '../../support/servers';

const USERS = serverKey(USER_SCOPE_ID, 'a');

async function report(workspace: Workspace, key: string) {
  const { result } = await workspace.call(key, 'env', {}, { name: 'Test' });
  return JSON.parse((result.content[0] as { text: string }).text);
}

describe('workspaces over one pool', () => {
  const start = useWindows();

  it('keeps nothing of a workspace that has closed', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    const useAndClose = async (workspace: Workspace) => {
      await workspace.configure([t.scope], t.settings);
      const listening = workspace.activity.onDidChange(() => undefined);
      await report(workspace, t.key('a'));
      listening.dispose();
      await workspace.close();
      return new WeakRef(workspace);
    };
    const closed = [await useAndClose(t.core.openWorkspace('agent')), await useAndClose(await t.workspace.openGuest())];
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    await until(() => (collect(), closed.every((workspace) => !workspace.deref())));
  });

  async function twoFolders(entry: object) {
    const here = await start();
    writeConfig(here.userScope, { a: entry });
    await here.workspace.reload();
    await here.approveAll();
    const there = await here.openFolder('other');
    await there.approveAll();
    return { here, there, reports: () => Promise.all([here, there].map(({ workspace }) => report(workspace, USERS))) };
  }

  it('share an instance when launch and roots are equal, until the last lets go', async () => {
    const server = stdioServer();
    const { here, there, reports } = await twoFolders({ ...server.entry, roots: false });
    await reports();
    await here.workspace.close();
    await report(there.workspace, USERS);
    assert.deepEqual([server.pids().length, server.running().length], [1, 1]);
    await there.workspace.close();
    assert.deepEqual(server.running(), []);
  });

  it('each have their own ${workspaceFolder}', async () => {
    const server = stdioServer();
    const { here, there, reports } = await twoFolders({
      ...server.entry,
      roots: false,
      env: { AT: '${workspaceFolder}' },
    });
    assert.deepEqual(
      (await reports()).map(({ env }) => env.AT),
      [here.folder, there.folder],
    );
  });

  it('each have their own roots', async () => {
    const server = stdioServer({ tools: ['roots'] });
    const { here, there } = await twoFolders(server.entry);
    for (const { workspace, folder } of [here, there]) {
      const { result } = await workspace.call(USERS, 'roots', {}, { name: 'Test' });
      assert.match(JSON.stringify(result), new RegExp(`/${folder.split(/[\\/]/).at(-1)}\\\\"`));
    }
    assert.equal(server.running().length, 2);
  });

  it('share nothing with `share: false`', async () => {
    const server = stdioServer();
    await (await twoFolders({ ...server.entry, roots: false, share: false })).reports();
    assert.equal(server.running().length, 2);
  });

  it('end only their own calls when one of them may no longer use it', async () => {
    const server = stdioServer();
    const { here, there } = await twoFolders({ ...server.entry, roots: false });
    const call = ({ workspace }: TestWindow, ms: number) => workspace.call(USERS, 'slow', { ms }, { name: 'Test' });
    const [ending, staying] = [assert.rejects(call(here, 600_000), /chat.mcp.access/), call(there, 300)];
    await until(() => server.calls().length === 2);
    await here.configure({ policy: { access: 'none' } });
    await Promise.all([ending, staying]);
    assert.deepEqual([server.pids().length, here.toolNames()], [1, []]);
  });

  describe('a guest', () => {
    async function withGuest(options: object = {}) {
      const server = stdioServer();
      const t = await start({ servers: { a: { ...server.entry, ...options } } });
      return { server, t, key: t.key('a'), guest: await t.workspace.openGuest() };
    }

    it('shares the window’s instance, which outlasts a change of folders', async () => {
      const { server, t, key, guest } = await withGuest();
      await t.configure({}, [t.scope, folderScope(`${t.folder}-2`)]);
      await until(() => server.received('notifications/roots/list_changed').length === 1);
      await report(guest, key);
      await guest.close();
      assert.deepEqual([server.pids().length, server.running().length], [1, 1]);
    });

    it('gets its own instance of a server that is not shared, from its first call to its end', async () => {
      const { server, t, key, guest } = await withGuest({ share: false });
      assert.deepEqual(
        [guest.server(key)!.state, guest.snapshot().tools.length > 0, server.pids().length],
        ['idle', true, 1],
      );
      await report(guest, key);
      assert.equal(server.running().length, 2);
      await guest.close();
      assert.deepEqual([server.running(), t.status('a').state], [[server.pids()[0]], 'connected']);
    });

    it('is held at once to what the user changes in the window', async () => {
      const { t, key, guest } = await withGuest();
      await t.workspace.trust.setPermission(key, 'env', 'ask');
      await assert.rejects(report(guest, key), /always ask/);
      await t.workspace.edits.setToolsEnabled(key, ['env'], false);
      await assert.rejects(report(guest, key), /switched off/);
      const configuring = t.configure({ policy: { access: 'none' } });
      await assert.rejects(report(guest, key), /chat.mcp.access/);
      await configuring;
    });

    it('follows a restart and a new configuration, with one process at a time', async () => {
      const { server, t, key, guest } = await withGuest();
      await t.workspace.restart(key);
      await report(guest, key);
      await t.workspace.edits.update(key, (entry) => ({ ...entry, env: { NEW: '1' } }));
      await t.approveAll();
      await guest.started(key);
      assert.equal((await report(guest, key)).env.NEW, '1');
      assert.deepEqual([server.pids().length, server.running().length], [3, 1]);
    });

    it('lets go of the old process before a new secret starts the next', async () => {
      const server = stdioServer({ stubborn: true });
      const servers = { a: { ...server.entry, env: { KEY: '${secret:key}' } } };
      const t = await start({ servers, secrets: { a: { key: 'the-first-value' } } });
      await t.workspace.openGuest();
      const overlaps: number[][] = [];
      await t.workspace.edits.setSecret(t.key('a'), 'key', 'the-second-value');
      await until(() => server.pids().length === 2 && overlaps.push(server.running()));
      assert.deepEqual(overlaps, [[server.pids()[1]]]);
    });

    it('looks at its secrets again when the user restarts the server', async () => {
      const secrets = new MemorySecrets();
      const servers = { a: { ...stdioServer().entry, env: { KEY: '${secret:key}' } } };
      const t = await start({ servers, secrets: { a: { key: 'the-first-value' } }, host: { secrets } });
      secrets.get = () => Promise.reject(new Error('The keyring is locked.'));
      const guest = await t.workspace.openGuest();
      assert.equal(guest.server(t.key('a'))!.state, 'failed');
      secrets.get = MemorySecrets.prototype.get;
      await t.workspace.restart(t.key('a'));
      await report(guest, t.key('a'));
    });

    it('cannot quieten the log that the window has asked for, now or after a restart', async () => {
      const { server, t, key, guest } = await withGuest();
      const ask = ({ features }: Workspace, level: string) =>
        features.request(key, 'logging/setLevel', { level }, { name: 'Test' });
      await ask(t.workspace, 'debug');
      await ask(guest, 'error');
      await t.workspace.restart(key);
      await report(guest, key);
      assert.deepEqual(
        server.received('logging/setLevel').map(({ pid, params }) => [pid, params!.level]),
        server.pids().map((pid) => [pid, 'debug']),
      );
    });

    it('hears of a watched resource when it moves to an instance that runs already', async () => {
      const server = stdioServer();
      const { here, there } = await twoFolders({ ...server.entry, roots: false });
      const guest = await there.workspace.openGuest();
      let updates = 0;
      await guest.features.subscribe(USERS, 'test://greeting', () => updates++);
      const blockAndAllow = async () => {
        await there.configure({ policy: { access: 'none' } });
        await there.configure({ policy: {} });
      };
      await blockAndAllow();
      await until(() => updates === 1, 20_000);

      server.update({ errors: { 'resources/subscribe': { code: -32603, message: 'Not now' } } });
      await blockAndAllow();
      await until(() => here.logs.some((line) => /no longer updates.*Not now/.test(line)), 20_000);
    });

    it('writes none of the saved lists', async () => {
      const { t, key } = await withGuest();
      const servers = join(t.host.storageDirectory, 'servers');
      const saved = () => readdirSync(servers).filter((name) => /\.(tools|prompts)\.json$/.test(name));
      await until(() => saved().length === 2);
      for (const name of saved()) rmSync(join(servers, name));
      const guest = await t.workspace.openGuest();
      await report(guest, key);
      await guest.close();
      assert.deepEqual(saved(), []);
    });

    it('searches the index that another guest has built', async () => {
      const { t, guest } = await withGuest();
      const index = new ToolIndex();
      const search = (workspace: Workspace) => new SearchPair(workspace, undefined, index).find({ query: 'echo' });
      const found = await search(guest);
      assert.match(JSON.stringify(found), /mcp__a__echo/);
      const build = mock.method(Segment, 'build');
      try {
        assert.deepEqual(await search(await t.workspace.openGuest()), found);
        assert.equal(build.mock.callCount(), 0);
      } finally {
        build.mock.restore();
      }
    });

    it('is refused once the window has closed', async () => {
      const { server, t } = await withGuest();
      await t.core.dispose();
      await assert.rejects(t.workspace.openGuest(), /closing/);
      assert.deepEqual(server.running(), []);
    });

    it('needs no new approval when `share` changes', async () => {
      const { server, t, key, guest } = await withGuest();
      await t.workspace.edits.update(key, (entry) => ({ ...entry, share: false }));
      await t.state('a', 'connected');
      await guest.started(key);
      await report(guest, key);
      assert.equal(server.running().length, 2);
    });
  });
});
