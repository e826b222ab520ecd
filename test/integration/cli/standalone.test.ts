import assert from 'node:assert/strict';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtCli, HAS_TERMINAL, runCli, runInTerminal } from '../../support/cli';
import { useKeychains } from '../../support/keychain';
import { protect } from '../../support/oauth';
import { browserOf, startOidcProvider } from '../../support/oidcProvider';
import { startHttpServer, stdioServer, until } from '../../support/servers';
import { folderScope, writeConfig } from '../../support/testWindow';
import { useGateways } from '../gateway/setup';

const KEY = 'canary-standalone-0123456789';

describe('patchbay with no editor at all', () => {
  const startKeychain = useKeychains();
  const { connectTo, onCleanup } = useGateways();
  before(function () {
    if (!HAS_TERMINAL) this.skip();
  });

  async function setUp(servers: Record<string, object>) {
    const [keychain, root] = [await startKeychain(), realpathSync(mkdtempSync(join(tmpdir(), 'patchbay-alone-')))];
    onCleanup(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
    const scope = folderScope(join(root, 'app'));
    writeConfig(scope, servers);
    const place = { cwd: scope.folder!, storage: join(root, 'storage'), env: { HOME: root, ...keychain.env } };
    const env = { ...place.env, PATCHBAY_HOME: place.storage };
    const agent = await connectTo(
      { command: process.execPath, args: [await builtCli(), 'mcp'], ...place, env },
      'legacy',
    );
    return { keychain, place, agent };
  }

  it('goes from a config file to a running agent by approve and secret', async () => {
    const server = stdioServer({ tools: ['env'], requireEnv: { API_KEY: KEY } });
    const { keychain, place, agent } = await setUp({ a: { ...server.entry, env: { API_KEY: '${secret:key}' } } });
    const approved = await runInTerminal(['approve'], place, [[/run\?/, 'y\r']]);
    assert.match(approved.output, /a: Needs a secret.*Run: patchbay secret a key/s);
    assert.equal((await runCli(['secret', 'a'], { ...place, stdin: KEY })).code, 0);
    await until(async () => (await agent.toolNames()).includes('a__env'));
    assert.match(await agent.text('a__env'), /"API_KEY":"\[redacted\]"/);

    assert.match((await runCli(['doctor'], place)).stdout, /ok +Secrets +They are kept in the system's keychain/);

    await keychain.stop();
    assert.match((await runCli(['doctor'], place)).stdout, /note +Secrets +.*keychain.*\$\{env:NAME\}/);
    const waiting = await runCli(['call', 'a/env'], place);
    assert.match(waiting.stderr, /keychain/i);
    assert.equal(waiting.code, 3);
  });

  it('signs in with a pasted address, for the agent that is waiting', async () => {
    const [provider, upstream] = [await startOidcProvider(), await startHttpServer({ tools: ['echo'] })];
    const guard = await protect(upstream.url, provider);
    onCleanup(() => Promise.all([guard.close(), provider.close(), upstream.stop()]));
    const { place, agent } = await setUp({ a: { url: guard.url, oauth: { scopes: ['mcp'] } } });
    assert.match((await runInTerminal(['approve'], place, [[/run\?/, 'y\r']])).output, /Run: patchbay login a/);

    // The browser is on another machine, where the redirect leads nowhere.
    let redirect = '';
    provider.rewrite = (context) => {
      if (!context.response.get('location')?.includes('/callback?')) return;
      redirect = context.response.get('location');
      context.remove('location');
    };
    const visit = async (seen: string) => {
      await browserOf('ada').openBrowser(new URL(/http:\S+/.exec(seen)![0]));
      return `${redirect}\r`;
    };
    assert.equal((await runInTerminal(['login', 'a'], place, [[/http:.*paste its address/s, visit]])).code, 0);
    await until(async () => (await agent.toolNames()).includes('a__echo'));
    assert.equal(await agent.text('a__echo', { text: 'in' }), 'in');
  });
});
