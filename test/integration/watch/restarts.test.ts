import assert from 'node:assert/strict';
import fs, { renameSync, rmSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { stateWords } from '../../../src/contracts/status';
import { authoredEntry, MAIN, sourceOf } from '../../fixtures/authoredServer';
import { useClock } from '../../support/clock';
import { TestDebugger } from '../../support/debugger';
import { HAS_SANDBOX } from '../../support/sandbox';
import { isRunning, startHttpServer, stdioServer, until } from '../../support/servers';
import { answers, names, offers, restarts, useProjects, warns } from './support';

/** Between the saves of a person whose editor saves by itself. */
const TYPING_MS = 700;
const TWO = { tools: { one: 'One.', two: 'Two.' }, version: 'v2' };

describe('a watched server', () => {
  const stopClock = useClock();
  const open = useProjects();

  it('restarts once for a burst, and offers its new tool', async () => {
    const { t, project } = await open();
    for (const name of ['a', 'b', 'c']) project.write(`src/${name}.js`);
    project.save(TWO);
    await offers(t, 'two');
    assert.equal(await t.text('a', 'two'), 'v2');
    assert.deepEqual(project.versions('start'), ['v1', 'v2']);
    assert.ok(!isRunning(project.events('start')[0]!.pid));
  });

  it('notices atomic saves, new and deleted files, and a folder that comes, goes and comes back', async () => {
    const { t, project } = await open({}, authoredEntry({}, ['src/*.js', 'out/deep/**/*.json', '!**/*.test.js']));
    const path = (name: string) => join(t.folder, name);
    const causes = async (name: string, change: () => void) => {
      const before = restarts(t).length;
      change();
      await until(() => restarts(t).length > before);
      assert.deepEqual(restarts(t).slice(before), [`Restarting, since ${name} changed.`]);
      await t.state('a', 'connected');
    };
    for (const version of ['v2', 'v3']) {
      await causes(MAIN, () => {
        for (const other of ['src/a.test.js', 'src/notes.md', 'src/deep/b.js']) project.write(other, version);
        project.write('src/.tmp', sourceOf({ version }));
        renameSync(path('src/.tmp'), path(MAIN));
      });
      assert.equal(await t.text('a', 'one'), version);
      await causes('out/deep/x/a.json', () => project.write('out/deep/x/a.json', '1'));
      await causes('out/deep/x/a.json', () => rmSync(path('out'), { recursive: true }));
    }
  });

  it('lets a running call end on the old code, and sends later ones once to the new', async () => {
    const { t, project } = await open();
    const running = t.text('a', 'one', { waitFor: 'go' });
    await until(() => project.events('call').length === 1);
    project.save(TWO);
    await until(() => /restarts after 1 running call/.test(t.status('a').progress?.step ?? ''));
    const cancel = new AbortController();
    const cancelled = assert.rejects(t.call('a', 'one', {}, { signal: cancel.signal }), /was cancelled/);
    const later = [t.text('a', 'one'), t.text('a', 'two')];
    const found = t.workspace.findTool({ name: 'mcp__a__two' });
    cancel.abort();
    await cancelled;
    assert.deepEqual(project.versions('start'), ['v1']);
    project.write('go');
    assert.deepEqual(await Promise.all([running, ...later]), ['v1', 'v2', 'v2']);
    assert.equal((await found)?.toolName, 'two');
    assert.deepEqual(project.versions('call'), ['v1', 'v2', 'v2']);
  });

  it('fails a call, unsent, that has waited its whole deadline for another to end', async () => {
    const { t, project } = await open({}, authoredEntry({ timeouts: { callSeconds: 100 } }));
    const running = t.text('a', 'one', { waitFor: 'go' });
    await until(() => project.events('call').length === 1);
    project.save(TWO);
    await until(() => t.status('a').progress);
    const clock = stopClock();
    let failure = '';
    t.call('a', 'one').catch((error) => (failure = error.message));
    await until(() => (clock.skip(100), failure));
    assert.match(failure, /waited 100 s for earlier calls .* nothing was sent/);
    project.write('go');
    assert.equal(await running, 'v1');
  });

  it('loses and repeats no call among many saves', async () => {
    const { t, project } = await open();
    let [isDone, answered] = [false, 0];
    const caller = async () => {
      for (; !isDone; answered++) await t.text('a', 'one');
    };
    const callers = Promise.all([caller(), caller(), caller()]);
    for (let round = 2; round <= 6; round++) {
      project.write('next', sourceOf({ version: `v${round}` }));
      renameSync(join(t.folder, 'next'), join(t.folder, MAIN));
      await Promise.race([callers, until(() => project.versions('call').includes(`v${round}`))]);
    }
    isDone = true;
    await callers;
    assert.equal(project.events('call').length, answered);
  });

  it('gives up a start that a save overtakes, and keeps the call that waited for it', async () => {
    const { t, project } = await open();
    project.save({ version: 'stuck', prelude: 'gate = "never";' });
    await until(() => project.versions('start').includes('stuck'));
    const waiting = t.text('a', 'one');
    project.save(TWO);
    assert.equal(await waiting, 'v2');
    assert.ok(!isRunning(project.events('start')[1]!.pid));
  });

  it('waits for a save after a crash, at its start or later, and shows the error', async () => {
    const { t, project } = await open({ prelude: 'throw new Error("Not written yet");' });
    const atStart = t.status('a');
    assert.equal(stateWords(atStart), 'Failed, waits for a save');
    assert.match(atStart.problem!.message, /starts again at the next save/);
    assert.match(atStart.problem!.stderr!.join('\n'), /Not written yet/);

    project.save();
    await offers(t, 'one');
    await assert.rejects(t.call('a', 'one', { run: 'throw new Error("A slip")' }), /may have run/);
    assert.match((await t.state('a', 'failed')).problem!.stderr!.join('\n'), /A slip/);
    project.save(TWO);
    await offers(t, 'two');
    assert.deepEqual(project.versions('start'), ['v1', 'v2']);
    assert.equal(t.logs.filter((line) => /exited with code/.test(line)).length, 2);
  });

  for (const [when, prelude, pattern] of [
    ['at its start', 'fs.writeFileSync("src/" + process.pid + ".log", "x");', '**/*.log'],
    [
      'after it',
      'process.stdin.on("data", (d) => /tools.list/.test(d) && setTimeout(() => fs.writeFileSync("src/a.db", "x"), 50));',
      '**/*.db',
    ],
  ] as const) {
    it(`stops restarting for a file that it writes itself ${when}, says so, and still follows saves`, async () => {
      const { t, project } = await open({ prelude });
      const { message } = await warns(t, /seems to write it/);
      assert.ok(message.includes(`Add "!${pattern}"`), message);
      await t.state('a', 'connected');
      project.save({ ...TWO, prelude });
      await offers(t, 'two');
    });
  }

  it('is not taken to write a file that somebody saves again and again during its slow start', async () => {
    const { t, project } = await open();
    const prelude = 'gate = "go";';
    for (let round = 1; round <= 8; round++) {
      project.save({ version: `typing${round}`, prelude });
      await until(() => restarts(t).length >= round);
      await delay(TYPING_MS);
    }
    project.save({ ...TWO, prelude });
    project.write('go');
    await offers(t, 'two');
    assert.deepEqual(t.status('a').warnings, []);
  });

  it('keeps the list of a stopped server current, also after a save while no window was open', async () => {
    const entry = authoredEntry({ start: 'on-demand' });
    const { t, project } = await open({}, entry, { settings: { idleSeconds: 0.05, toolChanges: 'hold' } });
    await t.state('a', 'idle');
    project.save(TWO);
    await offers(t, 'two');
    await t.state('a', 'idle');

    const untouched = await t.reopen();
    await untouched.state('a', 'idle');
    assert.deepEqual(project.versions('start'), ['v1', 'v2']);
    const edited = await untouched.reopen(() => project.save({ tools: { three: 'Three.' }, version: 'v3' }));
    await edited.workspace.started(t.key('a'));
    assert.deepEqual([names(edited), edited.status('a').changedTools], [['three'], 0]);
  });

  it('reconnects a remote one, and waits for it to come back', async () => {
    const server = await startHttpServer({ tools: ['one'], silentChanges: true });
    try {
      const { t, project } = await open({}, { ...server.entry, dev: { watch: 'src' } });
      server.update({ tools: ['one', 'two'] });
      project.save(TWO);
      await offers(t, 'two');

      await server.stop();
      server.update({ tools: ['one', 'two', 'three'] });
      project.save({ version: 'v3' });
      await until(() => t.logs.filter((line) => line.startsWith('Reconnecting, since')).length === 2);
      const waiting = t.text('a', 'one');
      await t.state('a', 'retrying');
      await server.start();
      assert.match(await waiting, /"one"/);
      assert.deepEqual([names(t).length, t.status('a').changedTools], [3, 0]);
    } finally {
      await server.stop();
    }
  });

  it('restarts in a sandbox', async function () {
    if (!HAS_SANDBOX) this.skip();
    const { t, project } = await open({}, authoredEntry({ sandbox: { read: ['${workspaceFolder}'] } }));
    project.save(TWO);
    await offers(t, 'two');
    assert.equal(await t.text('a', 'two'), 'v2');
    assert.deepEqual(project.events('start'), [], 'It could write outside its sandbox.');
  });

  it('lets a call at a breakpoint go on first, and is debugged again after its restart', async () => {
    const editor = new TestDebugger();
    const entry = authoredEntry({ dev: { watch: 'src', debug: { type: 'node' } } });
    const { t, project } = await open({}, entry, { host: { debugger: editor } });
    const callAndStop = async (session: number) => {
      const answer = t.text('a', 'one', { run: 'debugger' });
      await until(() => editor.sessions[session]?.stoppedAt);
      return () => editor.sessions[session]!.goOn().then(() => answer);
    };
    const goOn = await callAndStop(0);
    project.save(TWO);
    await until(() => t.status('a').progress);
    assert.equal(await goOn(), 'v1');
    assert.equal(await (await callAndStop(1))(), 'v2');

    project.save({ prelude: 'throw new Error("A slip");' });
    assert.ok((await t.state('a', 'failed')).problem?.awaitsSave);
    await until(() => editor.sessions.every(({ isOpen }) => !isOpen));
    assert.equal(editor.sessions.length, 3);
  });

  for (const era of ['legacy', 'modern'] as const) {
    it(`is not probed again for the ${era} protocol, unless that has changed`, async () => {
      const server = stdioServer({ era, tools: ['one'], silentChanges: true });
      const { t, project } = await open({}, { ...server.entry, protocol: 'auto', dev: { watch: 'src' } });
      const [before, { protocolVersion }] = [server.pids().length, t.status('a')];
      server.update({ tools: ['two'] });
      project.save(TWO);
      await offers(t, 'two');
      assert.deepEqual([server.pids().length - before, t.status('a').protocolVersion], [1, protocolVersion]);

      server.update({ era: era === 'legacy' ? 'modern' : 'legacy', tools: ['three'] });
      project.save({ version: 'v3' });
      await offers(t, 'three');
      assert.notEqual(t.status('a').protocolVersion, protocolVersion);
    });
  }

  it('says that its patterns match nothing, until they do', async () => {
    const { t, project } = await open({}, authoredEntry({}, 'scr/**'));
    await warns(t, /No file in .* matches scr\/\*\*/);
    project.write('scr/a.js', '1');
    await until(() => t.status('a').warnings.length === 0);
  });

  describe("and the system's watchers", () => {
    const { watch } = fs;
    const replaceWatch = (replacement: (...args: any[]) => fs.FSWatcher) => {
      Object.assign(fs, { watch: replacement });
      syncBuiltinESMExports();
    };
    afterEach(() => replaceWatch(watch));

    it('watches only the folders that it needs, and only while it may run', async function () {
      // The other systems watch a whole tree at once.
      if (process.platform !== 'linux') this.skip();
      const watchers = new Map<fs.FSWatcher, string>();
      replaceWatch((path, ...rest) => {
        const watcher = watch(path, ...rest);
        watchers.set(watcher, path);
        return watcher.on('close', () => watchers.delete(watcher));
      });
      const entry = authoredEntry({}, ['**/*.js', '!src/skipped', 'node_modules/mine/*.js']);
      const { t, project } = await open({}, entry, { approve: false });
      const folders = ['.git/x', 'node_modules/mine', 'node_modules/other', 'src/node_modules', 'src/skipped'];
      for (const folder of folders) project.write(`${folder}/a.js`);
      const watched = () => [...folders, 'src'].filter((name) => [...watchers.values()].includes(join(t.folder, name)));
      assert.deepEqual(watched(), []);
      await t.approveAll();
      assert.deepEqual(watched(), ['node_modules/mine', 'src']);

      await t.workspace.edits.setEnabled(t.key('a'), false);
      await until(() => watched().length === 0);
      project.save(TWO);
      await t.workspace.edits.setEnabled(t.key('a'), true);
      await offers(t, 'two');
      assert.deepEqual([project.versions('start'), restarts(t)], [['v1', 'v2'], []]);
      await t.core.dispose();
      await until(() => watched().length === 0);
    });

    it('polls when they have run out, and says so', async () => {
      replaceWatch(() => {
        throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC' });
      });
      const { t, project } = await open();
      await warns(t, /run out of file watchers/);
      project.save(TWO);
      await answers(t, 'v2');
    });
  });
});
