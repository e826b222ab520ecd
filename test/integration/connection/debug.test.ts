import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setImmediate as turn, setTimeout as delay } from 'node:timers/promises';
import { debugpy, uv } from '../../../scripts/lib/toolchain.mjs';
import { useClock } from '../../support/clock';
import { JAVASCRIPT_SERVER, lineOf, PYTHON_SERVER, TSX, typeScriptServer } from '../../support/debuggedServers';
import { TestDebugger } from '../../support/debugger';
import { actionsOf, callText, problemFrom, useLinks, type LaunchFields } from '../../support/links';
import { HAS_SANDBOX, PROBE, processesWith } from '../../support/sandbox';
import { stdioServer, until } from '../../support/servers';
import { useWindows } from '../../support/testWindow';

const NODE = { debug: { type: 'node' } } as const;
const DAY = 86_400;

describe('a server with dev.debug', () => {
  const stopClock = useClock();
  const links = useLinks();
  const startWindow = useWindows();
  let editor: TestDebugger;
  beforeEach(() => void (editor = new TestDebugger()));

  function project(files: Record<string, string>): string {
    const cwd = links.folder();
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), text);
    }
    return cwd;
  }

  const debugged = (fields: LaunchFields, host = {}) =>
    links.link({ dev: NODE, ...fields }, { host: { debugger: editor, ...host } });
  const stopped = () => until(() => editor.sessions.find(({ stoppedAt }) => stoppedAt));
  const warningOf = async (link: ReturnType<typeof debugged>) =>
    (await link.connect()).warnings.map(({ message }) => message).join();

  describe('in Node', () => {
    function javaScript(...marks: ('start-up' | 'call')[]) {
      const cwd = project({ 'server.js': JAVASCRIPT_SERVER });
      editor.breakpoints = { file: join(cwd, 'server.js'), lines: marks.map((at) => lineOf(JAVASCRIPT_SERVER, at)) };
      return debugged({ command: process.execPath, args: ['server.js'], cwd });
    }

    it('outlasts every deadline and health check at a breakpoint, in its start-up and in a call', async () => {
      const link = javaScript('start-up', 'call');
      const clock = stopClock();
      const pause = async () => {
        const session = await stopped();
        await until(() => link.state.kind !== 'starting' || link.state.step === 'Starting under the debugger');
        for (let round = 0; round < 5; round++) await turn(clock.skip(DAY));
        await session.goOn();
      };
      const connecting = link.connect();
      await pause();
      const answer = callText(await connecting, 'double', { n: 4 });
      await pause();
      assert.equal(await answer, 'It is 8');
      assert.deepEqual(link.history, ['starting', 'connected']);
      assert.deepEqual(link.stderr, []);
      assert.ok(!link.logs.join().includes(editor.sessions[0]!.target.path!));
    });

    it('is neither pinged nor timed while attached, and is again once the debugger detaches', async () => {
      const server = stdioServer({ holds: ['echo'] });
      const link = debugged(server.entry);
      const clock = stopClock();
      const connection = await link.connect();
      await turn(clock.skip(DAY));
      let problem: Awaited<ReturnType<typeof problemFrom>> | undefined;
      void problemFrom(connection.callTool('echo', {}, {})).then((found) => (problem = found));
      await until(() => server.calls().length);
      await turn(clock.skip(DAY));
      assert.equal(problem, undefined);
      assert.deepEqual(server.received('ping'), []);

      editor.sessions[0]!.detach();
      await until(() => !link.isDebugged);
      clock.skip(60);
      assert.equal((await until(() => problem)).kind, 'timeout');
      await until(() => (clock.skip(1), server.received('ping').length));
    });

    it('waits out a listing and a task', async () => {
      const server = stdioServer({ sdk: 'v1', tasks: {}, holds: ['tools/list'] });
      const link = debugged(server.entry);
      const clock = stopClock();
      const connecting = link.connect();
      await until(() => server.received('tools/list').length);
      await turn(clock.skip(DAY));
      server.update({ holds: ['echo', 'tasks/get'] });
      const answer = callText(await connecting, 'echo', { text: 'late' });
      await until(() => (clock.skip(1), server.received('tasks/get').length));
      await turn(clock.skip(DAY));
      server.update({ holds: [] });
      let text = '';
      void answer.then((found) => (text = found));
      await until(() => (clock.skip(1), text));
      assert.equal(text, 'late');
      assert.ok(!link.logs.join().includes('ask again'));
    });

    it('debugs the server alone, not npm, tsx or a compiler, wherever its stderr goes', async function () {
      if (process.platform === 'win32') this.skip();
      const start = 'node node_modules/compiler.js && tsx server.ts 2>server.log';
      const cwd = project({
        'server.ts': typeScriptServer(),
        'node_modules/compiler.js': '',
        'node_modules/.bin/.keep': '',
        'package.json': JSON.stringify({ scripts: { start } }),
      });
      symlinkSync(TSX, join(cwd, 'node_modules', '.bin', 'tsx'));
      const storageDirectory = join(links.folder(), 'a "b" \\ c');
      await debugged({ command: 'npm', args: ['run', '-s', 'start'], cwd }, { storageDirectory }).connect();
      assert.deepEqual(
        editor.sessions.map(({ script }) => script),
        [join(cwd, 'server.ts')],
      );
    });

    it("debugs an installed server, and an installed runner before it runs the user's code", async () => {
      const cwd = project({
        'server.js': JAVASCRIPT_SERVER,
        'node_modules/server.js': JAVASCRIPT_SERVER,
        'node_modules/runner.js': "require('../server.js');",
      });
      await debugged({ command: process.execPath, args: ['node_modules/server.js'], cwd }).connect();
      assert.equal(editor.sessions.length, 1);
      editor.breakpoints = { file: join(cwd, 'server.js'), lines: [lineOf(JAVASCRIPT_SERVER, 'start-up')] };
      const connecting = debugged({ command: process.execPath, args: ['node_modules/runner.js'], cwd }).connect();
      await (await stopped()).goOn();
      await connecting;
      assert.notEqual(editor.sessions[0]!.target.port, editor.sessions[1]!.target.port);
    });

    it('keeps its own NODE_OPTIONS, hides its address, and leaves later children alone', async () => {
      const server = stdioServer();
      const link = debugged({ ...server.entry, env: { NODE_OPTIONS: '--title=own' } });
      const { env } = JSON.parse(await callText(await link.connect(), 'env'));
      assert.ok(!existsSync(env.PATCHBAY_DEBUG_MAILBOX));
      const child = execFileSync(process.execPath, ['-p', 'process.title + require("inspector").url()'], { env });
      assert.equal(String(child).trim(), 'ownundefined');
      const listing = await fetch(`http://127.0.0.1:${editor.sessions[0]!.target.port}/json/list`);
      assert.equal(listing.status, 404);
    });

    for (const [protocol, era, starts] of [
      ['auto', 'modern', 2],
      ['auto', 'legacy', 2],
      ['2026-07-28', 'modern', 1],
    ] as const) {
      it(`debugs no probe, with protocol ${protocol} and a ${era} server`, async () => {
        const server = stdioServer({ era });
        const connection = await debugged({ ...server.entry, protocol }).connect();
        assert.equal(await callText(connection, 'echo', { text: 'hi' }), 'hi');
        assert.equal(connection.protocolVersion === '2026-07-28', era === 'modern');
        assert.deepEqual([server.pids().length, editor.sessions.length, connection.warnings], [starts, 1, []]);
      });
    }

    it('leaves no process or session when it is stopped at a breakpoint, and attaches at the next start', async () => {
      const link = javaScript('start-up');
      link.connect().catch(() => undefined);
      const first = await stopped();
      await link.stop();
      await until(() => !first.isOpen);
      assert.equal(link.isDebugged, false);
      await assert.rejects(fetch(`http://127.0.0.1:${first.target.port}/`));
      editor.breakpoints.lines = [];
      await link.connect();
      assert.deepEqual([link.isDebugged, editor.sessions.length], [true, 2]);
    });

    it("shows a crash's cause without the inspector's lines", async () => {
      const server = stdioServer({ stderr: 'It broke', exitAtStart: 3 });
      const { message, stderr } = await problemFrom(debugged(server.entry).connect());
      assert.match(message, /exited with code 3/);
      assert.deepEqual(stderr, ['It broke']);
    });

    it('fails, and ends the waiting process, when the debugger refuses or never answers', async () => {
      const server = stdioServer();
      editor.attach = () => Promise.reject(new Error('It is broken.'));
      const refused = debugged(server.entry);
      const problem = await problemFrom(refused.connect());
      assert.match(problem.message, /could not attach: It is broken\. Reconnect/);
      assert.deepEqual([refused.state.kind, actionsOf(problem)], ['failed', ['restart', 'edit-config']]);

      editor.attach = () => new Promise(() => undefined);
      const clock = stopClock();
      const ignored = debugged(server.entry);
      const failing = problemFrom(ignored.connect());
      await until(() => ignored.isDebugged);
      await until(() => (clock.skip(45), ignored.state.kind === 'failed'));
      assert.match((await failing).message, /did not answer within 45 seconds/);
      if (process.platform === 'linux') assert.deepEqual(processesWith(server.folder), []);
    });

    it('runs undebugged with no window, and says why where a window cannot debug it', async () => {
      const { entry } = stdioServer();
      assert.equal(await warningOf(debugged(entry, { debugger: undefined })), '');
      assert.match(await warningOf(debugged({ ...entry, dev: { debug: { type: 'debugpy' } } })), /started no Python/);
      editor.prepare = () => Promise.reject(new Error('Install it.'));
      assert.equal(await warningOf(debugged(entry)), 'It runs without a debugger. Install it.');
      assert.deepEqual(editor.sessions, []);
    });

    it('keeps its sandbox, and says that this keeps the debugger out', async function () {
      if (!HAS_SANDBOX) this.skip();
      const servers = { own: { command: process.execPath, args: [PROBE], sandbox: true, dev: NODE } };
      const window = await startWindow({ servers, host: { debugger: editor } });
      const { warnings, isDebugged } = await window.state('own', 'connected');
      assert.match(warnings[0]!.message, /No debugger can reach into its sandbox/);
      assert.deepEqual([isDebugged, editor.sessions], [undefined, []]);
      assert.ok(processesWith(PROBE).some((line) => line.includes('bwrap')));
    });

    it('holds a restart, and the calls behind it, for as long as a call is at a breakpoint', async () => {
      const own = { command: process.execPath, args: ['server.js'], dev: { ...NODE, watch: 'server.js' } };
      const window = await startWindow({ servers: { own }, host: { debugger: editor }, approve: false });
      const file = join(window.folder, 'server.js');
      writeFileSync(file, JAVASCRIPT_SERVER);
      editor.breakpoints = { file, lines: [lineOf(JAVASCRIPT_SERVER, 'call')] };
      await window.approveAll();
      const first = window.text('own', 'double', { n: 1 });
      const session = await stopped();
      editor.breakpoints.lines = [];
      writeFileSync(file, JAVASCRIPT_SERVER.replace('n * 2', 'n * 20'));
      await until(() => /restart/i.test(JSON.stringify(window.status('own').progress ?? '')));
      const clock = stopClock();
      const second = window.text('own', 'double', { n: 1 });
      for (let round = 0; round < 20; round++) await delay(10, clock.skip(DAY));
      await session.goOn();
      assert.deepEqual(await Promise.all([first, second]), ['It is 2', 'It is 20']);
      assert.deepEqual(
        editor.sessions.map(({ isOpen }) => isOpen),
        [false, true],
      );
    });

    it("gives an agent's own instance its own session, which ends with the agent", async () => {
      const window = await startWindow({
        servers: { own: { ...stdioServer().entry, dev: NODE } },
        host: { debugger: editor },
      });
      const agent = window.core.openWorkspace('agent');
      await agent.configure([window.scope], window.settings);
      await until(() => agent.server(window.key('own'))?.offer);
      await agent.call(window.key('own'), 'echo', {}, { name: 'Agent' });
      await agent.close();
      await until(() => editor.sessions.map(({ isOpen }) => isOpen).join() === 'true,false');
    });

    it('is not stopped for idleness until the debugger detaches', async () => {
      const servers = { own: { ...stdioServer().entry, start: 'on-demand', dev: NODE } };
      const clock = stopClock();
      const window = await startWindow({ servers, host: { debugger: editor } });
      await window.state('own', 'connected');
      await turn(clock.skip(DAY));
      assert.deepEqual([window.status('own').state, window.status('own').isDebugged], ['connected', true]);
      assert.equal(editor.sessions[0]!.target.server, window.key('own'));
      editor.sessions[0]!.detach();
      await until(() => !window.status('own').isDebugged);
      await until(() => (clock.skip(DAY), window.status('own').state === 'idle'));
    });
  });

  describe('in Python', () => {
    const dev = { debug: { type: 'debugpy' } } as const;
    let bin: string;
    let python: string;
    before(async function () {
      bin = (await debugpy()) ?? this.skip();
      python = join(bin, 'python');
    });

    /** A project whose own Python has no debugpy. */
    function bareProject() {
      const cwd = project({ 'server.py': PYTHON_SERVER });
      execFileSync(python, ['-m', 'venv', '--without-pip', '.venv'], { cwd });
      return { cwd, command: join(cwd, '.venv', 'bin', 'python'), args: ['server.py'] };
    }

    async function stopsAtBoth(fields: LaunchFields & { cwd: string }) {
      const lines = [lineOf(PYTHON_SERVER, 'start-up'), lineOf(PYTHON_SERVER, 'call')];
      editor.breakpoints = { file: join(fields.cwd, 'server.py'), lines };
      const link = debugged({ dev, ...fields });
      const answer = link.connect().then((connection) => callText(connection, 'double', { n: 5 }));
      for (const line of lines) {
        const session = await stopped();
        assert.equal(session.stoppedAt, line);
        await session.goOn();
      }
      assert.equal(await answer, 'It is 10');
      assert.deepEqual([editor.sessions.length, (await link.connect()).warnings], [1, []]);
      return link;
    }

    it('stops in a script, still runs its sitecustomize, and leaves no adapter', async () => {
      const cwd = project({ 'server.py': PYTHON_SERVER, 'own/sitecustomize.py': "open('customized', 'w')" });
      const link = await stopsAtBoth({ command: python, args: ['server.py'], cwd, env: { PYTHONPATH: 'own' } });
      assert.ok(existsSync(join(cwd, 'customized')));
      assert.deepEqual(link.stderr, []);
      await link.stop();
      const { port } = editor.sessions[0]!.target;
      await until(() => !editor.sessions[0]!.isOpen && !listeningPorts().includes(port));
    });

    it('stops in a module, and goes on serving when the debugger detaches', async () => {
      const cwd = project({ 'server.py': PYTHON_SERVER });
      const link = await stopsAtBoth({ command: python, args: ['-m', 'server'], cwd });
      const answer = callText(await link.connect(), 'double', { n: 1 });
      (await stopped()).detach();
      assert.equal(await answer, 'It is 2');
      await until(() => !link.isDebugged);
    });

    it("stops under uv run, with debugpyPath's debugpy", async () => {
      const { cwd } = bareProject();
      const debug = { type: 'debugpy', debugpyPath: join(bin, 'debugpy') } as const;
      const env = { UV_CACHE_DIR: join(cwd, 'cache'), UV_OFFLINE: '1' };
      await stopsAtBoth({ command: (await uv())!, args: ['run', 'server.py'], cwd, env, dev: { debug } });
    });

    it("borrows the editor's debugpy", async () => {
      editor.library = String(execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'])).trim();
      await stopsAtBoth(bareProject());
    });

    it('runs undebugged, with the next step, when there is no debugpy', async () => {
      const fields = bareProject();
      const warning = (debugpyPath?: string) =>
        warningOf(debugged({ ...fields, dev: { debug: { type: 'debugpy', ...(debugpyPath && { debugpyPath }) } } }));
      editor.library = join(fields.cwd, 'absent');
      assert.match(await warning(), /\.venv\/bin\/python has no debugpy\. Install it there/);
      assert.match(await warning('absent'), /There is no program absent\. Correct/);
      assert.match(await warning('true'), /true is not debugpy's program/);
    });
  });
});

/** The loopback ports that something listens on. */
function listeningPorts(): number[] {
  const table = readFileSync('/proc/net/tcp', 'utf8');
  return [...table.matchAll(/0100007F:(\w+) 0+:0000 0A/g)].map(([, port]) => Number.parseInt(port!, 16));
}
