import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';

describe("The bytecode that a window saves of Patchbay's code", () => {
  const mcpServers = { tiny: { ...stdioServer({ tools: ['echo'] }).entry, exposure: 'search' } };
  const editor = useEditor({ files: { '.patchbay/mcp.json': { version: 3, mcpServers } } });
  const folder = () => join(editor.storage, 'bytecode');
  const files = () => readdirSync(folder()).map((name) => join(folder(), name));
  const alwaysLoaded = () =>
    files().filter((path) => /(activation|vault|stored|document|pool)-\w+\.js\.bin$/.test(path));
  async function assertWorks() {
    await editor.server('tiny', 'connected');
    const { text } = await editor.invokeTool('patchbay_call_tool', {
      name: 'mcp__tiny__echo',
      arguments: { text: 'hi' },
    });
    assert.equal(text, 'hi');
  }

  it('is saved while the window is open, and used by the next', async () => {
    await editor.approveAll();
    await assertWorks();
    await until('the bytecode', () => existsSync(folder()) && alwaysLoaded().length >= 5);
    await editor.reopen(() => files().forEach((path) => utimesSync(path, 0, 0)));
    await assertWorks();
    await editor.reopen();
    // A window that had compiled afresh would have written them all.
    assert.ok(alwaysLoaded().some((path) => statSync(path).mtimeMs === 0));
  });

  it('does no harm when damaged, and is made again by the time that the window has closed', async () => {
    await editor.reopen(() => files().forEach((path) => truncateSync(path, 100)));
    await assertWorks();
    await editor.reopen(() => assert.ok(alwaysLoaded().every((path) => statSync(path).size > 100)));
  });
});
