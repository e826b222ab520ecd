import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { EVERYTHING } from '../integration/gateway/setup';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const MARKUP = '<img src=x> $(bug)';

describe('resources and prompts in the editor', () => {
  const resources = (text: string) => [
    { uri: 'test://greeting', name: 'greeting', description: MARKUP, mimeType: 'text/markdown', text },
    { uri: 'test://bytes', name: 'bytes', mimeType: 'application/octet-stream', blob: 'AAECAw==' },
    { uri: 'test://pixel', name: 'pixel', mimeType: 'image/png', blob: PNG },
  ];
  const templates = [
    { name: 'item', uriTemplate: 'test://items/{id}' },
    { name: 'tree', uriTemplate: 'test://items{/path*}{;v}' },
  ];
  const modern = stdioServer({ sdk: 'v2', era: 'modern', resources: resources('Hello'), templates, pageSize: 2 });
  const lazy = stdioServer();
  const mcpServers = {
    everything: EVERYTHING,
    modern: { ...modern.entry, protocol: '2026-07-28' },
    lazy: { ...lazy.entry, start: 'on-demand' },
  };
  const editor = useEditor({ files: { '.patchbay/mcp.json': { version: 3, mcpServers } } });
  let view: FrameLocator;

  const button = (name: string | RegExp) => view.getByRole('button', { name });
  const activeText = () => editor.run(({ vscode }) => vscode.window.activeTextEditor?.document.getText());
  const shows = (text: RegExp) =>
    until(`the editor to show ${text}`, async () => text.test((await activeText()) ?? ''));
  const chooseServer = (label: string) => view.getByRole('combobox', { name: 'Server' }).selectOption({ label });

  async function changeGreeting(text: string) {
    const notify = { method: 'notifications/resources/updated', params: { uri: 'test://greeting' } };
    await until('a subscription', () =>
      JSON.stringify(modern.received('subscriptions/listen')).includes('test://greeting'),
    );
    await editor.invokeTool(await editor.directTool('modern', 'control'), {
      options: { resources: resources(text) },
      notify,
    });
  }

  it('says that there is nothing to browse before a server runs', async () => {
    view = await editor.sidebar();
    await view.getByRole('tab', { name: 'Resources' }).click();
    await view.getByText('No resources or prompts').waitFor();
  });

  it("opens one of the everything server's resources, read-only", async () => {
    await editor.approveAll();
    await chooseServer('everything');
    await button(/^architecture\.md/).click();
    await shows(/Architecture/);
    const isWritable = await editor.run(({ vscode }) =>
      vscode.workspace.fs.isWritableFileSystem(vscode.window.activeTextEditor!.document.uri.scheme),
    );
    assert.equal(isWritable, false);
    await editor.screenshot('resources-list');
  });

  it('completes arguments of a prompt from one another, and previews it', async () => {
    await button(/^Team Management/).click();
    await button('Preview').click();
    assert.equal(await view.getByText('Enter a value.').count(), 2);
    await view.getByRole('textbox', { name: 'department' }).fill('Eng');
    await button('Engineering').click();
    await view.getByRole('textbox', { name: 'name' }).focus();
    await button('Alice').click();
    await button('Preview').click();
    await view.getByText('Please promote Alice to the head of the Engineering team.').waitFor();
    await editor.setTheme('light');
    await editor.setSidebarWidth(420);
    await editor.screenshot('resources-prompt');
    await button('Back').click();
  });

  it('fills in a template and opens the result', async () => {
    await editor.setSidebarWidth(200);
    await chooseServer('modern');
    await button(/^item/).click();
    await view.getByRole('textbox', { name: 'id' }).fill('al');
    await button('albert').click();
    await button('Open').click();
    await shows(/^Item albert$/);
    await editor.screenshot('resources-template');
    await button('Back').click();
    await editor.setSidebarWidth(300);
  });

  it('fills in a template by RFC 6570', async () => {
    await button(/^tree/).click();
    await view.getByRole('textbox', { name: 'path' }).fill('a/b c');
    await view.getByRole('textbox', { name: 'v', exact: true }).fill('2');
    await editor.page.keyboard.press('Enter');
    await shows(/^Item b%20c;v=2$/);
    assert.equal(modern.received('resources/read').at(-1)!.params.uri, 'test://items/a/b%20c;v=2');
    await button('Back').click();
  });

  it("sends lines that are pasted into a prompt's argument as they are", async () => {
    const lines = 'one\n  two\nthree';
    await button(/^greet\b/).click();
    await view.getByRole('textbox', { name: 'name' }).click();
    await editor.page.keyboard.insertText(lines);
    await editor.page.keyboard.press('Shift+Enter');
    await editor.page.keyboard.press('Enter');
    await view.getByRole('group', { name: 'Message 1' }).waitFor();
    assert.deepEqual(modern.received('prompts/get').at(-1)!.params.arguments, { name: `${lines}\n` });
    await editor.screenshot('resources-lines', 'sidebar');
    await button('Back').click();
  });

  it('lists all pages as plain text, filters them, and follows a changed list', async () => {
    await button(/^pixel/).waitFor();
    await view.getByText(MARKUP).waitFor();
    await view.getByRole('textbox', { name: 'Filter' }).fill('farewell');
    await view.getByText('Nothing matches.').waitFor();
    modern.update({ prompts: [{ name: 'farewell' }] });
    await button(/^farewell/).waitFor();
    await button('Clear search').click();
  });

  it('keeps an open resource up to date', async () => {
    await button(/^greeting/).click();
    await shows(/^Hello$/);
    assert.equal(await editor.run(({ vscode }) => vscode.window.activeTextEditor?.document.languageId), 'markdown');
    await changeGreeting('Howdy');
    await shows(/^Howdy$/);
  });

  it('restores its tab after a reload, and unsubscribes when the tab closes', async () => {
    await editor.replacingHost(() => editor.command('workbench.action.reloadWindow'));
    // The new server process has the first text again.
    await shows(/^Hello$/);
    const listens = () => modern.received('subscriptions/listen').filter(({ pid }) => modern.running().includes(pid));
    const listen = await until('a subscription', () =>
      listens().find((each) => JSON.stringify(each).includes('test://greeting')),
    );
    await editor.command('workbench.action.closeAllEditors');
    await until('its end', () =>
      modern
        .received('notifications/cancelled')
        .some(({ pid, params }) => pid === listen.pid && params?.requestId === listen.id),
    );
    view = await editor.sidebar();
  });

  it('starts an idle server only when asked to', async () => {
    await editor.server('lazy', 'idle');
    await chooseServer('lazy');
    await view.getByText('This server is idle').waitFor();
    assert.deepEqual(lazy.running(), []);
    await button('Start and Browse').click();
    await button(/^greeting/).waitFor();
  });

  it('shows an image, and saves other binary content', async () => {
    await editor.command('patchbay.openResource', 'modern', 'test://pixel');
    await editor.page.locator('.statusbar-item', { hasText: '1x1' }).waitFor();

    const saving = editor.command('patchbay.openResource', 'modern');
    await editor.pick('bytes');
    assert.match(await editor.answerDialog('Save As…'), /bytes is binary \(application\/octet-stream, 4 bytes\)/);
    await editor.quickInput.getByRole('button', { name: 'OK' }).click();
    await saving;

    assert.deepEqual([...readFileSync(join(editor.workspace, 'bytes'))], [0, 1, 2, 3]);
  });

  it('opens a prompt from the palette, and says why a resource cannot be read', async () => {
    const choosing = editor.command('patchbay.previewPrompt', 'everything');
    await editor.pick('Simple Prompt');
    await choosing;
    await button('Preview').click();
    await view.getByText('This is a simple prompt without arguments.').waitFor();
    await editor.command('patchbay.openResource', 'modern', 'test://none');
    await editor.notification('No such resource').waitFor();
  });
});
