import assert from 'node:assert/strict';
import { parseExact } from '../../../src/contracts/exactJson';
import { replay } from '../../../src/workspace/replay';
import { stdioServer, type ServerOptions } from '../../support/servers';
import { useWindows } from '../../support/testWindow';
import { watch } from './watching';

const SECRET = 'q7Lm+Zr4/Vx9+Tb2Kd8/Wn5Hs3Jf6A';

describe('replaying from a trace', () => {
  const start = useWindows();

  async function traced(options: ServerOptions = {}) {
    const server = stdioServer({ recordsText: true, ...options });
    const servers = { a: { ...server.entry, env: { KEY: '${secret:key}' } } };
    const t = await start({ servers, secrets: { a: { key: SECRET } }, approve: false });
    const watched = await watch(t, 'a');
    await t.approveAll();
    const again = async (line: string) =>
      replay(t.workspace, t.key('a'), watched.trace, (await watched.entry(line)).row.id);
    return { server, t, again, ...watched };
  }

  it('sends the real values, shows none of them, and is recorded as a call', async () => {
    const { server, t, again, entry, everything } = await traced();
    const args = `{"text":"${SECRET} and hunter2!x","password":"hunter2!x","n":12345678901234567890}`;
    await t.call('a', 'echo', parseExact(args) as object);
    assert.deepEqual(await again('sent request tools/call echo'), { isError: false });
    assert.ok(server.calls()[1]!.text!.includes(args));
    await entry('received response tools/call echo', 2);
    assert.ok(!everything().includes(SECRET) && !everything().includes('hunter2'));
    assert.equal(t.workspace.activity.records()[0]!.caller, 'Trace');
  });

  it('is refused for a tool that has been switched off since', async () => {
    const { server, t, again } = await traced();
    await t.call('a', 'echo');
    await t.workspace.edits.setToolsEnabled(t.key('a'), ['echo'], false);
    await assert.rejects(again('sent request tools/call echo'), /off/);
    assert.equal(server.calls().length, 1);
  });

  it('reads a resource and lists the tools again', async () => {
    const { server, t, again } = await traced({ resources: [{ uri: 'note://1', name: 'one', text: 'hi' }] });
    await t.workspace.features.request(t.key('a'), 'resources/read', { uri: 'note://1' }, { name: 'Test' });
    await again('sent request resources/read note://1');
    await again('sent request tools/list');
    assert.deepEqual([server.received('resources/read').length, server.received('tools/list').length], [2, 2]);
  });

  it("is not offered for a cut request, a handshake, an answer or a server's own request", async () => {
    const { server, t, again, entry, trace } = await traced();
    await t.call('a', 'echo', { text: 'x '.repeat(100_000) });
    await t.call('a', 'roots');
    const lines = [
      'sent request tools/call echo',
      'sent request initialize',
      'received response tools/call roots',
      'received request roots/list',
    ];
    for (const line of lines) {
      assert.equal(trace.detail((await entry(line)).row.id)?.canReplay, false, line);
      await assert.rejects(again(line), /Nothing was sent/);
    }
    assert.equal(server.calls().length, 2);
  });
});
