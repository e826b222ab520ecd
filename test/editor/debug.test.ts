import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { debugpy } from '../../scripts/lib/toolchain.mjs';
import { lineOf, PYTHON_SERVER, TSX, typeScriptServer } from '../support/debuggedServers';
import { followDebugging, goOn, nextStop, sessionNames, setBreakpoints } from './debugging';
import { until, useEditor } from './support';

const SOURCE = typeScriptServer();
const START = lineOf(SOURCE, 'start-up');
const CANARY = 'canary-7d41c09be2';
const NODE = { debug: { type: 'node' } };

describe('debugging a server in a real editor', () => {
  const editor = useEditor({
    files: {
      'server.ts': SOURCE,
      'module.mts': SOURCE,
      'compiled.ts': SOURCE,
      'server.py': PYTHON_SERVER,
      'package.json': { scripts: { start: 'tsx server.ts' } },
    },
    settings: { 'patchbay.toolExposure': 'search', 'typescript.validate.enable': false },
  });

  before(async function () {
    if (process.platform === 'win32') this.skip();
    await followDebugging(editor);
    mkdirSync(join(editor.workspace, 'node_modules', '.bin'), { recursive: true });
    symlinkSync(TSX, join(editor.workspace, 'node_modules', '.bin', 'tsx'));
  });

  async function use(id: string, entry: object): Promise<void> {
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: { [id]: entry } } });
    await editor.server(id, 'needs-approval');
    await editor.approveAll();
  }

  const double = async (id: string, n: number) =>
    (await editor.invokeTool('patchbay_call_tool', { name: `mcp__${id}__double`, arguments: { n } })).text;

  async function stopsAtBoth(id: string, file: string, source: string, entry: object): Promise<void> {
    const [start, call] = [lineOf(source, 'start-up'), lineOf(source, 'call')];
    await setBreakpoints(editor, file, start, call);
    await use(id, entry);
    assert.equal(await nextStop(editor), `${file}:${start}`);
    assert.equal((await editor.server(id)).progress?.step, 'Starting under the debugger');
    await goOn(editor);
    await editor.server(id, 'connected');
    const answer = double(id, 2);
    assert.equal(await nextStop(editor), `${file}:${call}`);
    await goOn(editor);
    assert.equal(await answer, 'It is 4');
    await until('one session', async () => String(await sessionNames(editor)) === `Patchbay: ${id}`);
  }

  it('stops in the start-up and in a call of TypeScript that a package script runs', async () => {
    const entry = { command: 'npm', args: ['run', '-s', 'start'], env: { API_KEY: CANARY }, dev: NODE };
    await stopsAtBoth('script', 'server.ts', SOURCE, entry);
    assert.ok(!JSON.stringify(await editor.run(({ state }) => state.configurations)).includes(CANARY));
  });

  it('goes on serving when the user disconnects, and attaches again at a restart', async () => {
    const sidebar = await editor.sidebar();
    await sidebar.getByText('Connected · Debugging').waitFor();
    await editor.command('workbench.action.debug.disconnect');
    await sidebar.getByText('Connected · 1 tool').waitFor();
    assert.equal(await double('script', 3), 'It is 6');

    await setBreakpoints(editor, 'server.ts', START);
    void editor.command('patchbay.restart', 'script').catch(() => undefined);
    assert.equal(await nextStop(editor), `server.ts:${START}`);
  });

  it('stops in an ES module that npx runs', () =>
    stopsAtBoth('module', 'module.mts', SOURCE, { command: 'npx', args: ['tsx', 'module.mts'], dev: NODE }));

  it('stops in the source of a compiled server', async () => {
    const options = { entryPoints: ['compiled.ts'], outfile: 'dist/main.js', format: 'cjs', sourcemap: true } as const;
    buildSync({ ...options, entryPoints: [...options.entryPoints], absWorkingDir: editor.workspace });
    await stopsAtBoth('compiled', 'compiled.ts', SOURCE, { command: 'node', args: ['dist/main.js'], dev: NODE });
  });

  it('stops in Python, and leaves no session when the server is removed', async function () {
    const bin = await debugpy();
    if (!bin) this.skip();
    const entry = { command: join(bin, 'python'), args: ['server.py'], dev: { debug: { type: 'debugpy' } } };
    await stopsAtBoth('python', 'server.py', PYTHON_SERVER, entry);
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: {} } });
    await until('no session', () => editor.run(({ state }) => state.sessions.size === 0));
  });
});
