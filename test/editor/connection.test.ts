import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { createServer, request as forward, type Server } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createAuthority } from '../support/certificates';
import { isRunning, startHttpServer, stdioServer, until, type HttpTestServer } from '../support/servers';
import { useEditor } from './support';

/** Reserved, so that no name server knows it: only the proxy below can reach it. */
const HOST = 'mcp.test';

/** Leads every request for `HOST` to loopback, and refuses all others. */
async function startProxy(seen: string[]): Promise<Server> {
  const portOf = (address: string): number | undefined => {
    const url = URL.canParse(address) ? new URL(address) : undefined;
    if (url?.hostname !== HOST) return undefined;
    seen.push(url.port);
    return Number(url.port);
  };
  const proxy = createServer((request, response) => {
    const port = portOf(request.url ?? '');
    if (!port) return void response.writeHead(403).end();
    const { method, headers } = request;
    const onward = forward(
      { host: '127.0.0.1', port, path: new URL(request.url!).pathname, method, headers },
      (answer) => {
        response.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(response);
      },
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  proxy.on('connect', (request, socket) => {
    socket.on('error', () => socket.destroy());
    const port = portOf(`https://${request.url}`);
    if (!port) return void socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
    const onward = connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
    socket.pipe(onward.on('error', () => socket.destroy())).pipe(socket);
  });
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  return proxy;
}

describe('connections in the editor', () => {
  const proxied: string[] = [];
  const stubborn = stdioServer({ stubborn: true, grandchild: true });
  let proxy: Server;
  let servers: Record<'plain' | 'company' | 'own', HttpTestServer>;

  const editor = useEditor(async () => {
    const [company, own] = await Promise.all([createAuthority(HOST), createAuthority(HOST)]);
    servers = {
      plain: await startHttpServer(),
      company: await startHttpServer({ tls: company.tls }),
      own: await startHttpServer({ tls: own.tls }),
    };
    proxy = await startProxy(proxied);
    const url = (server: HttpTestServer) => server.url.replace('127.0.0.1', HOST);
    const companyPem = join(servers.company.folder, 'company.pem');
    writeFileSync(companyPem, company.pem);
    const mcpServers = {
      plain: { url: url(servers.plain) },
      company: { url: url(servers.company) },
      own: { url: url(servers.own), caFile: 'own.pem' },
      both: { url: url(servers.company), caFile: 'own.pem' },
      untrusted: { url: url(servers.own) },
      stubborn: stubborn.entry,
    };
    return {
      files: { '.patchbay/mcp.json': { version: 3, mcpServers }, 'own.pem': own.pem },
      settings: {
        'http.proxy': `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`,
        'http.systemCertificatesNode': true,
      },
      // On Linux this stands for the system's store. The stores of other systems are not a test's to change.
      env: { [process.platform === 'linux' ? 'SSL_CERT_FILE' : 'NODE_EXTRA_CA_CERTS']: companyPem },
    };
  });

  before(() => editor.approveAll());

  after(async () => {
    proxy?.close().closeAllConnections();
    await Promise.all(Object.values(servers ?? {}).map((server) => server.stop()));
    for (const pid of stubborn.running()) process.kill(pid, 'SIGKILL');
  });

  it("goes through the editor's proxy, and trusts the system's authorities", async () => {
    for (const id of ['plain', 'company'] as const) {
      await editor.server(id, 'connected');
      assert.ok(proxied.includes(new URL(servers[id].url).port));
    }
    const { text } = await editor.invokeTool(await editor.directTool('company', 'echo'), { text: 'through' });
    assert.equal(text, 'through');
  });

  it("adds a server's CA file to those authorities, for that server alone", async () => {
    await editor.server('own', 'connected');
    await editor.server('both', 'connected');
    const { problem } = await editor.server('untrusted', 'failed');
    assert.match(problem?.message ?? '', /certificate of https:\/\/mcp\.test:\d+ is not trusted/);
    assert.deepEqual(problem?.fixes, [{ action: 'pick-ca-file' }]);
  });

  it('ends the servers of a killed extension host, and its own when the window closes', async () => {
    await editor.server('stubborn', 'connected');
    const orphans = stubborn.running();
    assert.equal(orphans.length, 2);
    process.kill(await editor.run(() => process.pid), 'SIGKILL');
    await editor.reload();
    await until(() => !orphans.some(isRunning));

    await editor.server('stubborn', 'connected');
    await editor.closeWindow();
    await until(() => stubborn.running().length === 0);
  });
});
