import assert from 'node:assert/strict';
import type { SignInUi } from '../../../src/connection/oauth/types';
import { createFilter } from '../../../src/pool/trace/filter';
import { signIn, useProtectedServers } from '../../support/accounts';
import { listen, protect } from '../../support/oauth';
import { browserOf, startOidcProvider } from '../../support/oidcProvider';
import { newSocket, startHttpServer, stdioServer, TRANSPORTS, until, type ServerOptions } from '../../support/servers';
import { useWindows } from '../../support/testWindow';
import { lineOf, watch } from './watching';

describe('what a trace records', () => {
  const start = useWindows();
  const startProtected = useProtectedServers();
  const stops: (() => unknown)[] = [];
  afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

  async function traced(options: ServerOptions = {}, entry: object = {}) {
    const server = options.transport ? await startHttpServer(options) : stdioServer(options);
    if ('stop' in server) stops.push(() => server.stop());
    const t = await start({ servers: { a: { ...server.entry, ...entry } }, approve: false });
    const watched = await watch(t, 'a');
    await t.approveAll();
    return { server, t, ...watched };
  }

  const transports = { ...TRANSPORTS, 'a socket': { transport: 'http', socket: newSocket() } satisfies ServerOptions };
  for (const [name, options] of Object.entries(transports)) {
    it(`has every message in both directions over ${name}`, async () => {
      const { server, t, entry, trace } = await traced({ ...options, recordsText: true }, { protocol: 'legacy' });
      await t.call('a', 'roots');
      await t.call('a', 'echo', { text: 'grüß' });
      const answer = await entry('received response tools/call echo');
      const request = await entry('sent request tools/call echo');
      await entry('received response initialize');
      await entry('sent notification notifications/initialized');
      const question = await entry('received request roots/list');
      assert.equal((await entry('sent response roots/list')).row.counterpart, question.row.id);

      assert.equal(JSON.parse(answer.text).result.content[0].text, 'grüß');
      assert.equal(request.row.bytes, Buffer.byteLength(server.calls()[1]!.text!));
      assert.deepEqual([request.row.counterpart, answer.row.counterpart], [answer.row.id, request.row.id]);
      assert.ok(answer.row.durationMs! > 0 && answer.row.at >= request.row.at);
      const statuses = { stdio: [undefined, undefined], SSE: [202, undefined] }[name] ?? [200, 200];
      assert.deepEqual([request.row.status, answer.row.status], statuses);
      const sent = trace.shown().filter(({ row }) => row.direction === 'sent' && row.kind !== 'http');
      const texts = new Set(sent.map(({ text }) => JSON.stringify(JSON.parse(text))));
      for (const { text } of server.events('message').filter(({ at }) => at <= request.row.at))
        assert.ok(texts.has(text!), text);
    });
  }

  it('marks the messages of a probe', async () => {
    const { entry } = await traced({ probe: -32601 }, { protocol: 'auto' });
    const { row } = await entry('received response server/discover');
    assert.deepEqual([row.isProbe, row.isError], [true, true]);
    assert.ok(!(await entry('received response initialize')).row.isProbe);
  });

  it('shows a message as the server wrote it, unmended', async () => {
    const wire = { 'tools/call': '{"id":"$ID","result":{"content":"hi","_meta":3,"n":12345678901234567890}}' };
    const { t, entry } = await traced({ wire });
    await t.call('a', 'echo');
    const { text } = await entry('received response tools/call echo');
    assert.match(
      text.replace(/\s/g, ''),
      /^\{"id":"\d+","result":\{"content":"hi","_meta":3,"n":12345678901234567890\}\}$/,
    );
  });

  it('shows an answer that is not JSON', async () => {
    const { t, entry } = await traced({ wire: { 'tools/call': '{"jsonrpc":"2.0","id":$ID,"result":{oops}}' } });
    await assert.rejects(t.call('a', 'echo'), /not valid JSON/);
    const { row, text } = await entry('received response tools/call echo');
    assert.ok(row.isError && text.includes('{oops}'));
  });

  it("has a refusal's status and body, which the caller still gets", async () => {
    const statuses = { 'tools/call': { status: 503, body: 'Back at noon', headers: { 'x-session': 'private' } } };
    const { t, entry } = await traced({ transport: 'http', statuses });
    await assert.rejects(t.call('a', 'echo'), /Back at noon/);
    const { row, text } = await entry('received http tools/call echo');
    assert.deepEqual([row.status, row.isError, JSON.parse(text).body], [503, true, 'Back at noon']);
    assert.doesNotMatch(text, /private/);
  });

  it('leaves out the body of a refusal that does not end', async () => {
    const endless = await listen((_request, response) => void response.writeHead(401).write('half of a cred'));
    stops.push(endless.close);
    const t = await start({ servers: { a: { url: endless.origin, protocol: 'legacy' } }, approve: false });
    const { entry } = await watch(t, 'a');
    await t.approveAll();
    const { row, text } = await entry('received http initialize');
    assert.deepEqual([row.status, JSON.parse(text).body, t.status('a').problem?.kind], [401, undefined, 'sign-in']);
  });

  it('says why a request got no answer', async () => {
    const { server, t, entry } = await traced({ transport: 'http', postOnly: true });
    const call = t.call('a', 'slow');
    await until(() => server.calls()[0]);
    await Promise.all([assert.rejects(call), 'stop' in server && server.stop()]);
    assert.ok((await entry('event tools/call slow')).row.isError);
  });

  it('lasts across a crash and a restart, and says why each connection closed', async () => {
    const { t, entry } = await traced();
    await assert.rejects(t.call('a', 'crash', { code: 7 }));
    const crash = await entry('event Connection closed');
    assert.ok(crash.row.isError && crash.text.includes('code 7'));
    await entry('received response tools/list', 2);
    await t.state('a', 'connected');
    await t.workspace.restart(t.key('a'));
    await entry('received response initialize', 3);
    assert.ok(!(await entry('event Connection closed', 2)).row.isError);
    await entry('sent request tools/call crash');
  });

  it('tells the instances of the editor and of each agent apart', async () => {
    const { t, entry, all, trace } = await traced({}, { share: false });
    const guests = [await t.workspace.openGuest(), await t.workspace.openGuest()];
    for (const workspace of [t.workspace, ...guests]) await workspace.call(t.key('a'), 'echo', {}, { name: 'Test' });
    await entry('received response tools/call echo', 3);
    const names = all('received response tools/call echo').map(({ row }) => row.instance);
    assert.deepEqual([names[0], ...names.slice(1).sort()], ['Editor', 'Agent 1', 'Agent 2']);
    const found = await createFilter({ query: 'ECHO -tools/list -sent', group: 'requests', instance: 'Agent 2' })(
      trace.shown(),
    );
    assert.deepEqual(found.map(lineOf), ['received response tools/call echo']);
  });

  it('has nothing from before it was opened, while it was paused, or after its last reader left', async () => {
    const t = await start({ servers: { a: stdioServer().entry } });
    await t.call('a', 'echo', { text: 'early' });
    const [first, second] = [await watch(t, 'a'), await watch(t, 'a')];
    first.trace.setPaused(true);
    await t.call('a', 'echo', { text: 'paused' });
    first.trace.setPaused(false);
    first.close();
    await t.call('a', 'echo', { text: 'heard' });
    await second.entry('received response tools/call echo');
    assert.deepEqual(second.everything().match(/early|paused|heard/g), ['heard', 'heard']);

    second.close();
    await t.call('a', 'echo', { text: 'late' });
    const third = await watch(t, 'a');
    await t.call('a', 'env');
    await third.entry('received response tools/call env');
    assert.deepEqual([second.lines(), third.all('sent request tools/call echo')], [[], []]);
  });

  it('hears a stream that was open before it', async () => {
    const server = await startHttpServer({ transport: 'sse' });
    stops.push(() => server.stop());
    const t = await start({ servers: { a: server.entry } });
    const { entry } = await watch(t, 'a');
    server.update({ tools: ['echo'] });
    await entry('received notification notifications/tools/list_changed');
  });

  it('has each step of a sign-in, and no token, code or verifier', async () => {
    const { issuer, entry: server } = await startProtected({}, { token: { own_name: 'issuers-own-credential' } });
    const t = await start({ servers: { a: server }, approve: false });
    const { entry, lines, everything, trace } = await watch(t, 'a');
    await t.approveAll();
    await signIn(t, 'a');
    issuer.expireAccessTokens();
    await t.call('a', 'echo');
    await entry('received response tools/call echo');

    const steps = new Set(lines().flatMap((line) => /^received sign-in Sign-in: (.*)/.exec(line)?.[1] ?? []));
    assert.deepEqual([...steps], ['discovery', 'registration', 'authorization', 'token', 'refresh']);
    const call = trace.shown().filter(({ row }) => /echo|refresh/.test(row.title) && row.direction === 'received');
    assert.deepEqual(
      call.map(({ row }) => row.status),
      [401, 200, 200],
    );
    assert.match(call[0]!.text, /resource_metadata/);
    assert.equal(JSON.parse(call[1]!.text).fields.expires_in, 3600);
    const { code, code_verifier } = issuer.requestsTo('/token')[0]!.params;
    const { state } = issuer.requestsTo('/authorize')[0]!.params;
    for (const secret of [...issuer.issued, code, code_verifier, state, 'issuers-own-credential'])
      assert.ok(!everything().includes(secret), secret);
  });

  it('has the steps of a sign-in with a code, and of a service, without their credentials', async () => {
    const client_secret = 'a+secret/with%odd=signs-4f9c2e';
    const robot = { client_id: 'robot', client_secret, grant_types: ['client_credentials'] };
    const provider = await startOidcProvider([{ ...robot, response_types: [], redirect_uris: [] }]);
    const upstream = await startHttpServer();
    const { url, close } = await protect(upstream.url, provider);
    stops.push(close, provider.close, () => upstream.stop());
    const service = { grantType: 'client_credentials', clientId: 'robot', clientSecret: '${secret:client}' };
    const t = await start({
      servers: {
        device: { url, oauth: { grantType: 'device_code', scopes: ['mcp'] } },
        service: { url, oauth: { ...service, scopes: ['mcp'] } },
      },
      secrets: { service: { client: client_secret } },
      approve: false,
    });
    const traces = [await watch(t, 'device'), await watch(t, 'service')] as const;
    await t.approveAll();
    provider.rewrite = ({ body }) => body?.device_code && (body.interval = 1);
    const userCodes: string[] = [];
    const showCode: SignInUi['showCode'] = (code) => {
      userCodes.push(code.userCode);
      void browserOf('ada').enterCode(code);
    };
    await t.workspace.signIn(t.key('device'), { ...browserOf('ada'), showCode }, new AbortController().signal);

    await traces[0].entry('received sign-in Sign-in: device authorization');
    const secrets = [
      client_secret,
      ...userCodes,
      ...provider.deviceCodes,
      ...provider.accessTokens,
      ...provider.refreshTokens,
    ];
    for (const { entry, all, everything } of traces) {
      await entry('received response tools/list');
      assert.equal(all('received sign-in Sign-in: token').at(-1)?.row.status, 200);
      for (const secret of secrets) assert.ok(!everything().includes(secret), secret);
    }
  });

  it("masks a code that the issuer's error repeats", async () => {
    const { issuer, entry: server } = await startProtected();
    const t = await start({ servers: { a: server } });
    const { entry } = await watch(t, 'a');
    issuer.intercept = ({ path, params }) => {
      const error_description = `${params.code} does not go with ${params.code_verifier}`;
      return path === '/token' ? { status: 400, body: { error: 'invalid_grant', error_description } } : undefined;
    };
    await assert.rejects(signIn(t, 'a'));
    const { row, text } = await entry('received sign-in Sign-in: token');
    assert.ok(row.isError);
    assert.equal(JSON.parse(text).fields.error_description, '[redacted] does not go with [redacted]');
  });
});
