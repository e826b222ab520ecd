import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';

describe('What a window saves for the next to open sooner', () => {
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

  it('saves bytecode while it is open, which the next uses', async () => {
    await editor.approveAll();
    await assertWorks();
    await until('the bytecode', () => existsSync(folder()) && alwaysLoaded().length >= 5);
    await editor.reopen(() => files().forEach((path) => utimesSync(path, 0, 0)));
    await assertWorks();
    await editor.reopen();
    // A window that had compiled afresh would have written them all.
    assert.ok(alwaysLoaded().some((path) => statSync(path).mtimeMs === 0));
  });

  it("marks a list's findings with a digest of the repair's source", () => {
    const servers = join(editor.storage, 'servers');
    const list = join(
      servers,
      readdirSync(servers).find((name) => name.endsWith('.tools.json'))!,
    );
    assert.match(JSON.parse(readFileSync(list, 'utf8')).data.findings.revision, /^[\w-]{43}$/);
  });

  it('works with damaged bytecode, and has replaced it by the time that it has closed', async () => {
    await editor.reopen(() => files().forEach((path) => truncateSync(path, 100)));
    await assertWorks();
    await editor.reopen(() => assert.ok(alwaysLoaded().every((path) => statSync(path).size > 100)));
  });
});
