import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { loadedCode } from './support/loadedCode';

const DAMAGED_SIZE = 100;

describe('What a window saves for the next to open sooner', () => {
  const mcpServers = { tiny: { ...stdioServer({ tools: ['echo'] }).entry, exposure: 'search' } };
  const editor = useEditor({ files: { '.patchbay/mcp.json': { version: 3, mcpServers } } });
  const folder = () => join(editor.storage, 'bytecode');
  const files = () => readdirSync(folder()).map((name) => join(folder(), name));
  const ofLoadedChunks = async () => (await loadedCode(editor)).chunks.map((name) => join(folder(), `${name}.bin`));
  const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const untilSaved = () =>
    until('the bytecode', async () => (await ofLoadedChunks()).every((path) => sizeOf(path) > DAMAGED_SIZE));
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
    await untilSaved();
    await editor.reopen(() => files().forEach((path) => utimesSync(path, 0, 0)));
    await assertWorks();
    const loaded = await ofLoadedChunks();
    await editor.reopen();
    // A window that had compiled afresh would have written them all.
    assert.ok(loaded.some((path) => sizeOf(path) > 10_000 && statSync(path).mtimeMs === 0));
  });

  it("marks a list's findings with a digest of the review's code", () => {
    const servers = join(editor.storage, 'servers');
    const list = join(
      servers,
      readdirSync(servers).find((name) => name.endsWith('.tools.json'))!,
    );
    assert.match(JSON.parse(readFileSync(list, 'utf8')).data.findings.revision, /^[\w-]{43}$/);
  });

  it('works with damaged bytecode, and replaces it', async () => {
    await editor.reopen(() => files().forEach((path) => truncateSync(path, DAMAGED_SIZE)));
    await assertWorks();
    await untilSaved();
  });
});
