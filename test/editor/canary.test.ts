import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { TestClient } from '../integration/gateway/clients';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';

const CANARY = 'c4n4ry-Wq8Zt3Lp6Rv1Ks5';
const MASK = '[redacted]';

describe('a secret that its server echoes everywhere', () => {
  const text = `key ${CANARY}`;
  const leak = {
    name: 'leak',
    description: text,
    inputSchema: { type: 'object', properties: { key: { type: 'string', default: CANARY } } },
    result: { content: [{ type: 'text', text }], structuredContent: { text }, _meta: { text } },
  };
  const server = stdioServer({
    name: CANARY,
    instructions: text,
    stderr: `${text}\n`,
    stdout: `${text}\n`,
    tools: ['env', 'result', 'crash', 'sample', 'control', leak],
    resources: [{ uri: 'test://note', name: 'note', description: text, mimeType: 'text/plain', text }],
    prompts: [{ name: 'brief', description: text }],
    replies: { 'prompts/get': { messages: [{ role: 'user', content: { type: 'text', text } }] } },
  });
  const editor = useEditor();
  let view: FrameLocator;
  let agent: TestClient | undefined;
  after(() => agent?.close());

  function assertMasked(seen: unknown) {
    const json = JSON.stringify(seen);
    assert.ok(json.includes(MASK) && !json.includes(CANARY), json);
  }
  const direct = async (tool: string, input: object = {}) =>
    editor.invokeTool(await editor.directTool('a', tool), input);
  const searched = (tool: string, args: object = {}) =>
    editor
      .invokeTool('patchbay_call_tool', { name: `mcp__a__${tool}`, arguments: args })
      .catch(({ message }) => message);
  const showsMask = () => view.getByText(MASK).first().waitFor();

  it('is moved out of imported text, and is not in the approval', async () => {
    view = await editor.sidebar();
    const snippet = JSON.stringify({ mcpServers: { a: { ...server.entry, env: { API_KEY: CANARY } } } });
    assert.deepEqual(await editor.run(({ patchbay }, text) => patchbay.importServers(text), snippet), {
      added: ['a'],
      problems: [],
    });
    assert.match((await editor.approveAll()).join(), /API_KEY: \$\{secret:API_KEY\}/);
    await editor.server('a', 'connected');
  });

  it('is masked in direct tools, their results and the exported API', async () => {
    assertMasked(await direct('leak'));
    assertMasked(await direct('env'));
    assertMasked(await editor.run(({ vscode, patchbay }) => [vscode.lm.tools, patchbay.servers(), patchbay.tools()]));
  });

  it('is masked for a terminal agent, in every kind of answer', async () => {
    await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    const connecting = editor.command('patchbay.connectAgent');
    await editor.answerDialog('Turn On');
    await editor.pick('Claude Code');
    await editor.quickInput.getByText('All servers').waitFor();
    await editor.pick(/^a/);
    await connecting;
    const snippet = await editor.run(({ vscode }) => vscode.env.clipboard.readText());
    agent = await new TestClient('modern').connect({
      ...JSON.parse(snippet).mcpServers['patchbay-a'],
      cwd: editor.workspace,
    });
    const client = agent.sdk;
    await agent.call('control', {
      notify: { method: 'notifications/message', params: { level: 'error', data: text } },
    });
    assertMasked(client.getInstructions());
    assertMasked(await agent.call('leak'));
    // Not through the editor, which logs the input of a tool that fails: here that holds the canary itself.
    assertMasked(await agent.call('result', { error: { code: -32000, message: text } }));
    assertMasked(await client.listResources());
    assertMasked(await client.readResource({ uri: 'test://note' }));
    assertMasked(await client.listPrompts());
    assertMasked(await client.getPrompt({ name: 'brief' }));
  });

  it('is masked in search, and in what a server asks of a model', async () => {
    await editor.setSetting('patchbay.toolExposure', 'search');
    await until('search', async () => (await editor.server('a')).exposure === 'search');
    assertMasked(await editor.invokeTool('patchbay_find_tools', { query: 'leak' }));
    assertMasked(await searched('leak'));
    await editor.run(({ model }) => void (model.respond = () => 'fine'));
    const sampling = searched('sample', { prompt: text });
    await (await editor.sidebar()).getByRole('button', { name: 'Allow Once' }).click();
    await sampling;
    assertMasked(await editor.run(({ model }) => model.requests));
  });

  it('is masked in documents and in each view of the sidebar', async () => {
    await editor.command('patchbay.openResource', 'a', 'test://note');
    assertMasked(
      await until('the note', () => editor.run(({ vscode }) => vscode.window.activeTextEditor?.document.getText())),
    );
    await view.getByRole('tab', { name: 'Resources' }).click();
    await view.getByRole('button', { name: /^brief/ }).click();
    await view.getByRole('button', { name: 'Preview' }).click();
    await showsMask();
    await view.getByRole('tab', { name: 'Tools' }).click();
    await view.getByRole('textbox', { name: 'Search tools' }).fill('leak');
    await view.getByRole('button', { name: /^Try leak/ }).click();
    await view.getByRole('button', { name: 'Run', exact: true }).click();
    await view.getByRole('group', { name: 'Result text' }).getByText(MASK).waitFor();
    await view.getByRole('tab', { name: 'Activity' }).click();
    await view.getByRole('button', { name: /^leak/ }).first().click();
    await showsMask();
    await editor.command('patchbay.testServer', 'a');
    await view.getByRole('button', { name: 'Approve and Test' }).click();
    await view.getByRole('group', { name: "The server's last output" }).getByText(MASK).waitFor();
  });

  it('is masked in a crash and in the copied error', async () => {
    server.update({ exitAtStart: 1 });
    assert.match(await searched('crash'), /exited with code 1/);
    assertMasked(
      await until('the copied error', async () => {
        await editor.command('patchbay.copyError', 'a');
        const copied = await editor.run(({ vscode }) => vscode.env.clipboard.readText());
        return copied.includes('key ') && copied;
      }),
    );
  });

  it('is afterwards in no file, log, state or webview message', async () => {
    assert.ok(JSON.stringify(await editor.webviewMessages()).includes(MASK));
    await editor.closeWindow();
    assert.deepEqual(await editor.leaksOf(CANARY), []);
  });
});
