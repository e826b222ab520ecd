import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseExact } from '../../../src/contracts/exactJson';
import { serverKey } from '../../../src/contracts/identity';
import { repeatsOf } from '../../../src/contracts/savedCalls';
import { argumentsToSave, argumentsToSend } from '../../../src/workspace/savedCalls/typedArguments';
import { stdioServer, until } from '../../support/servers';
import { useWindows, writeConfig, type TestWindow, type TestWindowOptions } from '../../support/testWindow';

const TOKEN = 'ghp_0123456789abcdefghijABCDEFGHIJ012345';

/** One window's saved calls of one server, used as the workbench uses them. */
async function benchOf(window: TestWindow, key = window.key('notes')) {
  const { workspace } = window;
  const saved = await workspace.savedCalls();
  const { path } = await saved.list(key);
  const calls = async () => (await saved.list(key)).calls;
  const call = async (name: string) => (await calls()).find((each) => each.name === name)!;
  return {
    ...{ window, key, saved, path, calls, call },
    text: () => readFileSync(path, 'utf8'),
    edit: (from: string, to: string) => writeFileSync(path, readFileSync(path, 'utf8').replace(from, to)),
    save: (name: string, args: object, toolName = 'echo') => saved.save(key, { name, toolName, args: { ...args } }),
    async update(name: string, change: (json: string) => string) {
      const old = await call(name);
      const typed = { serverKey: key, toolName: old.toolName, json: change(old.json), repeats: repeatsOf(old) };
      await saved.save(key, { ...old, args: await argumentsToSave(workspace, typed) }, old.revision);
    },
    async sent(name: string, change = (json: string) => json) {
      const found = await call(name);
      const typed = { serverKey: key, toolName: found.toolName, json: change(found.json), repeats: repeatsOf(found) };
      return argumentsToSend(workspace, typed);
    },
  };
}

describe('saved calls', () => {
  const start = useWindows();
  async function open(options: TestWindowOptions = {}, entry: object = {}) {
    const server = stdioServer();
    return {
      server,
      ...(await benchOf(await start({ servers: { notes: { ...server.entry, ...entry } }, ...options }))),
    };
  }

  describe('in their file', () => {
    it('are not written by looking, and are then saved, updated, renamed and deleted', async () => {
      const { window, key, saved, path, save, update, call, calls, text } = await open();
      assert.deepEqual([path, existsSync(path)], [join(window.folder, '.patchbay', 'calls.json'), false]);
      await save(' Greet ', { text: 'hi' });
      await save('1', {}, 'env');
      await update('Greet', (json) => json.replace('hi', 'ho'));
      await saved.rename(key, (await call('Greet')).revision, '__proto__');
      assert.deepEqual(
        (await calls()).map(({ name, toolName, json }) => [name, toolName, JSON.parse(json)]),
        [
          ['__proto__', 'echo', { text: 'ho' }],
          ['1', 'env', {}],
        ],
      );
      for (const { revision } of await calls()) await saved.delete(key, revision);
      assert.deepEqual(JSON.parse(text()), { version: 1, servers: {} });
    });

    it('refuse a name that is empty, long, taken or a credential', async () => {
      const { save, calls } = await open();
      await save('a', {});
      await assert.rejects(save(' ', {}), /Enter a name/);
      await assert.rejects(save('n'.repeat(101), {}), /Shorten/);
      await assert.rejects(save('a', { text: 'other' }), /exists already/);
      await assert.rejects(save(`as ${TOKEN}`, {}), /holds a credential/);
      assert.deepEqual(
        (await calls()).map(({ json }) => json),
        ['{}'],
      );
    });

    it('keep comments, and every digit of a long number', async () => {
      const { path, save, update, sent, text } = await open();
      const before = `// Ours\r\n{\r\n\t"version": 1,\r\n\t"servers": { "notes": {\r\n\t\t"a": { "tool": "echo", /* why */ "arguments": { "id": 9007199254740993, "n": 1.10 } },\r\n\t} }\r\n}\r\n`;
      writeFileSync(path, before);
      assert.deepEqual(await sent('a'), parseExact('{"id":9007199254740993,"n":1.1}'));
      await update('a', (json) => json.replace('740993', '740992'));
      await save('b', parseExact('{"ids":[12345678901234567891]}') as object);
      assert.match(text(), /^\/\/ Ours\r\n[^]*\/\* why \*\/.*9007199254740992[^]*12345678901234567891/);
      await update('a', (json) => json.replace('740992', '740993'));
      assert.match(text(), /9007199254740993/);
    });

    for (const [what, content, cause] of [
      ['broken', '{ "version": 1,\n "servers": { oops', /Line 2/],
      ['newer', '{ "version": 2 }', /newer Patchbay/],
      ['foreign', '{ "name": "x" }', /"version": 1/],
      ['misshapen', '{ "version": 1, "servers": { "notes": [] } }', /must be an object/],
    ] as const) {
      it(`leave a ${what} file alone, and say why`, async () => {
        const { key, saved, path, save, text } = await open();
        writeFileSync(path, content);
        assert.match((await saved.list(key)).problem ?? '', cause);
        await assert.rejects(save('a', {}), cause);
        assert.equal(text(), content);
      });
    }

    it('are read and changed in the encoding that they were saved in', async () => {
      const { path, save, sent } = await open();
      const before =
        '\uFEFF// Ours\r\n{"version":1,"servers":{"notes":{"a":{"tool":"echo","arguments":{"text":"ü"}},}}}';
      for (const encoding of ['utf8', 'utf16le'] as const) {
        writeFileSync(path, before, encoding);
        await save('b', {});
        assert.deepEqual([await sent('a'), await sent('b')], [{ text: 'ü' }, {}]);
        assert.match(readFileSync(path, encoding), /^\uFEFF\/\/ Ours\r\n/);
      }
    });

    it('are not taken for calls without arguments if those have another name', async () => {
      const { path, calls } = await open();
      const notes = { slip: { tool: 'echo', args: { text: 'hi' } }, bare: { tool: 'echo', note: 'Needs nothing' } };
      writeFileSync(path, JSON.stringify({ version: 1, servers: { notes } }));
      assert.deepEqual(
        (await calls()).map(({ fault }) => fault),
        ['It has no "arguments". Rename the member that holds them.', undefined],
      );
    });

    it('are not lost to one bad entry, or to arguments that are nested too deep', async () => {
      const { path, calls, save } = await open();
      writeFileSync(path, '{"version":1,"servers":{"notes":{"bad":7,"good":{"tool":"echo"}}}}');
      await assert.rejects(save('deep', JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`)), /nested deeper/);
      assert.deepEqual(
        (await calls()).map(({ fault }) => Boolean(fault)),
        [true, false],
      );
    });

    it('wait for unsaved changes in an editor, and keep nothing meanwhile', async () => {
      const { window, save, path } = await open({ host: { hasUnsavedChanges: (file) => file.endsWith('calls.json') } });
      await assert.rejects(save('a', { password: 'hunter2hunter2' }), /unsaved changes/);
      assert.deepEqual([existsSync(path), await window.host.secrets.keys()], [false, []]);
    });

    it('follow hand edits and a second window, and refuse a change to what was not shown', async () => {
      const first = await open();
      const second = await benchOf(await first.window.openWindow());
      await Promise.all([first.save('a', { text: 'one' }), second.save('b', {})]);
      assert.equal((await first.calls()).length, 2);
      const shown = await first.call('a');
      let heard = false;
      const watch = first.saved.changesOf(first.key)(() => (heard ||= first.text().includes('two')));
      second.edit('one', 'two');
      await until(() => heard).finally(() => watch.dispose());
      await assert.rejects(first.saved.delete(first.key, shown.revision), /changed or deleted/);
      await assert.rejects(first.saved.setAfterRestart(first.key, shown.revision, true), /changed or deleted/);
    });

    it("stay with the user for a user's server", async () => {
      const window = await start();
      writeConfig(window.userScope, { notes: stdioServer().entry });
      await window.workspace.reload();
      const { save, path } = await benchOf(window, serverKey('user', 'notes'));
      await save('a', {});
      assert.deepEqual([dirname(path), readdirSync(window.folder)], [window.host.storageDirectory, []]);
    });

    it('follow a rename of their server, with their credentials and choices', async () => {
      const { window, key, saved, save, call, server } = await open();
      await save('a', { token: TOKEN });
      await saved.setAfterRestart(key, (await call('a')).revision, true);
      const { revision } = window.workspace.edits.read(key)!;
      await window.workspace.edits.replace(
        window.scope.id,
        { id: 'notes', revision },
        { id: 'memo', entry: server.entry },
      );
      const moved = await benchOf(window, window.key('memo'));
      assert.equal((await until(() => moved.call('a'))).afterRestart, 'on');
      assert.deepEqual(await moved.sent('a'), { token: TOKEN });
    });
  });

  describe('with credentials', () => {
    const filesUnder = (root: string) =>
      readdirSync(root, { recursive: true, encoding: 'utf8' })
        .map((name) => join(root, name))
        .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());

    it('keep each kind out of every file and of the list, and send it', async () => {
      const entry = { ...stdioServer().entry, env: { A: '${secret:a}', PIN: '${secret:pin}' } };
      const other = { ...stdioServer().entry, env: { B: '${secret:b}' }, enabled: false };
      const secrets = { notes: { a: 'plain-looking-words', pin: 'x4711' }, other: { b: 'another-plain' } };
      const { window, save, call } = await benchOf(await start({ servers: { notes: entry, other }, secrets }));
      const args = {
        ...{ text: 'say plain-looking-words, another-plain', code: 'x4711', note: `use ${TOKEN}` },
        nested: [{ password: 'hunter2' }, 'postgres://me:s3cretpw@db.example.com/x'],
      };
      await save('a', args);
      const everything = [...filesUnder(window.root).map((path) => readFileSync(path, 'utf8')), (await call('a')).json];
      assert.doesNotMatch(everything.join(), /plain-looking|another-plain|x4711|ghp_|hunter2|s3cretpw/);
      assert.equal((await call('a')).credentials, 'kept');
      assert.deepEqual(await (await benchOf(await window.reopen())).sent('a'), args);
    });

    it('keep one that is a number out of the file and of Activity, and send it as a number', async () => {
      const { window, save, sent, text } = await open();
      const args = { login: { password: 4829173 }, count: 12 };
      await save('a', args);
      const masked = { login: { password: '[redacted]' }, count: 12 };
      assert.deepEqual(JSON.parse(text()).servers.notes.a.arguments, masked);
      assert.deepEqual(await sent('a'), args);
      const { id } = await window.call('notes', 'echo', args);
      assert.deepEqual(window.workspace.activity.details(id)?.arguments, masked);
    });

    it('keep a short stored secret out of the file, also as a number under a harmless name', async () => {
      const { window, key, save, sent, text } = await open({}, { env: { PIN: '${secret:pin}' } });
      await window.workspace.edits.setSecret(key, 'pin', '4711');
      const args = { codes: [4711, '4711', 47] };
      await save('a', args);
      assert.deepEqual(JSON.parse(text()).servers.notes.a.arguments, { codes: ['[redacted]', '[redacted]', 47] });
      assert.deepEqual(await sent('a'), args);
    });

    it("keep them through the user's edits, and delete them with the call", async () => {
      const { window, key, saved, save, update, call, sent } = await open();
      await save('a', { text: 'one', token: TOKEN });
      assert.deepEqual(await sent('a', (json) => json.replace('one', 'two')), { text: 'two', token: TOKEN });
      await update('a', (json) => json.replace('one', 'three'));
      await saved.rename(key, (await call('a')).revision, 'b');
      assert.deepEqual(await sent('b'), { text: 'three', token: TOKEN });
      await assert.rejects(
        update('b', (json) => json.replace(']', ']!')),
        /Nothing was saved: "token"/,
      );
      await saved.delete(key, (await call('b')).revision);
      assert.deepEqual(await window.host.secrets.keys(), []);
    });

    it('ask again once the file says something else, and never send the mask', async () => {
      const { save, edit, update, call, sent, text } = await open();
      await save('a', { to: 'us.example.com', token: TOKEN });
      edit('us.example', 'them.example');
      assert.equal((await call('a')).credentials, 'missing');
      await assert.rejects(sent('a'), /Nothing was sent: "token"/);
      const pulled = text();
      await update('a', (json) => json.replace('[redacted]', 'my-own-password'));
      assert.deepEqual([text(), (await sent('a')).token], [pulled, 'my-own-password']);
    });

    it('ask again once the server runs something else', async () => {
      const { window, save, sent } = await open();
      await save('a', { token: TOKEN });
      await window.write({ notes: stdioServer().entry });
      await window.approveAll();
      await assert.rejects(sent('a'), /Nothing was sent/);
    });

    it('mask one that was written into the file by hand, and move it out at the next update', async () => {
      const { path, call, sent, update, text } = await open();
      writeFileSync(path, `{"version":1,"servers":{"notes":{"a":{"tool":"echo","arguments":{"token":"${TOKEN}"}}}}}`);
      assert.doesNotMatch(JSON.stringify(await call('a')), /ghp_/);
      assert.equal((await call('a')).credentials, 'exposed');
      await update('a', (json) => json);
      assert.doesNotMatch(text(), /ghp_/);
      assert.deepEqual(await sent('a'), { token: TOKEN });
    });
  });

  describe('after a restart', () => {
    async function follow(bench: Awaited<ReturnType<typeof open>>, chosen: string[], afterCall = async () => {}) {
      const { window, key, saved } = bench;
      for (const name of chosen) await saved.setAfterRestart(key, (await bench.call(name)).revision, true);
      const seen: string[] = [];
      saved.followRestarts(key, {
        onRestart: (skipped) => seen.push(skipped ?? 'restart'),
        run: async ({ name, toolName }) => {
          await window.call('notes', toolName, await bench.sent(name)).catch(() => undefined);
          seen.push(name);
          await afterCall();
        },
      });
      const heard = async (...expected: string[]) => {
        await until(() => seen.length >= expected.length);
        assert.deepEqual(seen.splice(0), expected);
      };
      return { heard, restart: () => window.workspace.restart(key) };
    }

    it("run in the file's order, if they were chosen", async () => {
      const bench = await open();
      for (const text of ['a', 'b', 'c']) await bench.save(text, { text });
      const { heard, restart } = await follow(bench, ['c', 'a']);
      for (let times = 0; times < 2; times++) await restart().then(() => heard('restart', 'a', 'c'));
      assert.equal(
        bench.server
          .calls()
          .map(({ params }) => params?.arguments?.text)
          .join(''),
        'acac',
      );
      assert.doesNotMatch(bench.text(), /restart/i);
    });

    it('never run because the file says so: not changed, not copied, not flagged', async () => {
      const bench = await open();
      for (const text of ['first', 'last']) await bench.save(text, { text });
      const { heard, restart } = await follow(bench, ['first', 'last']);
      const entry = (text: string) => ({ tool: 'echo', arguments: { text }, afterRestart: true });
      const notes = { first: entry('changed'), copy: entry('last'), last: entry('last') };
      writeFileSync(bench.path, JSON.stringify({ version: 1, servers: { notes } }));
      await restart().then(() => heard('restart', 'last'));
      assert.deepEqual(
        (await bench.calls()).map(({ afterRestart }) => afterRestart),
        ['outdated', 'off', 'on'],
      );
    });

    it('must be chosen again once the server runs something else', async () => {
      const { window, key, saved, server, save, call } = await open();
      await save('a', {});
      await saved.setAfterRestart(key, (await call('a')).revision, true);
      await window.write({ notes: { ...server.entry, env: { LEVEL: 'warn' } } });
      await window.approveAll();
      assert.equal((await call('a')).afterRestart, 'on');
      await window.write({ notes: stdioServer().entry });
      await window.approveAll();
      assert.equal((await call('a')).afterRestart, 'outdated');
    });

    it("stay chosen through the user's own update and rename, and not past a deletion", async () => {
      const { key, saved, save, update, call } = await open();
      await save('a', { text: 'one' });
      await saved.setAfterRestart(key, (await call('a')).revision, true);
      await update('a', (json) => json.replace('one', 'two'));
      await saved.rename(key, (await call('a')).revision, 'b');
      assert.equal((await call('b')).afterRestart, 'on');
      await saved.delete(key, (await call('b')).revision);
      await save('b', { text: 'two' });
      assert.equal((await call('b')).afterRestart, 'off');
    });

    it('stop at a call that crashes the server, until the next restart by the user', async () => {
      const bench = await open();
      await bench.save('crash', {}, 'crash');
      await bench.save('next', {});
      const { heard, restart } = await follow(bench, ['crash', 'next']);
      for (let times = 0; times < 2; times++) await restart().then(() => heard('restart', 'crash', 'crashed'));
      assert.equal(bench.server.calls().length, 2);
    });

    it('stop when each run leads to another restart', async () => {
      const bench = await open();
      await bench.save('a', {});
      const { heard, restart } = await follow(bench, ['a'], () => bench.window.workspace.restart(bench.key));
      await restart().then(() => heard('restart', 'a', 'restart', 'a', 'restart', 'a', 'looping'));
    });

    it('run after each save of a watched server, also one that is idle or that they crashed', async () => {
      const first = await open({}, { start: 'on-demand', dev: { watch: '*.txt' } });
      await first.save('crash', {}, 'crash');
      const bench = { ...first, ...(await benchOf(await first.window.reopen())) };
      await bench.window.state('notes', 'idle');
      const { heard } = await follow(bench, ['crash']);
      for (const code of ['one', 'three']) {
        writeFileSync(join(bench.window.folder, 'code.txt'), code);
        await heard('restart', 'crash');
        await bench.window.call('notes', 'env');
        await heard('crashed');
      }
    });

    it('do not run when a call wakes an idle server', async () => {
      const first = await open({}, { start: 'on-demand' });
      await first.save('a', { text: 'saved' });
      const bench = { ...first, ...(await benchOf(await first.window.reopen())) };
      await bench.window.state('notes', 'idle');
      const { heard, restart } = await follow(bench, ['a']);
      await bench.window.call('notes', 'env');
      await bench.calls();
      await restart().then(() => heard('restart', 'a'));
      assert.equal(first.server.calls().length, 2);
    });
  });
});
