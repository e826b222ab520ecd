import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileProblems } from '../../../src/agents/waiting';
import { misplacedEntries, unreadableFiles } from '../../../src/contracts/status';
import { useWindows, type TestWindow } from '../../support/testWindow';

const ENTRY = '{ "command": "x" }';
const said = (t: TestWindow) => misplacedEntries(t.workspace.overview()).map(({ misplaced }) => misplaced.message);
const ids = (t: TestWindow) => t.workspace.servers().map(({ id }) => id);

describe('entries in the wrong place', () => {
  const start = useWindows();

  it('are named after a stray brace is mended at the wrong end, until they are moved in', async () => {
    const t = await start({ approve: false });
    const stray = `{ "mcpServers": {\n"a": ${ENTRY} },\n"b": ${ENTRY},\n"c": { "serverUrl": "http://127.0.0.1:1" }\n}`;
    await t.write(`${stray}}`);
    assert.match(unreadableFiles(t.workspace.overview())[0]!.error.message, /an earlier } is one too many/);

    await t.write(stray);
    assert.deepEqual(ids(t), ['a']);
    assert.deepEqual(said(t), [
      'Line 3, column 1: "b", "c" stand outside "mcpServers", and are not used. Look for a } too many above them.',
    ]);
    assert.match(fileProblems(t.workspace).join(), /mcp\.json:3: .*"b", "c"/);

    await t.workspace.edits.setEnabled(t.key('a'), false);
    assert.equal(said(t).length, 1);
    await t.write({ a: { command: 'x' }, b: { command: 'x' } });
    assert.deepEqual(said(t), []);
  });

  it('are named after a missing brace is added at the end', async () => {
    const t = await start({ approve: false });
    await t.write(`{ "mcpServers": { "a": { "command": "x",\n"b": ${ENTRY} } } }`);
    assert.deepEqual(ids(t), ['a']);
    assert.match(said(t).join(), /^Line 2, column 1: "b" stands inside the server "a".* a missing }/);
  });

  it('include an override in the personal file', async () => {
    const t = await start({ servers: { a: { command: 'x' } }, approve: false });
    writeFileSync(join(t.folder, '.patchbay', 'mcp.local.json'), '{ "mcpServers": {}, "a": { "enabled": false } }');
    await t.workspace.reload();
    assert.match(said(t).join(), /"a" stands outside/);
  });

  it("are not notes, other clients' settings, or an entry's own fields", async () => {
    const t = await start({ approve: false });
    const a = { command: 'x', env: { URL: 'u', COMMAND: 'c' }, metadata: { author: 'me' } };
    const others = { _parked: { command: 'x' }, inputs: [], sandbox: { filesystem: {} }, ui: {} };
    await t.write(JSON.stringify({ mcpServers: { a }, ...others }));
    assert.deepEqual([ids(t), said(t)], [['a'], []]);
  });
});
