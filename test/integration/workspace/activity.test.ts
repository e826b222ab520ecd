import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../../src/trust/digest';
import { builtCli } from '../../support/cli';
import { useWallClock } from '../../support/clock';
import { stdioServer, until } from '../../support/servers';
import { folderScope, useWindows, writeConfig, type TestWindow } from '../../support/testWindow';
import { useMachines } from '../cli/machine';

const listed = ({ workspace }: TestWindow) =>
  workspace.activity.records().map(({ caller, outcome }) => `${caller} ${outcome}`);
const directoryOf = (t: TestWindow) => join(t.host.storageDirectory, 'activity', digest(t.scope.id));
const stored = (t: TestWindow) =>
  readdirSync(directoryOf(t)).map((name) => readFileSync(join(directoryOf(t), name), 'utf8'));

async function untilListed(t: TestWindow, expected: string[]): Promise<void> {
  await until(() => listed(t).join() === expected.join()).catch(() => assert.deepEqual(listed(t), expected));
}

describe("a folder's Activity", () => {
  const setClock = useWallClock();
  const start = useWindows();
  const startMachine = useMachines();

  it('lists the calls of two windows in both, as they start and end, and after either reloads', async () => {
    const one = await start({ servers: { a: stdioServer().entry } });
    const two = await one.openWindow();
    await two.state('a', 'connected');
    let told: string[] = [];
    two.workspace.activity.onDidChange(() => (told = listed(two)));

    const cancel = new AbortController();
    const slow = assert.rejects(one.call('a', 'slow', { ms: 600_000 }, { name: 'One', signal: cancel.signal }));
    await until(() => told.join() === 'One running');
    await two.call('a', 'echo', {}, { name: 'Two' });
    cancel.abort();
    await slow;
    const all = ['Two ok', 'One cancelled'];
    await Promise.all([untilListed(one, all), untilListed(two, all)]);

    const reloaded = await one.reopen();
    assert.deepEqual([listed(reloaded), listed(await two.reopen())], [all, all]);
  });

  it('keeps the cause of a failure over a reload, masked, and nothing else of a call', async () => {
    const [key, passed] = ['q7Lm-Zr4-Vx9-Tb2Kd8-Wn5', 'Tr0ub4dor-and-3'];
    const t = await start({
      servers: { a: { ...stdioServer().entry, env: { K: '${secret:k}' } } },
      secrets: { a: { k: key } },
    });
    const refusal = (text: string) => ({ isError: true, content: [{ type: 'text', text }] });
    await t.call('a', 'echo', { text: 'private words', password: passed });
    await t.call('a', 'result', { result: refusal(`no login for ${passed} with ${key}`) });
    await t.call('a', 'result', { result: refusal('x'.repeat(1_000_000)) });
    await assert.rejects(t.call('a', 'result', { error: { code: -32000, message: 'the disk is full' } }));
    await assert.rejects(t.call('a', 'crash', { stderr: `cannot reach postgres://app:${passed}@db/shop\n` }));

    const reloaded = await t.reopen();
    const [crashed, failed, long, refused, done] = reloaded.workspace.activity.records().map(({ cause }) => cause);
    assert.match(crashed!, /cannot reach postgres:\/\/app:\[redacted]@db\/shop/);
    assert.match(failed!, /the disk is full/);
    assert.equal(long, `${'x'.repeat(1_999)}…`);
    assert.equal(refused, 'no login for [redacted] with [redacted]');
    assert.equal(done, undefined);
    for (const text of [key, passed, 'private words']) assert.ok(!stored(t).join().includes(text), text);
  });

  it('masks a credential in a cause that only its shape gives away', async () => {
    const text = 'cannot reach postgres://app:n3ver-Seen-b4@db/shop';
    const tools = [{ name: 'query', result: { isError: true, content: [{ type: 'text', text }] } }];
    const t = await start({ servers: { a: stdioServer({ tools }).entry } });
    await t.call('a', 'query');
    assert.equal(t.workspace.activity.records()[0]!.cause, 'cannot reach postgres://app:[redacted]@db/shop');
  });

  it('is cleared in every window and on disk, but for the calls that still run', async () => {
    const one = await start({ servers: { a: stdioServer().entry } });
    const two = await one.openWindow();
    await two.state('a', 'connected');
    const { id } = await one.call('a', 'echo', {}, { name: 'Cleared' });
    await two.call('a', 'echo', {}, { name: 'Cleared' });
    one.call('a', 'slow', { ms: 600_000 }, { name: 'Slow' }).catch(() => undefined);
    await until(() => listed(two).length === 3);

    two.workspace.activity.clear();
    await Promise.all([untilListed(one, ['Slow running']), untilListed(two, ['Slow running'])]);
    assert.equal(one.workspace.activity.details(id), undefined);
    assert.doesNotMatch(stored(one).join(), /Cleared/);
    assert.deepEqual(listed(await one.reopen()), ['Slow unknown']);
  });

  it("gets a call in its folder from a window on another, and none of that window's own", async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    const scope = folderScope(join(t.root, 'other'));
    writeConfig(scope, { a: stdioServer().entry });
    const other = await t.openWindow({ scope });
    await other.approveAll();
    await other.call('a', 'echo', {}, { name: 'Elsewhere' });
    const agents = other.core.openWorkspace('agent');
    await agents.configure([t.scope], t.settings);
    await agents.call(t.key('a'), 'echo', {}, { name: 'Agent' });
    await untilListed(t, ['Agent ok']);
    assert.deepEqual(listed(other), ['Agent ok', 'Elsewhere ok']);

    await t.configure({}, [t.scope, scope]);
    assert.deepEqual(listed(t), ['Agent ok', 'Elsewhere ok']);
    await t.configure();
    assert.deepEqual(listed(t), ['Agent ok']);
  });

  it("shows the command's calls in an open window, and one as unknown once its command is killed", async () => {
    const server = stdioServer();
    const machine = await startMachine('no window', { servers: { a: server.entry } });
    // It does not listen, so the command is its own host.
    const window = await machine.window.openWindow();
    const outcomes = () => window.workspace.activity.records().map(({ outcome }) => outcome);
    const error = { code: -32000, message: 'the disk is full' };
    assert.equal((await machine.run(['call', 'a/result', JSON.stringify({ error })])).code, 1);
    await until(() => outcomes().join() === 'failed');
    assert.match(window.workspace.activity.records()[0]!.cause!, /the disk is full/);

    const env = { ...process.env, HOME: window.host.home, PATCHBAY_HOME: machine.storage };
    const args = [await builtCli(), 'call', 'a/slow', '{"ms":600000}'];
    const command = spawn(process.execPath, args, { cwd: machine.folder, env, stdio: 'ignore' });
    await until(() => outcomes().join() === 'running,failed').finally(() => command.kill('SIGKILL'));
    await until(() => outcomes().join() === 'unknown,failed');
  });

  it('opens what the first release stored, past a damaged line, and leaves a newer format alone', async () => {
    const t = await start();
    const call = { serverKey: t.key('a'), server: 'a', toolName: 'echo', outcome: 'running' };
    const lines = [
      JSON.stringify({ ...call, id: '1', caller: 'Chat', startedAt: 1 }),
      JSON.stringify({ ...call, id: '1', caller: 'Chat', startedAt: 1, durationMs: 4, outcome: 'failed' }),
      '{"id":"2","cal',
      JSON.stringify({ ...call, id: '3', caller: 'Sidebar', startedAt: 3 }),
    ];
    const window = await t.reopen(() => {
      mkdirSync(directoryOf(t), { recursive: true });
      writeFileSync(join(directoryOf(t), 'v1.0.released.jsonl'), `${lines.join('\n')}\n`);
      writeFileSync(join(directoryOf(t), 'v2.0.newer.jsonl'), 'newer');
    });
    assert.deepEqual(listed(window), ['Sidebar unknown', 'Chat failed']);
    window.workspace.activity.clear();
    assert.deepEqual(stored(t), ['newer']);
  });

  it('loses no call as the files of many hosts are merged', async () => {
    const first = await start({ servers: { a: stdioServer().entry }, settings: { start: 'on-demand' } });
    const names = Array.from({ length: 14 }, (_, index) => `Host${index}`);
    for (const name of names) {
      const window = await first.openWindow();
      await window.workspace.refuseCall(window.key('a'), 'missing', {}, { name });
      await window.core.dispose();
    }
    await untilListed(first, names.map((name) => `${name} failed`).reverse());
    assert.equal(stored(first).length, 4);
  });

  it('puts a new call first after the clock was set back', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    await t.call('a', 'echo', {}, { name: 'Before' });
    setClock(-3_600_000);
    await t.call('a', 'echo', {}, { name: 'After' });
    assert.deepEqual(listed(t), ['After ok', 'Before ok']);
  });
});
