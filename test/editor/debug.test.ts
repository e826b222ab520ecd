import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { debugpy } from '../../scripts/lib/toolchain.mjs';
import { lineOf, PYTHON_SERVER, TSX, typeScriptServer } from '../support/debuggedServers';
import { stdioServer } from '../support/servers';
import { breakpointIsBound, followDebugging, goOn, nextStop, sessionNames, setBreakpoints } from './debugging';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const SOURCE = typeScriptServer();
const [START, CALL] = [lineOf(SOURCE, 'start-up'), lineOf(SOURCE, 'call')];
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

  async function use(id: string, entry: object, others = {}): Promise<void> {
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: { [id]: entry, ...others } } });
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

  it('shows a saved tool, stops in it past its deadlines, goes on and traces it, all by keyboard', async () => {
    const { keyboard } = editor.page;
    const entry = { command: 'npm', args: ['run', '-s', 'start'], env: { API_KEY: CANARY } };
    const script = { ...entry, timeouts: { callSeconds: 2, listSeconds: 2 }, dev: { ...NODE, watch: 'server.ts' } };
    // When this one's call times out, the other has been at its breakpoint for longer than its deadlines.
    const clock = { ...stdioServer({ tools: ['double'], holds: ['double'] }).entry, timeouts: { callSeconds: 5 } };
    await use('script', script, { clock });
    await editor.server('script', 'connected');
    const page = await editor.workbench('script');
    await page.getByText('Connected · Debugging').waitFor();

    await editor.run(
      async ({ vscode }, path, line, column) => {
        const selection = new vscode.Range(line - 1, column, line - 1, column);
        await vscode.window.showTextDocument(vscode.Uri.file(path), { selection, viewColumn: 2 });
      },
      ...([join(editor.workspace, 'server.ts'), START, SOURCE.split('\n')[START - 1]!.indexOf(']; ')] as const),
    );
    await keyboard.type(', "twice"');
    await keyboard.press('ControlOrMeta+s');
    const tool = page.getByRole('option', { name: /^twice/ });
    await tool.waitFor();
    for (let line = START; line < CALL; line++) await keyboard.press('ArrowDown');
    await keyboard.press('F9');
    await breakpointIsBound(editor);

    await tool.press('Enter');
    await page.getByRole('textbox', { name: /^n\b/ }).pressSequentially('21');
    await page.getByRole('button', { name: 'Run', exact: true }).press('Enter');
    assert.equal(await nextStop(editor), `server.ts:${CALL}`);
    await assert.rejects(double('clock', 0), /within 5 seconds/);
    assert.deepEqual(await seriousViolations(page), []);
    await keyboard.press('F5');

    await page.getByRole('region', { name: 'Work area' }).getByText('It is 42').first().waitFor();
    await page.getByRole('textbox', { name: 'Filter messages' }).pressSequentially('twice');
    await page.getByRole('option', { name: /^Sent request: tools\/call twice/ }).waitFor();
    await page.getByRole('option', { name: /^Received answer: tools\/call twice/ }).waitFor();
    assert.deepEqual(await sessionNames(editor), ['Patchbay: script']);
    assert.ok(!JSON.stringify(await editor.run(({ state }) => state.configurations)).includes(CANARY));
  });

  it('goes on serving when the user disconnects, and stops in the start-up after a save', async () => {
    const sidebar = await editor.sidebar();
    await sidebar.getByText('Connected · Debugging').waitFor();
    await editor.command('workbench.action.debug.disconnect');
    await sidebar.getByText('Connected · 2 tools').waitFor();
    assert.equal(await double('script', 3), 'It is 6');

    await setBreakpoints(editor, 'server.ts', START);
    // Replacing the breakpoint's own line would move it.
    appendFileSync(join(editor.workspace, 'server.ts'), '// Saved.\n');
    assert.equal(await nextStop(editor), `server.ts:${START}`);
  });

  it('stops in an ES module that npx runs', () =>
    stopsAtBoth('module', 'module.mts', SOURCE, { command: 'npx', args: ['tsx', 'module.mts'], dev: NODE }));

  it('stops in the source of a compiled server', async () => {
    const output = { outfile: 'dist/main.js', format: 'cjs', sourcemap: true } as const;
    buildSync({ entryPoints: ['compiled.ts'], absWorkingDir: editor.workspace, ...output });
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
