import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { useClock } from '../../support/clock';
import { actionsOf, callText, problemFrom, toolNames, useLinks } from '../../support/links';
import { stdioServer, until, type ServerOptions } from '../../support/servers';

const LEGACY = '2025-11-25';
const MODERN = '2026-07-28';
const PROBE_SECONDS = 10;

describe('protocol negotiation', () => {
  const stopClock = useClock();
  const { link, connect, httpServer, listen } = useLinks();

  describe('on stdio', () => {
    for (const sdk of ['v1', 'v2'] as const) {
      it(`starts exactly one process for legacy (${sdk} SDK)`, async () => {
        const server = stdioServer({ sdk });
        const connection = await connect(server.entry);
        assert.equal(connection.protocolVersion, LEGACY);
        assert.equal(await callText(connection, 'echo', { text: 'hi' }), 'hi');
        assert.equal(server.pids().length, 1);
      });
    }

    for (const [sdk, protocol, version] of [
      ['v1', 'auto', LEGACY],
      ['v2', 'auto', MODERN],
      ['v2', MODERN, MODERN],
    ] as const) {
      it(`${protocol} ends its one probe before the real ${sdk} process starts, and ignores its stderr`, async () => {
        const server = stdioServer({ sdk, stderr: 'hello\n' });
        stopClock();
        const started = link({ ...server.entry, protocol });
        const connection = await started.connect();
        assert.equal(connection.protocolVersion, version);
        assert.equal(await callText(connection, 'echo', { text: 'hi' }), 'hi');
        const lives = server.events().filter(({ event }) => event === 'start' || event === 'exit');
        assert.deepEqual(
          lives.map(({ event }) => event),
          ['start', 'exit', 'start'],
        );
        assert.equal(started.logs.filter((line) => line.includes('hello')).length, 1);
      });
    }

    for (const probe of [-32601, -32602, 'silent', 'exit'] as const) {
      it(`connects to an old server that takes the probe with ${probe}, and counts no crash`, async () => {
        const server = stdioServer({ probe });
        const started = link({ ...server.entry, protocol: 'auto' });
        const clock = stopClock();
        const connecting = started.connect();
        await until(() => server.received('server/discover').length);
        if (probe === 'silent') clock.skip(PROBE_SECONDS);
        assert.equal((await connecting).protocolVersion, LEGACY);
        assert.deepEqual(started.history, ['starting', 'connected']);
        assert.deepEqual(
          server.received('initialize').map(({ pid }) => pid),
          server.pids().slice(1),
        );
        assert.deepEqual(server.running(), server.pids().slice(1));
      });
    }

    it('probes again when a modern-only server was too slow for the first probe', async () => {
      const server = stdioServer({ era: 'modern', ignore: ['server/discover'] });
      const clock = stopClock();
      const connecting = connect({ ...server.entry, protocol: 'auto' });
      await until(() => server.received('server/discover').length);
      server.update({ ignore: [] });
      clock.skip(PROBE_SECONDS);
      assert.equal((await connecting).protocolVersion, MODERN);
    });

    it('starts no real process when the pin does not match', async () => {
      const server = stdioServer();
      const started = link({ ...server.entry, protocol: MODERN });
      const problem = await problemFrom(started.connect());
      assert.equal(problem.kind, 'protocol');
      assert.match(problem.message, /Set "protocol" to "auto"/);
      assert.equal(started.state.kind, 'failed');
      assert.deepEqual([server.pids().length, server.running()], [1, []]);
    });

    it('names a revision that it does not know', async () => {
      const problem = await problemFrom(connect(stdioServer({ protocolVersion: '1999-01-01' }).entry));
      assert.match(problem.message, /not supported: 1999-01-01\. Set "protocol" to "auto"/);
    });

    it('starts nothing when it is stopped before the probe', async () => {
      const server = stdioServer();
      const started = link({ ...server.entry, protocol: 'auto' });
      const connecting = problemFrom(started.connect());
      await started.stop();
      assert.equal((await connecting).kind, 'unavailable');
      await connect(stdioServer().entry);
      assert.deepEqual(server.pids(), []);
    });

    it("ends the probe's whole tree when it is stopped during the probe, and nothing starts late", async () => {
      const server = stdioServer({ probe: 'silent', grandchild: true });
      const started = link({ ...server.entry, protocol: 'auto' });
      const connecting = problemFrom(started.connect());
      await until(() => server.received('server/discover').length);
      await started.stop();
      assert.deepEqual(server.running(), []);
      await connecting;
      await connect(stdioServer().entry);
      assert.equal(server.pids().length, 1);
    });

    it('shows the revision of this connection, not of an earlier one', async () => {
      const server = stdioServer({ era: 'modern' });
      const started = link({ ...server.entry, protocol: 'auto' });
      const first = await started.connect();
      server.update({ era: 'legacy', protocolVersion: '2025-06-18' });
      await problemFrom(first.callTool('crash', {}, {}));
      assert.deepEqual([first.protocolVersion, (await started.connect()).protocolVersion], [MODERN, '2025-06-18']);
    });

    it('is connected to a modern server without tools only once the real process answers', async () => {
      const server = stdioServer({ era: 'modern', capabilities: { prompts: {} } });
      assert.deepEqual(toolNames(await connect({ ...server.entry, protocol: 'auto' })), []);
      assert.deepEqual(server.received('tools/list'), []);
      assert.deepEqual(
        server.received('server/discover').map(({ pid }) => pid),
        server.pids(),
      );
    });
  });

  describe('over HTTP', () => {
    const peers: [ServerOptions, ...(readonly ['legacy' | 'auto' | typeof MODERN, string])[]][] = [
      [{ sdk: 'v1', postOnly: true }, ['legacy', LEGACY], ['auto', LEGACY]],
      [{ sdk: 'v1', transport: 'sse' }, ['legacy', LEGACY], ['auto', LEGACY]],
      [{ sdk: 'v2', json: true }, ['legacy', LEGACY], ['auto', MODERN], [MODERN, MODERN]],
    ];
    for (const [options, ...cases] of peers) {
      it(`connects to ${JSON.stringify(options)} from a bare URL`, async () => {
        const server = await httpServer(options);
        for (const [protocol, version] of cases) {
          const connection = await connect({ url: server.url, protocol });
          assert.equal(connection.protocolVersion, version);
          assert.equal(await callText(connection, 'echo', { text: protocol }), protocol);
        }
        assert.equal(server.events('http')[0]?.method, 'POST');
      });
    }

    it('never takes a modern-only server for an SSE server, and says which setting reaches it', async () => {
      const server = await httpServer({ sdk: 'v2', era: 'modern' });
      assert.match((await problemFrom(connect(server.entry))).message, /Set "protocol" to "auto"/);
      assert.equal((await connect({ ...server.entry, protocol: 'auto' })).protocolVersion, MODERN);
      assert.ok(server.events('http').every(({ method }) => method === 'POST'));
    });

    it('tries SSE only after a refusal of the transport, with nothing answered yet and neither a pin nor a set transport', async () => {
      const server = await httpServer();
      const rpcBody = JSON.stringify({ jsonrpc: '2.0', id: 0, error: { code: -32601, message: 'No' } });
      const triesSse = async (statuses: ServerOptions['statuses'], fields = {}) => {
        server.update({ statuses: { GET: { status: 404 }, ...statuses } });
        const before = server.events('http').length;
        const started = link({ url: server.url, ...fields });
        await problemFrom(started.connect());
        await started.stop();
        return server
          .events('http')
          .slice(before)
          .some(({ method }) => method === 'GET');
      };
      for (const status of [400, 404, 405, 415]) assert.equal(await triesSse({ POST: { status } }), true);
      for (const status of [401, 403, 429, 500]) assert.equal(await triesSse({ POST: { status } }), false);
      assert.equal(await triesSse({ POST: { status: 404, body: rpcBody } }), false);
      assert.equal(await triesSse({ POST: { status: 400, body: rpcBody.replace('32601', '32600') } }), false);
      assert.equal(await triesSse({ 'notifications/initialized': { status: 410 } }), false);
      assert.equal(await triesSse({ POST: { status: 404 } }, { protocol: MODERN }), false);
      assert.equal(await triesSse({ POST: { status: 404 } }, { transport: 'streamable-http' }), false);
    });

    for (const protocol of ['legacy', 'auto'] as const) {
      it(`finds a server that has only SSE, however it takes a POST (${protocol})`, async () => {
        const server = await httpServer({ transport: 'sse' });
        for (const ssePost of [400, 406, 200, 202, 'stream'] as const) {
          server.update({ ssePost });
          const started = link({ url: server.url, protocol });
          assert.equal(await callText(await started.connect(), 'echo', { text: 'hi' }), 'hi');
          assert.match(started.logs.join(), /uses SSE/);
        }
      });
    }

    it('reports the first refusal when the stream names no endpoint', async () => {
      const silent = createServer(({ method }, response) => {
        if (method === 'GET') response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
        else response.writeHead(400).end('No tenant');
      });
      assert.match((await problemFrom(connect({ url: await listen(silent) }))).message, /HTTP 400.*No tenant/);
    });

    it('says in words that the answer to a pinned probe is no message', async () => {
      const other = createServer((_request, response) =>
        response.setHeader('Content-Type', 'application/json').end('{"a":1}'),
      );
      const { message } = await problemFrom(connect({ url: await listen(other), protocol: MODERN }));
      assert.match(message, /Set "protocol" to "auto"\. \(Its answer is not a JSON-RPC message\)$/);
    });

    it('refuses the modern pin over SSE', async () => {
      const server = await httpServer({ transport: 'sse' });
      const problem = await problemFrom(connect({ url: server.url, transport: 'sse', protocol: MODERN }));
      assert.deepEqual([problem.kind, actionsOf(problem), server.events('http')], ['config', ['edit-config'], []]);
    });

    for (const options of [{ ignore: ['notifications/initialized'] }, { transport: 'sse', ignore: ['GET'] }]) {
      it(`gives up at the deadline on a half-open connection (${options.ignore[0]} hangs)`, async () => {
        const server = await httpServer(options as ServerOptions);
        const problem = await problemFrom(connect(server.entry, { timeouts: { connectSeconds: 0.5 } }));
        assert.equal(problem.kind, 'timeout');
        assert.match(problem.message, /timeouts\.connectSeconds/);
      });
    }

    it('ends the session on disconnect, without waiting for a silent server', async () => {
      const server = await httpServer({ ignore: ['DELETE'] });
      const started = link(server.entry);
      await started.connect();
      await started.stop();
      const farewell = await until(() => server.events('http').find(({ method }) => method === 'DELETE'));
      assert.equal(farewell.headers?.['mcp-session-id'], server.received('tools/list')[0]?.headers?.['mcp-session-id']);
    });
  });
});
