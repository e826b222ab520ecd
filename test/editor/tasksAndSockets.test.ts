import assert from 'node:assert/strict';
import { join } from 'node:path';
import { listen, type Listening } from '../support/oauth';
import { newSocket, startHttpServer, type HttpTestServer } from '../support/servers';
import { ROOT, until, useEditor } from './support';

const EVERYTHING = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const RESEARCH = 'simulate-research-query';

describe('tasks and sockets in the editor', () => {
  const proxied: unknown[] = [];
  let proxy: Listening;
  let notes: HttpTestServer;

  const editor = useEditor(async () => {
    proxy = await listen(({ url }, response) => response.writeHead(502).end(String(proxied.push(url))));
    notes = await startHttpServer({
      sdk: 'v2',
      era: 'modern',
      tasks: {},
      tools: ['echo', 'slow'],
      socket: newSocket(),
    });
    const everything = { command: process.execPath, args: [EVERYTHING], includeTools: [RESEARCH] };
    const mcpServers = {
      direct: { ...everything, exposure: 'direct' },
      searched: { ...everything, exposure: 'search' },
      missing: { url: `${newSocket().url}#/mcp` },
    };
    return { files: { '.patchbay/mcp.json': { version: 3, mcpServers } }, settings: { 'http.proxy': proxy.origin } };
  });

  before(() => editor.approveAll());
  after(() => Promise.all([proxy?.close(), notes?.stop()]));

  it("runs server-everything's research as a direct tool", async () => {
    const { text } = await editor.invokeTool(await editor.directTool('direct', RESEARCH), { topic: 'tides' });
    assert.match(text, /# Research Report: tides/);
  });

  it('runs it behind search, and asks its question', async () => {
    await editor.server('searched', 'connected');
    const input = { name: `mcp__searched__${RESEARCH}`, arguments: { topic: 'python', ambiguous: true } };
    const reply = editor.invokeTool('patchbay_call_tool', input);
    const question = (await editor.sidebar()).getByRole('group', { name: 'searched asks' });
    await question.getByRole('combobox').selectOption({ label: 'Python snake species' });
    await question.getByRole('button', { name: 'Send' }).click();
    assert.match((await reply).text, /# Research Report: python \(snake\)/);
  });

  it("imports a socket, and reaches it past the editor's proxy", async () => {
    const text = JSON.stringify({ servers: { notes: { type: 'http', url: notes.url } } });
    assert.deepEqual((await editor.run(({ patchbay }, text) => patchbay.importServers(text), text)).added, ['notes']);
    assert.match((await editor.approveAll()).join(), /Local socket.*server\.sock/);
    await editor.server('notes', 'connected');
    assert.equal((await editor.invokeTool(await editor.directTool('notes', 'echo'), { text: 'hi' })).text, 'hi');
    assert.ok(notes.received('tasks/get').length > 0);
    assert.doesNotMatch(proxied.join(), /localhost/);
  });

  it("shows a task's status in Try, and cancels the task", async () => {
    const view = await editor.sidebar();
    await view.getByRole('tab', { name: 'Tools', exact: true }).click();
    await view.getByRole('textbox', { name: 'Search tools' }).fill('slow');
    await view.getByRole('button', { name: 'Try slow of notes', exact: true }).click();
    await view.getByRole('button', { name: 'Run', exact: true }).click();
    await view.getByRole('status').getByText('Hard at work').waitFor();
    await editor.screenshot('task-in-try', 'sidebar');
    await view.getByRole('button', { name: 'Cancel', exact: true }).click();
    await until('the cancellation', () => notes.events('cancelled').length === 1);
  });

  it('explains a missing socket, and fills the form from a pasted one', async () => {
    const view = await editor.sidebar();
    await view.getByRole('tab', { name: 'Servers', exact: true }).click();
    await view
      .getByText(/server\.sock does not exist/)
      .first()
      .waitFor();
    await editor.screenshot('socket-missing', 'sidebar');
    await editor.command('patchbay.addServer');
    await view.getByRole('textbox', { name: 'Paste to fill the form' }).fill(notes.url);
    await view.getByRole('button', { name: 'Fill the Form' }).click();
    const url = view.getByRole('textbox', { name: 'URL', exact: true });
    await until('the address in the form', async () => (await url.inputValue()) === notes.url);
    await editor.screenshot('socket-form', 'sidebar');
  });
});
