import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { TRACE_LIMITS } from '../../src/contracts/trace';
import { protect } from '../support/oauth';
import { startOidcProvider } from '../support/oidcProvider';
import { startHttpServer, stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const SECRET = 'q7LmZr4Vx9Tb2Kd8Wn5Hs3Jf6A';
const PASSWORD = 'correct-horse-9';

describe('the trace in a workbench', () => {
  const server = stdioServer();
  const demo = { ...server.entry, env: { API_KEY: '${env:TRACE_KEY}' } };
  const editor = useEditor({
    files: { '.patchbay/mcp.json': { version: 3, mcpServers: { demo } } },
    env: { TRACE_KEY: SECRET },
  });
  let page: FrameLocator;
  const stops: (() => unknown)[] = [];
  after(() => Promise.all(stops.map((stop) => stop())));

  const trace = () => page.getByRole('region', { name: 'Trace' });
  const list = () => trace().getByRole('listbox', { name: 'Messages' });
  const row = (name: string | RegExp) => list().getByRole('option', { name });
  const selected = () => list().getByRole('option', { selected: true });
  const button = (name: string) => trace().getByRole('button', { name, exact: true });
  const message = () => trace().getByRole('group', { name: 'Message', exact: true });
  const filter = () => trace().getByRole('textbox', { name: 'Filter messages' });
  const press = (key: string) => editor.page.keyboard.press(key);
  const call = async (tool: string, args: object) => editor.invokeTool(await editor.directTool('demo', tool), args);
  const flood = (times: number, uri: string) =>
    call('control', { times, notify: { method: 'notifications/resources/updated', params: { uri } } });
  /** The place in the list of the row at its top edge. */
  const topRow = () =>
    list().evaluate((element) => {
      const { left, top } = element.getBoundingClientRect();
      return element.ownerDocument.elementFromPoint(left + 20, top + 3)?.closest('[role=option]')?.id;
    });

  before(async () => {
    await editor.approveAll();
    await editor.server('demo', 'connected');
    await editor.command('workbench.action.closeSidebar');
    await editor.command('workbench.action.closeAuxiliaryBar');
    page = await editor.workbench('demo');
    await button('Pause Trace').waitFor();
  });

  it('shows the handshake after a restart', async () => {
    await editor.command('patchbay.restart', 'demo');
    await row(/^Received answer: initialize .* B .* ms/).waitFor();
    await row('Connection closed').waitFor();
  });

  it("finds, reads, copies and replays a chat's call by keyboard, with no credential in the page", async () => {
    const args = { text: `needle ${SECRET}`, password: PASSWORD };
    await call('echo', args);
    await filter().fill('needle');
    await trace().getByRole('status').getByText(/^2 of/).waitFor({ state: 'attached' });
    await press('Tab');
    await press('Tab');
    await press('Tab');
    await press('Home');
    await message().getByText('"password": "[redacted]"').waitFor();
    assert.equal(await list().getAttribute('aria-activedescendant'), await selected().getAttribute('id'));
    assert.deepEqual(await seriousViolations(page), []);

    await button('Replay').press('Enter');
    await trace().getByText('Answered.').waitFor();
    assert.deepEqual(
      server.calls().map(({ params }) => params?.arguments),
      [args, args],
    );
    await button('Show Answer').press('Enter');
    await message().getByText('"result"').waitFor();
    assert.equal(await button('Replay').count(), 0);
    await press('Enter');
    await message().getByText('"arguments"').waitFor();

    await trace().getByText(/^4 of/).waitFor();
    await button('Copy Listed Messages').press('Enter');
    await trace().getByText('Copied 4 messages.').waitFor({ state: 'attached' });
    const copied = await editor.run(({ vscode }) => vscode.env.clipboard.readText());
    assert.match(copied, /sent request tools\/call echo[^]*needle \[redacted\]/);
    const sent = JSON.stringify(await editor.webviewMessages());
    assert.ok(sent.includes('needle') && ![SECRET, PASSWORD].some((value) => (sent + copied).includes(value)));
    await filter().press('Escape');
  });

  it('follows the tail, but stays where the user has selected or scrolled', async () => {
    await button('Follow New Messages').click();
    await flood(300, 'note://first');
    await row('Received answer: tools/call control').waitFor();
    assert.ok((await list().getByRole('option').count()) < 100);

    await list().hover();
    await editor.page.mouse.wheel(0, -2000);
    await until(
      'the following to end',
      async () => (await button('Follow New Messages').getAttribute('aria-pressed')) === 'false',
    );
    await row('Received answer: tools/call control').waitFor({ state: 'detached' });
    const before = await topRow();
    await flood(300, 'note://second');
    await trace()
      .getByText(/^6\d\d messages/)
      .waitFor();
    assert.ok(before && before === (await topRow()));

    await list().press('Home');
    await flood(300, 'note://third');
    await trace()
      .getByText(/^9\d\d messages/)
      .waitFor();
    assert.equal(await topRow(), await selected().getAttribute('id'));
    await list().press('End');
    await press('Escape');
    await flood(300, 'note://fourth');
    await trace()
      .getByText(/^1,2\d\d messages/)
      .waitFor();
    await row('note://fourth').nth(15).waitFor();
    await row('Received answer: tools/call control').waitFor();
    assert.equal(await row('note://third').count(), 0);
  });

  it('says what it has dropped, and keeps the message that is being read', async () => {
    await list().press('Home');
    const text = await message().innerText();
    await flood(TRACE_LIMITS.entries, 'note://fifth');
    await trace()
      .getByText(/^20,000 messages · 1,2\d\d older dropped/)
      .waitFor();
    assert.equal(await message().innerText(), text);
  });

  it('records nothing while paused, and can be cleared', async () => {
    await button('Pause Trace').click();
    await button('Resume Trace').waitFor();
    await button('Clear Trace').click();
    await call('env', {});
    await trace().getByText('Nothing is recorded').waitFor();
    await button('Resume Trace').click();
    await button('Pause Trace').waitFor();
    await call('result', { size: 300_000 });
    await row('Received answer: tools/call result').click();
    await trace().getByText('Cut:').waitFor();
    assert.equal(await row('tools/call env').count(), 0);
  });

  it('has no accessibility violation, light or dark, narrow or wide', async () => {
    await call('result', { result: { isError: true, content: [{ type: 'text', text: 'No such note' }] } });
    await call('echo', { text: 'Hello', password: PASSWORD });
    await row('Sent request: tools/call echo').click();
    for (const [theme, width] of [
      ['light', 1400],
      ['dark', 900],
      ['dark', 350],
    ] as const) {
      await editor.setTheme(theme);
      await editor.page.setViewportSize({ width, height: 800 });
      await trace().scrollIntoViewIfNeeded();
      assert.deepEqual(await seriousViolations(page), []);
      await editor.screenshot(`trace-${theme}-${width}`);
    }
  });

  it('ends with its tab', async () => {
    await editor.page.setViewportSize({ width: 1400, height: 800 });
    await editor.command('workbench.action.closeAllEditors');
    await call('echo', {});
    page = await editor.workbench('demo');
    await button('Pause Trace').waitFor();
    assert.equal(await row('tools/call').count(), 0);
  });

  it("shows a remote server's HTTP statuses and sign-in steps, without their credentials", async () => {
    const client = { client_id: 'robot', client_secret: SECRET, grant_types: ['client_credentials'] };
    const provider = await startOidcProvider([{ ...client, response_types: [], redirect_uris: [] }]);
    const upstream = await startHttpServer();
    const { url, close } = await protect(upstream.url, provider);
    stops.push(close, provider.close, () => upstream.stop());
    const oauth = {
      grantType: 'client_credentials',
      clientId: 'robot',
      clientSecret: '${env:TRACE_KEY}',
      scopes: ['mcp'],
    };
    await editor.command('workbench.action.closeAllEditors');
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: { remote: { url, oauth } } } });
    await editor.server('remote', 'needs-approval');
    page = await editor.workbench('remote');
    await button('Pause Trace').waitFor();
    await editor.approveAll();
    await row(/^Received answer: tools\/list .*HTTP 200/).waitFor();
    // Only the rows in sight exist.
    await filter().fill('401');
    await row(/^Received HTTP, error: .*HTTP 401/)
      .first()
      .click();
    await message().getByText('resource_metadata').waitFor();
    await editor.screenshot('trace-remote-refusal');
    await filter().fill('sign-in');
    await row(/^Received sign-in step: Sign-in: token .*HTTP 200/).click();
    await message().getByText('"access_token": "[redacted]"').waitFor();
    const sent = JSON.stringify(await editor.webviewMessages());
    assert.ok(![SECRET, ...provider.accessTokens].some((value) => sent.includes(value)));
    for (const [theme, width] of [
      ['light', 1400],
      ['dark', 400],
    ] as const) {
      await editor.setTheme(theme);
      await editor.page.setViewportSize({ width, height: 800 });
      await trace().scrollIntoViewIfNeeded();
      assert.deepEqual(await seriousViolations(page), []);
      await editor.screenshot(`trace-remote-${theme}`);
    }
  });
});
