import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import type { Locator } from 'playwright-core';
import { NpmRegistry } from '../support/npmRegistry';
import { HAS_SANDBOX } from '../support/sandbox';
import { useEditor, writeFiles } from './support';
import { seriousViolations } from './support/accessibility';

describe('a newcomer in a window with no folder', () => {
  const npm = new NpmRegistry();
  before(async function () {
    await npm.start();
    if (!HAS_SANDBOX || !npm.mirror('@modelcontextprotocol/server-memory')) this.skip();
  });
  after(() => npm.stop());
  const editor = useEditor({ folders: {}, homeFiles: { '.claude.json': {} }, env: { CLAUDE_CONFIG_DIR: '' } });

  it('is offered no command that needs a server', async () => {
    await editor.page.keyboard.press('F1');
    await editor.page.keyboard.type('Patchbay: Server');
    const palette = editor.page.locator('.quick-input-widget');
    await palette.getByRole('option', { name: 'Patchbay: Add Server' }).waitFor();
    assert.doesNotMatch(await palette.innerText(), /(Approve|Disable|Edit|Enable|Fix|Remove|Restart) Server/);
    await editor.page.keyboard.press('Escape');
  });

  it('has a sandboxed server in chat and in a terminal agent after six clicks', async () => {
    const { home } = editor.profile;
    writeFiles(home, { '.npmrc': npm.npmrc(join(home, 'npm-cache')) });
    let clicks = 0;
    const click = (target: Locator) => target.click().then(() => clicks++);

    await click(editor.page.locator('.activitybar').getByRole('tab', { name: 'Patchbay' }));
    const view = await editor.sidebar();
    const button = (name: string | RegExp) => view.getByRole('button', { name });
    await click(button('Browse the Catalog'));
    await click(button('Install Memory'));
    const approval = view.getByRole('group', { name: /^Approval of/ });
    await approval.waitFor();
    assert.match(
      await approval.innerText(),
      /^This program runs in a sandbox\.\s+Runs\s[^]*Can write\s+~\/\.mcp-memory\s/,
    );
    assert.ok(!(await approval.innerText()).includes(home));
    await editor.screenshot('newcomer/approval', 'sidebar');
    assert.deepEqual(await seriousViolations(view), []);
    await click(view.locator('vscode-button:not([disabled])', { hasText: 'Approve' }));
    await button('Use in Claude Code').waitFor();
    await editor.screenshot('newcomer/installed', 'sidebar');
    await click(button('Use in Claude Code'));
    await button('Turn On and Write Change').waitFor();
    await editor.screenshot('newcomer/connect', 'sidebar');
    await click(button('Turn On and Write Change'));
    await view.getByText('Restart Claude Code').waitFor();
    assert.equal(clicks, 6);

    const entities = [{ name: 'Patchbay', entityType: 'project', observations: ['works'] }];
    await editor.invokeTool(await editor.directTool('memory', 'create_entities'), { entities });
    assert.ok((await editor.server('memory', 'connected')).sandbox);
    const entry = JSON.parse(readFileSync(join(home, '.claude.json'), 'utf8')).mcpServers.patchbay;
    const agent = new Client({ name: 'agent', version: '1' });
    try {
      await agent.connect(new StdioClientTransport({ ...entry, cwd: home, env: { HOME: home } }));
      assert.match(JSON.stringify(await agent.callTool({ name: 'memory__read_graph', arguments: {} })), /works/);
    } finally {
      await agent.close();
    }
  });
});
