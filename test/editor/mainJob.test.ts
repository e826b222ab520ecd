import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning } from '../support/servers';
import { ROOT, until, useEditor } from './support';
import { startEverythingOverHttp } from './support/everythingOverHttp';

const SECRET = 'canary-5f1d9c7e2b8a4036';
const NOTE = 'A real file, with “quotes” and 日本語.\n';
const RECORD_START = "require('fs').appendFileSync(__dirname + '/starts.txt', process.pid + '\\n');";

describe('published servers in mcp.json, in a real editor', () => {
  let everything: Awaited<ReturnType<typeof startEverythingOverHttp>>;
  const editor = useEditor({ files: { 'note.txt': NOTE, 'recordStart.cjs': RECORD_START, 'more/other.txt': '' } });
  before(async () => (everything = await startEverythingOverHttp(`Bearer ${SECRET}`)));
  after(() => everything?.stop());

  const configPath = () => join(editor.workspace, '.patchbay', 'mcp.json');
  /** The filesystem server's processes, oldest first. */
  const starts = () => {
    const path = join(editor.workspace, 'starts.txt');
    return existsSync(path) ? readFileSync(path, 'utf8').trim().split('\n').map(Number) : [];
  };
  const readNote = async () => {
    const tool = await editor.directTool('files', 'read_text_file');
    return (await editor.invokeTool(tool, { path: join(editor.workspace, 'note.txt') })).text;
  };
  const echo = async () =>
    (await editor.invokeTool(await editor.directTool('everything', 'echo'), { message: 'hi' })).text;
  const addArgumentOnDisk = (argument: string) => {
    const config = JSON.parse(readFileSync(configPath(), 'utf8'));
    config.mcpServers.files.args.push(argument);
    editor.write({ '.patchbay/mcp.json': config });
  };

  it('runs the package from outside the checkout', async () => {
    const path = await editor.run(({ vscode }) => vscode.extensions.getExtension('patchbay.patchbay')!.extensionPath);
    assert.ok(!path.startsWith(ROOT), path);
    assert.ok(!existsSync(join(path, 'node_modules')));
    assert.ok(!existsSync(configPath()), 'Reading created the file.');
  });

  it('starts and contacts nothing before approval', async () => {
    const filesystem = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
    const args = ['--require', '${workspaceFolder}/recordStart.cjs', filesystem, '${workspaceFolder}'];
    const mcpServers = {
      files: { command: process.execPath, args },
      everything: { url: everything.url, headers: { Authorization: 'Bearer ${secret:token}' } },
    };
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers } });

    await editor.server('files', 'needs-approval');
    await editor.server('everything', 'needs-approval');
    await (await editor.sidebar()).getByRole('button', { name: 'Approve files' }).waitFor();
    assert.deepEqual(starts(), []);
    assert.deepEqual(everything.requests, { admitted: 0, refused: 0 });
  });

  it("returns a real file's text through lm.invokeTool after a click in the sidebar", async () => {
    await (await editor.sidebar()).getByRole('button', { name: 'Approve files' }).click();
    await editor.server('files', 'connected');
    await until('the tools to appear unasked', async () =>
      (await editor.toolNames()).includes('mcp_files_read_text_file'),
    );
    assert.equal(await readNote(), NOTE);
  });

  it('reaches the HTTP server with a secret that it asks for after a click in the dialog', async () => {
    const [dialog] = await editor.approveAll();
    assert.ok(dialog?.includes(everything.url) && dialog.includes('token'), dialog);
    await editor.enter(SECRET, 'Secret "token"');
    await editor.server('everything', 'connected');
    assert.equal(await echo(), 'Echo: hi');
    assert.equal(everything.requests.refused, 0);
  });

  it('brings both back unasked after a restart, with a tool switch kept', async () => {
    const switching = editor.command('patchbay.switchTools', (await editor.server('files')).key);
    await editor.pick('write_file');
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await switching;
    await until('write_file to go', async () => !(await editor.toolNames()).includes('mcp_files_write_file'));

    await editor.restart(() => until('the server to end with its window', () => !starts().some(isRunning)));

    // At once, as a chat message would: the editor may have the tool from its cache while the server still starts.
    assert.equal(await readNote(), NOTE);
    assert.equal(await echo(), 'Echo: hi');
    const tools = await editor.toolNames();
    assert.ok(tools.includes('mcp_files_edit_file') && !tools.includes('mcp_files_write_file'), String(tools));
  });

  it('stops a server whose args are edited on disk until it is approved again, and leaves the other alone', async () => {
    const before = starts();
    const { offer } = await editor.server('everything');
    addArgumentOnDisk('${workspaceFolder}/more');

    await editor.server('files', 'needs-approval');
    await until('its process to end', () => !before.some(isRunning));
    await until(
      'its tools to go',
      async () => !(await editor.toolNames()).some((name) => name.startsWith('mcp_files')),
    );
    assert.equal(await echo(), 'Echo: hi');
    assert.equal((await editor.server('everything')).offer?.generation, offer?.generation);
    assert.deepEqual(starts(), before);

    const [dialog] = await editor.approveAll();
    assert.match(dialog!, /Changed since[^]*more/);
    assert.equal(await readNote(), NOTE);
    assert.equal(starts().length, before.length + 1);
  });

  it('notices an edit made while it was closed, and keeps a server switched off', async () => {
    const before = starts();
    await editor.command('patchbay.disable', (await editor.server('everything')).key);
    await editor.reload(() => addArgumentOnDisk('${workspaceFolder}/.patchbay'));
    const requests = everything.requests.admitted;

    await editor.server('everything', 'disabled');
    await editor.server('files', 'needs-approval');
    await (await editor.sidebar()).getByRole('button', { name: 'Approve files' }).waitFor();
    assert.deepEqual(starts(), before);
    assert.equal(everything.requests.admitted, requests);
    assert.deepEqual(await editor.run(({ patchbay }) => patchbay.tools().tools), []);
  });

  it('has put the secret in no file, log, webview message or API answer', async () => {
    assert.ok(!JSON.stringify(await editor.servers()).includes(SECRET));
    await editor.closeWindow();
    assert.deepEqual(await editor.leaksOf(SECRET), []);

    // The same search does find what is no secret.
    const places = await editor.leaksOf(new URL(everything.url).host);
    assert.ok(places.includes(configPath()) && places.some((place) => place.startsWith('{')), String(places));
    assert.ok((await editor.leaksOf('patchbay.patchbay')).some((place) => place.endsWith('.log')));
  });
});
