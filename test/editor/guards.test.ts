import assert from 'node:assert/strict';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { loadedCode } from './support/loadedCode';

const LOOK = { name: 'look', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } };

describe("Patchbay's guards, in a real editor", () => {
  const kept = stdioServer({ tools: ['echo', LOOK], stubborn: true, grandchild: true });
  const removed = stdioServer({ tools: ['echo'] });
  const editor = useEditor({ untrusted: true });

  const toolsOf = async (id: string) => (await editor.toolNames()).filter((name) => name.startsWith(`mcp_${id}_`));
  const echo = async (id: string) =>
    (await editor.invokeTool(await editor.directTool(id, 'echo'), { text: 'hi' })).text;
  const openTrustPage = async () => {
    await editor.command('workbench.trust.manage');
    return editor.page.locator('.workspace-trust-editor');
  };
  const grantTrust = async () => (await openTrustPage()).getByText('Trust', { exact: true }).click();
  const withdrawTrust = async () => {
    const folder = (await openTrustPage()).locator('.trusted-uris-table .monaco-list-row').first();
    await folder.hover();
    await folder.getByRole('button', { name: 'Delete' }).click();
  };

  it('loads no SDK, zod or masking while there are no servers', async () => {
    assert.deepEqual((await loadedCode(editor)).libraries, []);
  });

  it('starts nothing in an untrusted workspace, until it is trusted and approved', async () => {
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: { kept: kept.entry, removed: removed.entry } } });
    const { problem } = await editor.server('kept', 'blocked');
    assert.match(problem!.message, /trust/i);
    await editor.answering('Approve', editor.command('patchbay.approveAll'));
    await editor.server('kept', 'blocked');
    assert.deepEqual(kept.pids(), []);

    await grantTrust();
    await editor.approveAll();
    assert.equal(await echo('kept'), 'hi');
    assert.ok((await loadedCode(editor)).libraries.includes('the SDK'));
  });

  it('asks before a tool that claims to only read, and sends nothing when the user declines', async () => {
    const tool = await editor.directTool('kept', 'look');
    const looks = () => kept.calls().filter(({ params }) => params?.name === 'look').length;
    await assert.rejects(editor.invokeTool(tool, {}, 'Cancel'), /cancel/i);
    assert.equal(looks(), 0);

    assert.ok((await editor.invokeTool(tool)).confirmation);
    assert.equal(looks(), 1);
  });

  it('believes that claim once the user turns on trustReadOnlyHints, for that tool alone', async () => {
    await editor.setSetting('patchbay.trustReadOnlyHints', true);
    await until('a call without a question', async () => !(await editor.invokeTool('mcp_kept_look')).confirmation);
    assert.ok((await editor.invokeTool('mcp_kept_echo', { text: 'hi' })).confirmation);
    await editor.setSetting('patchbay.trustReadOnlyHints', undefined);
    await until('the question again', async () => (await editor.invokeTool('mcp_kept_look')).confirmation);
  });

  for (const access of ['none', 'registry']) {
    it(`stops everything while chat.mcp.access is ${access}, and says why`, async () => {
      await editor.setSetting('chat.mcp.access', access);
      const { problem } = await editor.server('kept', 'blocked');
      assert.match(problem!.message, /chat\.mcp\.access/);
      await until('the processes to end', () => kept.running().length + removed.running().length === 0);
      await until('the tools to go', async () => (await toolsOf('kept')).length === 0);

      await editor.setSetting('chat.mcp.access', undefined);
      await editor.server('kept', 'connected');
      assert.equal(await echo('kept'), 'hi');
    });
  }

  it("takes a removed server's tools away, and leaves the other's process alone", async () => {
    const tool = await editor.directTool('removed', 'echo');
    const pids = kept.pids();
    await editor.answering('Remove', editor.command('patchbay.remove', (await editor.server('removed')).key));

    assert.deepEqual(removed.running(), []);
    await until('its tools to go', async () => (await toolsOf('removed')).length === 0);
    await assert.rejects(editor.invokeTool(tool, { text: 'late' }));
    assert.deepEqual(removed.calls(), []);
    assert.equal(await echo('kept'), 'hi');
    assert.deepEqual(kept.pids(), pids);
  });

  it('starts no approved server once trust is withdrawn', async () => {
    const pids = kept.pids();
    await editor.replacingHost(withdrawTrust);
    await editor.server('kept', 'blocked');
    await until('its processes to end', () => kept.running().length === 0);
    assert.deepEqual(kept.pids(), pids);

    await grantTrust();
    await editor.server('kept', 'connected');
  });

  it('leaves no process when the window closes, not even one that ignores signals, nor its child', async () => {
    await until('the server and its child', () => kept.running().length === 2);
    await editor.closeWindow();
    await until('both to end', () => kept.running().length === 0);
  });
});
