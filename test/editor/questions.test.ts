import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { FrameLocator } from 'playwright-core';
import { listen } from '../support/oauth';
import { stdioServer } from '../support/servers';
import { ROOT, until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const EVERYTHING = join(ROOT, 'node_modules/@modelcontextprotocol/server-everything/dist/index.js');

describe("servers' questions, in Patchbay's own prompts", () => {
  const legacy = stdioServer();
  const editor = useEditor(() => ({
    files: {
      '.patchbay/mcp.json': {
        version: 3,
        mcpServers: {
          everything: { command: process.execPath, args: [EVERYTHING] },
          legacy: legacy.entry,
          modern: { ...stdioServer({ sdk: 'v2', era: 'modern' }).entry, protocol: '2026-07-28' },
        },
      },
    },
    settings: { 'patchbay.toolExposure': 'search' },
  }));

  before(async () => {
    await editor.approveAll();
    await editor.server('everything', 'connected');
    await editor.server('legacy', 'connected');
    assert.equal((await editor.server('modern', 'connected')).protocolVersion, '2026-07-28');
    await editor.run(({ model }) => void (model.respond = ({ messages }) => `You said: ${messages.at(-1)!.text}`));
  });

  /** A searched tool's caller cannot ask the user, so its questions come to Patchbay. Several may run at once. */
  async function call(server: string, tool: string, args: object = {}): Promise<string> {
    const invocation = editor.run(
      async ({ vscode }, input) => {
        const { content } = await vscode.lm.invokeTool('patchbay_call_tool', { input, toolInvocationToken: undefined });
        return content.map((part: any) => part.value).join('\n');
      },
      { name: `mcp__${server}__${tool}`, arguments: args },
    );
    return (await Promise.all([invocation, editor.answerDialog(/^(Yes|Allow)$/)]))[0];
  }

  let view: FrameLocator;
  const card = (text: string | RegExp) => view.getByRole('group', { name: / asks$/ }).filter({ hasText: text });
  const click = (text: string | RegExp, name: string) => card(text).getByRole('button', { name, exact: true }).click();
  const asking = (message: string) => ({
    params: { message, requestedSchema: { type: 'object', properties: { note: { type: 'string' } } } },
  });
  const hasFocus = (text: string) =>
    until('the form to have the keyboard', () =>
      card(text).evaluate((element) => element.matches(':focus') && element.ownerDocument.hasFocus()),
    );
  const badge = () => editor.page.locator('.activitybar .action-item:has([aria-label^="Patchbay"]) .badge-content');
  const showsBadge = (text: string) =>
    until(`a badge of ${text}`, async () => (await badge().isVisible()) && (await badge().innerText()) === text);
  const status = () => editor.page.locator('.statusbar-item', { hasText: /\d questions?/ });
  const toast = () => editor.notification('has a question');
  const modelRequests = () => editor.run(({ model }) => model.requests);

  it('announces a question before the sidebar was ever opened, leaves the keyboard alone, and keeps it whole', async () => {
    await editor.command('workbench.action.files.newUntitledFile');
    await editor.page.locator('.editor-instance .monaco-editor.focused').waitFor();
    const message = `<b>First</b> [line](command:workbench.action.closeWindow)\n\n${'Many words. '.repeat(400)}\nThe end?`;
    const reply = call('modern', 'elicit', asking(message));
    await toast().waitFor();
    await status().waitFor();
    await showsBadge('1');
    await editor.page.keyboard.type('still here');
    const typed = () => editor.run(({ vscode }) => vscode.window.activeTextEditor?.document.getText());
    await until('the typing to arrive', async () => (await typed()) === 'still here');
    await editor.screenshot('question-notification');
    await editor.command('workbench.action.revertAndCloseActiveEditor');

    await toast().getByRole('link', { name: 'Answer' }).click();
    view = editor.page.frameLocator('iframe.webview[src*="purpose=webviewView"]').frameLocator('#active-frame');
    await hasFocus('The end?');
    await toast().waitFor({ state: 'hidden' });
    await showsBadge('1');
    assert.equal(await card('The end?').locator('.prose').innerText(), message);
    assert.match(await card('The end?').innerText(), /^modern asks\s+In a call of elicit from Chat/);

    await editor.page.keyboard.press('Tab');
    await editor.page.keyboard.type('one\ntwo');
    await view.getByRole('tab', { name: 'Activity' }).click();
    await view.getByText('Waiting for your answer · modern · Chat').waitFor();
    await editor.command('workbench.action.quickOpen');
    await editor.quickInput.waitFor();
    await editor.command('workbench.action.closeQuickOpen');
    await editor.command('workbench.view.explorer');
    await editor.command('workbench.action.closeSidebar');
    await status().click();
    await hasFocus('The end?');
    for (const key of ['Tab', 'Tab', 'Enter']) await editor.page.keyboard.press(key);
    assert.deepEqual(JSON.parse(await reply), { action: 'accept', content: { note: 'one\ntwo' } });
    await badge().waitFor({ state: 'hidden' });
    await status().waitFor({ state: 'hidden' });
  });

  it("fills in server-everything's form, and sends it only once every answer fits", async () => {
    const reply = call('everything', 'trigger-elicitation-request');
    const form = card('Please provide inputs');
    const integer = form.getByRole('textbox', { name: 'Integer' });
    await integer.fill('500');
    await click('Please provide inputs', 'Send');
    await form.getByText('Integer must be at most 100.').waitFor();
    await form.getByText('String is required.').waitFor();
    await editor.page.keyboard.type('Ada Lovelace');
    assert.deepEqual(await seriousViolations(view), []);
    await editor.screenshot('question-form');
    await integer.fill('7');
    await form.getByRole('combobox', { name: 'Boolean' }).selectOption('Yes');
    await form.getByRole('combobox', { name: 'Legacy Titled' }).selectOption('Birds');
    await form.getByRole('checkbox', { name: 'Piano' }).click();
    await editor.screenshot('question-choices');
    await click('Please provide inputs', 'Send');

    const { content } = JSON.parse((await reply).split('Raw result:')[1]!);
    assert.deepEqual(content, {
      name: 'Ada Lovelace',
      check: true,
      firstLine: 'It was a dark and stormy night.',
      integer: 7,
      number: 3.14,
      untitledSingleSelectEnum: 'Monica',
      untitledMultipleSelectEnum: ['Guitar', 'Piano'],
      titledSingleSelectEnum: 'hero-1',
      titledMultipleSelectEnum: ['fish-1'],
      legacyTitledEnum: 'pet-3',
    });
  });

  it('lets several wait, and answers each by itself', async () => {
    const replies = [];
    for (const message of ['Alpha', 'Beta', 'Gamma']) {
      replies.push(call('modern', 'elicit', asking(message)));
      await card(message).getByRole('textbox').fill(`To ${message}`);
      await view.getByRole('button', { name: /^Questions/, expanded: true }).click();
    }
    await showsBadge('3');
    await editor.command('patchbay.showQuestions');
    await hasFocus('Alpha');
    await click('Beta', 'Decline');
    await click('Gamma', 'Dismiss');
    await click('Alpha', 'Send');
    assert.deepEqual(
      (await Promise.all(replies)).map((text) => JSON.parse(text)),
      [{ action: 'accept', content: { note: 'To Alpha' } }, { action: 'decline' }, { action: 'cancel' }],
    );
  });

  it('says in Try that the call waits, and takes the form away when that call is cancelled', async () => {
    const press = (name: string) => view.getByRole('tabpanel').getByRole('button', { name, exact: true }).click();
    await editor.setTheme('light');
    await editor.setSidebarWidth(200);
    await editor.command('patchbay.tryTool', 'legacy', 'elicit');
    await press('Run');
    await view.getByText('Waiting for your answer').waitFor();
    await card('What is your name?').getByRole('textbox').fill('Unsent');
    assert.deepEqual(await seriousViolations(view), []);
    await editor.screenshot('question-try');
    await press('Cancel');
    await view.getByText('They were not sent.').waitFor();
    assert.equal(await card('What is your name?').count(), 0);
    await view.getByRole('button', { name: 'Dismiss' }).click();
    await editor.setSidebarWidth(450);
  });

  it('takes a question away with the server that asked it', async () => {
    const failed = assert.rejects(call('legacy', 'elicit', asking('Still there?')));
    await card('Still there?').waitFor();
    await editor.command('patchbay.restart', 'legacy');
    await card('Still there?').waitFor({ state: 'detached' });
    await status().waitFor({ state: 'hidden' });
    await failed;
  });

  it('leads from the workbench to the form in one step', async () => {
    await editor.command('workbench.action.closeSidebar');
    const bench = await editor.workbench('modern');
    await bench.getByRole('option', { name: /^elicit/ }).click();
    await bench.getByRole('button', { name: 'Run', exact: true }).click();
    await bench.getByText('Waiting for your answer').waitFor();
    await bench.getByRole('button', { name: 'Answer', exact: true }).click();
    await hasFocus('What is your name?');
    await editor.screenshot('question-workbench');
    await card('What is your name?').getByRole('textbox').fill('Edsger');
    await click('What is your name?', 'Send');
    await bench.getByText('Edsger').first().waitFor();
    await editor.command('workbench.action.closeAllEditors');
  });

  it("shows a link's whole address, and accepts only if the page was opened", async function () {
    if (editor.kind !== 'code-server') {
      console.log('Skipped: desktop VS Code opens the system browser, which a test cannot drive.');
      this.skip();
    }
    const visits: string[] = [];
    const site = await listen((request, response) => (visits.push(request.url!), response.end()));
    const url = `http://localhost:${site.port}/connect?next=%2Fa%3Fb%3D1%26c%3D2`;
    const link = (url: string) => call('modern', 'elicit', { params: { mode: 'url', message: 'Connect it', url } });
    try {
      const declined = link(url);
      await card(url).waitFor();
      assert.deepEqual(await seriousViolations(view), []);
      await editor.screenshot('question-link');
      await click(url, 'Decline');
      assert.deepEqual(JSON.parse(await declined), { action: 'decline' });

      // The editor asks before it opens the site under this name.
      const cancelled = link(`http://127.0.0.1:${site.port}/never`);
      await click('/never', 'Open');
      await editor.answerDialog('Cancel');
      assert.deepEqual([JSON.parse(await cancelled), visits], [{ action: 'cancel' }, []]);

      const opened = editor.page.context().waitForEvent('page');
      const accepted = call('everything', 'trigger-url-elicitation', { url });
      await click(url, 'Open');
      assert.match(await accepted, /User completed the URL elicitation/);
      await until('the visit', () => visits.includes('/connect?next=%2Fa%3Fb%3D1%26c%3D2'));
      await (await opened).close();
    } finally {
      await site.close();
    }
  });

  it("gives both servers the workspace's folders as roots", async () => {
    const uri = pathToFileURL(editor.workspace).href;
    assert.deepEqual(JSON.parse(await call('modern', 'roots')).roots, [{ uri, name: 'workspace' }]);
    assert.ok((await call('everything', 'get-roots-list')).includes(uri));
  });

  it("lets a server use the editor's model only with consent, which is that server's alone", async () => {
    const denied = call('everything', 'trigger-sampling-request', { prompt: 'first' });
    await card(/everything asks.*wants to use.*helpful test server.*first/s).waitFor();
    assert.deepEqual(await seriousViolations(view), []);
    await editor.screenshot('question-sampling');
    await click('everything asks', 'Deny');
    assert.match(await denied, /did not allow everything/);
    assert.deepEqual(await modelRequests(), []);

    const allowed = call('everything', 'trigger-sampling-request', { prompt: 'second' });
    await card('second').waitFor();
    const alongside = call('everything', 'trigger-sampling-request', { prompt: 'alongside' });
    await showsBadge('2');
    await click('second', 'Always Allow');
    assert.match(await alongside, /You said: .*alongside/);
    assert.match(await allowed, /You said: .*second/);
    assert.match(await call('everything', 'trigger-sampling-request', { prompt: 'third' }), /You said: .*third/);
    assert.equal((await modelRequests())[0]!.messages[0]!.text, 'You are a helpful test server.');

    const other = call('modern', 'sample', { prompt: 'fourth' });
    await click('modern asks', 'Allow Once');
    assert.deepEqual(JSON.parse(await other).content, { type: 'text', text: 'You said: fourth' });
  });

  it('asks again once the consent is reset', async () => {
    await editor.command('patchbay.resetSampling', 'everything');
    const reply = call('everything', 'trigger-sampling-request', { prompt: 'fifth' });
    await click('everything asks', 'Deny');
    assert.match(await reply, /did not allow/);
  });

  it('takes a modest model, passes over one that throws, and keeps to the one that the user chooses', async () => {
    await editor.run(({ model }) => {
      model.offer(['Opus', 'Plain', 'Mini']);
      model.respond = (request) => (request.model === 'mini' ? Promise.reject(new Error('Out of order')) : 'Fine');
    });
    const ids = () => editor.run(async ({ vscode }) => (await vscode.lm.selectChatModels()).map(({ id }) => id));
    await until('the models', async () => (await ids()).includes('mini'));
    const modelOf = async (reply: Promise<string>) => JSON.parse(await reply).model;

    const automatic = call('modern', 'sample');
    await click('wants to use the language model Mini', 'Allow Once');
    assert.equal(await modelOf(automatic), 'plain');

    const changed = call('modern', 'sample');
    await click('wants to use the language model Mini', 'Change Model');
    await editor.quickInput.getByText('now Mini · current').waitFor();
    await editor.screenshot('question-model');
    await editor.pick('Opus');
    await click('wants to use the language model Opus', 'Always Allow');
    assert.equal(await modelOf(changed), 'opus');

    await editor.setSetting('patchbay.samplingModel', 'scripted/mini');
    await assert.rejects(call('modern', 'sample'), /Mini did not answer.*Out of order.*Choose Model for Servers/);
    await editor.setSetting('patchbay.samplingModel', 'scripted/gone');
    await assert.rejects(call('modern', 'sample'), /scripted\/gone.*is not available/);

    const choosing = editor.command('patchbay.chooseSamplingModel');
    await editor.pick('Automatic');
    await choosing;
    assert.equal(await modelOf(call('modern', 'sample')), 'plain');
  });
});
