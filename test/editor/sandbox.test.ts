import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { runCli } from '../support/cli';
import { HAS_SANDBOX, probeEntry } from '../support/sandbox';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';
import { loadedCode } from './support/loadedCode';

const ODD_NAME = `<img src=x>${'a-long-name-'.repeat(6)}.txt`;

describe('sandboxed servers in a real editor', () => {
  before(function () {
    if (!HAS_SANDBOX) this.skip();
  });
  const bare = stdioServer({ tools: ['echo'] });
  const editor = useEditor({
    files: {
      '.patchbay/mcp.json': { version: 3, mcpServers: { bare: bare.entry } },
      '.vscode/settings.json': { 'patchbay.requireSandbox': false },
      ...Object.fromEntries(['one.txt', 'two.txt', 'three.txt', ODD_NAME].map((name) => [name, `inside ${name}`])),
    },
    // With no shell to ask, the extension host's own PATH counts.
    env: { SHELL: '/nonexistent' },
  });
  const site = createServer((_request, response) => response.end('from the site'));
  let view: FrameLocator;
  before(async () => {
    await once(site.listen(0, '127.0.0.1'), 'listening');
    view = await editor.sidebar();
  });
  after(() => site.close());

  const configText = () => readFileSync(join(editor.workspace, '.patchbay', 'mcp.json'), 'utf8');
  const policyOf = (id: string) => JSON.parse(configText()).mcpServers[id].sandbox;
  const pathOf = (name: string) => join(editor.workspace, name);
  const row = (name: string) => view.getByRole('listitem', { name, exact: true });
  const button = (name: string | RegExp, within: Locator | FrameLocator = view) => within.getByRole('button', { name });
  const field = (name: string) => view.getByRole('textbox', { name, exact: true });
  const denials = () => view.getByRole('group', { name: 'Refused by the sandbox' });
  const configure = (mcpServers: object) => editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers } });
  const read = async (name: string) =>
    (await editor.invokeTool('patchbay_call_tool', { name: 'mcp__probe__read', arguments: { path: pathOf(name) } }))
      .text;

  /** A button is disabled for a moment after its text has changed. */
  async function press(target: Locator) {
    await until('the button to be enabled', () => target.isEnabled());
    await target.click();
  }

  async function untilRunningWith(id: string, policy: unknown) {
    await until('the new policy', () => (assert.deepEqual(policyOf(id), policy), true));
    await editor.server(id, 'connected');
  }

  async function assertFits(name: string) {
    assert.deepEqual(await seriousViolations(view), []);
    for (const [theme, width] of [
      ['light', 600],
      ['dark', 240],
    ] as const) {
      await editor.setTheme(theme);
      await editor.setSidebarWidth(width);
      await editor.screenshot(`sandbox/${name}-${theme}`, 'sidebar');
    }
    assert.ok(await view.locator('.shell-panel').evaluate((panel) => panel.scrollWidth <= panel.clientWidth));
  }

  it("loads none of the sandbox's code for a server that has none", async () => {
    await editor.approveAll();
    assert.equal((await editor.invokeTool(await editor.directTool('bare', 'echo'), { text: 'hi' })).text, 'hi');
    assert.doesNotMatch((await loadedCode(editor)).libraries.join(), /sandbox/);
  });

  it('says what a server can reach, before its approval and after', async () => {
    configure({ bare: bare.entry, probe: probeEntry({ write: ['out'] }, { exposure: 'search' }) });
    await row('probe')
      .getByText(/^…\/.*\/out$/)
      .first()
      .waitFor();
    await row('probe').getByRole('button', { name: 'Show Full Paths' }).click();
    await row('probe').getByText(pathOf('out')).waitFor();
    await press(button('Approve probe'));
    await editor.server('probe', 'connected');
    await button(/^probe Sandboxed/).click();
    await row('probe')
      .locator('.fact', { hasText: /Can reach\s*no host/ })
      .waitFor();
    assert.equal(await row('bare').getByText('Sandboxed').count(), 0);
    assert.ok((await loadedCode(editor)).libraries.includes('the sandbox'));
  });

  it("shows a model's denials in the row as text, and allows exactly the one that is clicked", async () => {
    assert.match(await read(ODD_NAME), /The sandbox may have kept it from reading/);
    await read('one.txt');
    await denials().getByText(pathOf(ODD_NAME)).first().waitFor();
    assert.match(await denials().innerText(), /one\.txt: a guess/);
    assert.equal(await denials().locator('img').count(), 0);
    await assertFits('row');
    await press(button(/Allow Reading .*one\.txt/));
    await untilRunningWith('probe', { write: ['out'], read: ['${workspaceFolder}/one.txt'] });
    assert.equal(await read('one.txt'), 'inside one.txt');
    assert.doesNotMatch(await read(ODD_NAME), /inside/);
  });

  it('pauses the buttons as a denial arrives, and dismisses denials', async () => {
    await until('the button to be enabled', () => button(/Allow Reading/).isEnabled());
    const wasPaused = denials().evaluate(
      (group) =>
        new Promise((resolve) => {
          const states = () => [...group.querySelectorAll<any>('vscode-button')].map(({ disabled }) => disabled);
          new MutationObserver(() => resolve(states())).observe(group, { childList: true });
        }),
    );
    await read('two.txt');
    assert.deepEqual(await wasPaused, [true, true]);
    await button('Dismiss', row('probe')).click();
    await denials().waitFor({ state: 'detached' });
  });

  it('lets a command allow only a listed target, and only through the approval dialog', async () => {
    await read('two.txt');
    await read('three.txt');
    const allow = (name: string) =>
      editor.command('patchbay.fix', 'probe', { action: 'allow', access: 'read', target: pathOf(name) });
    await allow('unlisted.txt');
    await editor.notification('no longer applies').waitFor();
    await editor.command('notifications.clearAll');
    const { dialogs } = await editor.answering('Cancel', allow('two.txt'));
    assert.match(dialogs.join(), /two\.txt/);
    assert.doesNotMatch(configText(), /three|unlisted/);
    await editor.server('probe', 'needs-approval');
    await editor.approveAll();
    await editor.server('probe', 'connected');
  });

  it('allows a path from Activity, and a host from Try a Tool', async () => {
    await read('three.txt');
    await editor.command('patchbay.showActivity');
    await view.getByRole('list', { name: 'Calls' }).getByRole('button').first().click();
    await press(button(/Allow Reading .*three\.txt/));
    await denials().getByText('Run it again').waitFor();
    await until('the file to be readable', async () => (await read('three.txt').catch(String)) === 'inside three.txt');

    const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
    await editor.command('patchbay.tryTool', 'probe', 'fetch');
    await view.getByRole('tab', { name: 'JSON', exact: true }).click();
    await field('Arguments as JSON').fill(JSON.stringify({ url: `http://${host}/` }));
    await button(/Run$/).click();
    await denials().waitFor();
    await assertFits('try');
    await press(button(`Allow This Host ${host}`));
    await until('the host to be listed', () => policyOf('probe').network?.[0] === host);
    await editor.server('probe', 'connected');
    await button(/Run$/).click();
    await view.getByText('from the site').first().waitFor();
  });

  it('allows what made a call fail with an error of the protocol', async () => {
    await editor.command('patchbay.tryTool', 'probe', 'read');
    await view.getByRole('tab', { name: 'JSON', exact: true }).click();
    await field('Arguments as JSON').fill(JSON.stringify({ path: pathOf(ODD_NAME), asRpcError: true }));
    await button(/Run$/).click();
    await denials().waitFor();
    assert.equal(await view.getByText('The sandbox may have').count(), 1);
    await press(button(/Allow Reading/));
    await until('the file to be listed', () => policyOf('probe').read.includes(`\${workspaceFolder}/${ODD_NAME}`));
  });

  it('starts a server with one click on what it could not read', async () => {
    configure({ bare: bare.entry, needy: probeEntry(true, { env: { READ_AT_START: pathOf('one.txt') } }) });
    await editor.command('patchbay.showServers');
    await press(button('Approve needy'));
    await editor.server('needy', 'failed');
    await denials().waitFor();
    await assertFits('failed-start');
    assert.equal(await button('Dismiss', row('needy')).count(), 0);
    await press(button(/Allow Reading/));
    await untilRunningWith('needy', { read: ['${workspaceFolder}/one.txt'] });
  });

  it('adds a sandbox in the form, with errors at their fields', async () => {
    configure({ bare: bare.entry, keyed: probeEntry(undefined, { env: { API_KEY: '${secret:key}' } }) });
    await editor.server('keyed');
    await editor.approveAll();
    await editor.page.keyboard.press('Escape');
    await row('keyed').getByRole('button').first().click();
    await button('Add a Sandbox').click();
    await field('Can read').fill(' docs \n\n${userHome}/notes');
    await field('Can reach').fill('https://api.example.com/v1');
    await field('Hosts that get API_KEY').fill('*');
    await button('Save').click();
    await view
      .locator('.field-invalid', { has: field('Can reach') })
      .getByText('/v1" must be a host')
      .waitFor();
    await view
      .locator('.field-invalid', { has: field('Hosts that get API_KEY') })
      .getByText('must name its hosts')
      .waitFor();
    await assertFits('form');
    await field('Can reach').fill('');
    await field('Hosts that get API_KEY').fill('api.example.com');
    for (const name of ['JSON', 'Form']) {
      await view.getByRole('tab', { name, exact: true }).click();
      await view.getByRole('tab', { name, selected: true }).waitFor();
    }
    await button('Save').click();
    await editor.server('keyed', 'needs-approval');
    assert.deepEqual(policyOf('keyed'), {
      read: ['docs', '${userHome}/notes'],
      secrets: { API_KEY: ['api.example.com'] },
    });
  });

  it('hides the policy while the box is clear, and saves nothing once it is ticked again', async () => {
    const before = configText();
    await editor.command('patchbay.editServer', 'keyed');
    const box = view.getByRole('checkbox', { name: 'Run in a sandbox' });
    await box.click();
    await field('Can read').waitFor({ state: 'detached' });
    await box.click();
    await button('Save').click();
    await row('keyed').waitFor();
    assert.equal(configText(), before);
  });

  describe('where there is none', () => {
    const closed = stdioServer();
    before(async () => {
      await editor.run(() => void (process.env.PATH = '/nonexistent'));
      const sandbox = { secrets: { API_KEY: ['api.example.com'] } };
      configure({ bare: bare.entry, closed: { ...closed.entry, env: { API_KEY: 'x' }, sandbox } });
      await editor.server('closed');
      await editor.approveAll();
    });

    it('starts nothing, and gives the command that mends it', async () => {
      await editor.server('closed', 'failed');
      await button('Copy the Command').click();
      await until('the command', async () =>
        /bubblewrap socat$/.test(await editor.run(({ vscode }) => vscode.env.clipboard.readText())),
      );
      await assertFits('closed');
      await editor.answering('Cancel', editor.command('patchbay.fix', 'closed', { action: 'run-without-sandbox' }));
      assert.deepEqual([(await editor.server('closed')).sandbox?.isWaived, closed.pids()], [false, []]);
    });

    it('runs without after a dialog, warns of it, and goes back', async () => {
      await button('Run Without a Sandbox').click();
      assert.match(await editor.answerDialog('Run Without a Sandbox'), /all your files[^]*real value of API_KEY/);
      await editor.server('closed', 'connected');
      await row('closed').getByText('It runs without its sandbox on this machine.').waitFor();
      assert.equal(await row('closed').getByText('Sandboxed').count(), 0);
      await assertFits('waived');
      await button('Use the Sandbox Again').click();
      await editor.server('closed', 'failed');
      await until('its process to end', () => closed.running().length === 0);
    });

    it("keeps to the user's patchbay.requireSandbox over the workspace's, also once the window has closed", async () => {
      await button('Run Without a Sandbox').waitFor();
      await editor.setSetting('patchbay.requireSandbox', true);
      await editor.server('bare', 'blocked');
      await button('Run Without a Sandbox').waitFor({ state: 'detached' });
      await button('Add a Sandbox for bare').click();
      assert.match(await editor.answerDialog('Approve'), /Can reach: no host/);
      assert.equal(policyOf('bare'), true);

      await editor.closeWindow();
      configure({ bare: bare.entry });
      const { stdout } = await runCli(['list'], { cwd: editor.workspace, storage: editor.storage });
      assert.match(stdout, /^bare +Blocked[^]*patchbay\.requireSandbox/);
    });
  });
});
