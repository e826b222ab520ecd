import assert from 'node:assert/strict';
import { stdioServer } from '../../support/servers';
import { useGateways } from './setup';

describe('a server that is starting in a reopened window', () => {
  const { manage, serve } = useGateways();

  async function reopen(changes: object) {
    const server = stdioServer({ tools: ['echo'] });
    const first = await manage({ servers: { a: server.entry } });
    return serve(await first.reopen(() => server.update(changes)));
  }

  it('takes a call for a tool that the client remembers, and answers once it is up', async () => {
    const { window, connect } = await reopen({ startDelayMs: 500 });
    assert.deepEqual([window.status('a').state, window.toolNames()], ['starting', []]);
    const client = await connect('a');
    assert.deepEqual(await Promise.all([client.text('echo', { text: 'hi' }), client.toolNames()]), ['hi', ['echo']]);
  });

  it('is no longer served once it has failed', async () => {
    const { window, connect } = await reopen({ exitAtStart: 1 });
    await window.manager.settled(window.key('a'));
    await assert.rejects(connect('a'), /No server is offered/);
  });
});
