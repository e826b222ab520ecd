import assert from 'node:assert/strict';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

describe('the sidebar off the beaten path', () => {
  const editor = useEditor();
  let view: FrameLocator;

  const row = (name: string) => view.getByRole('listitem', { name, exact: true });
  const button = (name: string, within: Locator | FrameLocator = view) =>
    within.getByRole('button', { name, exact: true });
  const field = (name: string | RegExp) => view.getByRole('textbox', { name, exact: true });
  const shows = (text: string | RegExp, within: Locator | FrameLocator = view) =>
    within.getByText(text).first().waitFor();
  const hasValue = (name: string, value: string) =>
    until(`${name} to be "${value}"`, async () => (await field(name).inputValue()) === value);

  async function look(name: string) {
    await editor.screenshot(`mishaps/${name}`);
    assert.deepEqual(await seriousViolations(view), []);
  }

  async function configure(mcpServers: Record<string, object>) {
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers } });
    await editor.command('patchbay.showServers');
    for (const id of Object.keys(mcpServers)) await row(id).waitFor();
  }

  it("opens the catalog in a window's first seconds, while the extension host is too busy to answer", async () => {
    const released = join(editor.profile.root, 'released');
    const blocking = editor.run(async ({ vscode }, released) => {
      const { existsSync } = process.getBuiltinModule('node:fs');
      await vscode.commands.executeCommand('patchbay.showCatalog');
      while (!existsSync(`${released}.block`)) await new Promise((resolve) => setTimeout(resolve, 5));
      while (!existsSync(released)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }, released);
    try {
      await until('the page', async () =>
        (await editor.webviewMessages()).some((sent) => String(sent).includes('<html')),
      );
      writeFileSync(`${released}.block`, '');
      view = editor.page.frameLocator('iframe.webview').frameLocator('#active-frame');
      assert.equal(await view.getByRole('tab', { selected: true }).getAttribute('aria-label'), 'Catalog');
    } finally {
      for (const file of [`${released}.block`, released]) writeFileSync(file, '');
    }
    await blocking;
  });

  it('checks the folder of an install, and leaves nothing when it is cancelled', async () => {
    await field('Search the catalog').fill('filesystem');
    await button('Install Filesystem').click();
    await field(/^Folder/).fill('nope');
    await button('Continue').click();
    await shows(/There is no folder at .*nope/);
    await button('Cancel the install of Filesystem').click();
    await button('Install Filesystem').waitFor();
    assert.equal(existsSync(join(editor.workspace, '.patchbay')), false);
  });

  it('installs an entry twice, and offers to configure a server that is switched off', async () => {
    for (const [start, folder] of [
      ['Install Filesystem', 'a'],
      ['Add Another Filesystem', 'b'],
    ] as const) {
      mkdirSync(join(editor.workspace, folder));
      await button(start).press('Enter');
      await field(/^Folder/).fill(folder);
      await button('Continue').click();
      await shows('Nothing starts until you approve');
      await view.getByRole('button', { name: /^Not Now/ }).click();
    }
    await editor.command('patchbay.disable', 'filesystem-2');
    await button('Enable filesystem-2').waitFor();
    await look('two-installs');
    await button('Configure filesystem-2').click();
    await until('its own folder', async () => (await field(/^Folder/).inputValue()) === 'b');
    await button('Not Now').click();
  });

  it('tests the saved server, marks a draft that was left, and drops it with its server', async () => {
    const remote = { url: 'http://127.0.0.1:9/saved' };
    const abandon = async () => {
      await editor.command('patchbay.editServer', 'remote');
      await field('URL').fill('http://127.0.0.1:9/draft');
      await button('Back').click();
    };
    await configure({ remote });
    await abandon();
    await editor.command('patchbay.testServer', 'remote');
    await shows(remote.url, view.getByRole('region', { name: 'Test' }));
    await hasValue('URL', remote.url);

    await editor.command('patchbay.editServer', 'remote');
    await hasValue('URL', 'http://127.0.0.1:9/draft');
    await look('resumed-draft');
    await button('Discard Changes').click();
    await hasValue('URL', remote.url);

    await abandon();
    await editor.answering('Remove', editor.command('patchbay.remove', 'remote'));
    await shows('No servers yet');
    await configure({ remote });
    await editor.command('patchbay.editServer', 'remote');
    await hasValue('URL', remote.url);
  });

  it('says that entries stand outside mcpServers, and opens the file there', async () => {
    editor.write({ '.patchbay/mcp.json': '{ "mcpServers": {\n"a": { "command": "x" } },\n"b": { "command": "y" }\n}' });
    await editor.command('patchbay.showServers');
    await shows('"b" stands outside "mcpServers"');
    await button('Open mcp.json').click();
    await editor.page.locator('.part.statusbar').getByText('Ln 3, Col 1').waitFor();
    await look('misplaced');
  });

  it('takes its notification back once the server is approved in the sidebar, each time', async () => {
    const result = {
      isError: true,
      content: [{ type: 'text', text: 'cannot reach postgres://app:n3ver-Seen@db/shop' }],
    };
    const entry = { ...stdioServer({ tools: [{ name: 'read_file', result }, 'echo'] }).entry, exposure: 'search' };
    await configure({ notes: entry });
    await button('Approve notes').click();
    await editor.server('notes', 'connected');
    const told = editor.notification('needs your approval');
    for (const round of ['1', '2']) {
      await configure({ notes: { ...entry, env: { ROUND: round } } });
      await told.getByRole('link', { name: 'Review' }).waitFor();
      await editor.screenshot('mishaps/notification');
      // A toast hides by itself, and the list keeps it.
      await editor.command('notifications.showList');
      await button('Approve notes').click();
      await editor.server('notes', 'connected');
      await told.waitFor({ state: 'hidden' });
      await editor.command('notifications.hideList');
    }
  });

  it('finds read_file by readFile', async () => {
    await editor.command('patchbay.showTools');
    await field(/Search/).fill('readFile');
    await view.getByText('echo').waitFor({ state: 'hidden' });
    await shows('read_file');
  });

  it('shows why a call failed after a reload', async () => {
    await editor.invokeTool('patchbay_call_tool', { name: 'mcp__notes__read_file', arguments: {} });
    await editor.replacingHost(() => editor.command('workbench.action.reloadWindow'));
    await editor.command('patchbay.showActivity');
    view = await editor.sidebar();
    await view
      .getByRole('list', { name: 'Calls' })
      .getByRole('button', { name: /read_file/ })
      .click();
    await shows('cannot reach postgres://app:[redacted]@db/shop', view.getByRole('group', { name: 'Cause' }));
    await look('cause');
  });

  it('shows the whole of a short name beside a badge in a narrow sidebar', async () => {
    await editor.setTheme('light');
    await configure({ calendar: { command: 'x', sandbox: true } });
    await editor.setSidebarWidth(190);
    await until('a narrow view', () => view.locator('body').evaluate((body) => body.clientWidth < 200));
    await shows('Sandboxed', row('calendar'));
    await look('narrow');
    const name = row('calendar').locator('.server-name');
    assert.equal(await name.evaluate((element) => element.scrollWidth - element.clientWidth), 0);
  });
});
