import assert from 'node:assert/strict';
import { parse as parseToml } from 'smol-toml';
import { AGENT_CLIENTS, clientServerName } from '../../../src/gateway/agents/snippets';
import { nextPublished, wantedDefinitions, type Published } from '../../../src/editor/provider/published';
import { DEFAULT_SETTINGS } from '../../../src/contracts/settings';
import { contentOf } from '../../../src/gateway/browsing/content';

describe('published definitions', () => {
  const server = (route: string, offer?: object): any => ({
    key: 'key',
    route,
    alsoReadBy: [],
    offer: offer && { capabilities: {}, ...offer },
  });
  const next = (before: Published, servers: any[], isBusy: () => boolean) =>
    nextPublished(before, wantedDefinitions(servers, DEFAULT_SETTINGS), isBusy);
  const idle = () => false;
  const busy = () => true;
  const first = next(new Map(), [server('a', {}), server('unapproved')], idle);

  it('are those of the servers on offer', () => {
    assert.deepEqual([...first.keys()], ['a']);
    assert.equal(next(first, [server('a')], idle).size, 0);
  });

  it('stay the same for what a notification can carry', () => {
    assert.equal(next(first, [{ ...server('a', { generation: '2' }), exposure: 'search' }], idle), first);
  });

  it('change their version only when no call is running', () => {
    const changed = [server('a', { instructions: 'New' })];
    assert.equal(next(first, changed, busy), first);
    assert.notEqual(next(first, changed, idle).get('a'), first.get('a'));
  });

  describe('of the directory', () => {
    const searched = (route: string) => ({ ...server(route, {}), label: route, exposure: 'search', toolCount: 1 });
    const routes = (servers: any[], settings = {}) => [
      ...wantedDefinitions(servers, { ...DEFAULT_SETTINGS, ...settings }).keys(),
    ];

    it('is there while chat can search, and policy admits it', () => {
      const policy = { ...DEFAULT_SETTINGS.policy, coversGateway: true, allowedServers: [{ serverName: 'a' }] };
      assert.deepEqual(routes([searched('a')]), ['a', 'patchbay']);
      assert.deepEqual(routes([searched('a')], { extensionToolsEnabled: false }), ['a']);
      assert.deepEqual(routes([searched('a')], { policy }), ['a']);
    });

    it("takes no server's route or tool names", () => {
      assert.deepEqual(routes([searched('patchbay')]), ['patchbay', 'patchbay-2']);
      assert.deepEqual(routes([searched('Patchbay_list')]), ['Patchbay_list', 'patchbay-2']);
    });

    it('has a new version for other servers, since its instructions name them', () => {
      const version = (...ids: string[]) => wantedDefinitions(ids.map(searched), DEFAULT_SETTINGS).get('patchbay');
      assert.equal(version('a'), version('a'));
      assert.notEqual(version('a'), version('a', 'b'));
    });
  });

  it('keep the old name beside a new one until its calls have ended', () => {
    const both = next(first, [server('folder-a', {})], busy);
    assert.deepEqual([...both.keys()], ['folder-a', 'a']);
    assert.deepEqual([...next(both, [server('folder-a', {})], idle).keys()], ['folder-a']);
  });
});

describe("an agent's snippet", () => {
  const entry = {
    command: 'C:\\Program Files\\Code.exe',
    args: ['/a "b"/é.cjs', 'id'],
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };

  for (const { name, destination, snippet } of AGENT_CLIENTS) {
    it(`for ${name} parses back to the command`, () => {
      const text = snippet({ name: clientServerName('my.db (web)'), ...entry });
      const servers = destination.endsWith('.toml') ? parseToml(text).mcp_servers : JSON.parse(text).mcpServers;
      assert.deepEqual(structuredClone(servers), { 'patchbay-my-db-web-': entry });
    });
  }
});

describe("a resource's content", () => {
  const blob = (text: string) => Buffer.from(text).toString('base64');
  const cases: [object, string, string][] = [
    [{ uri: 'db://x/notes%20one?v=1', mimeType: 'text/markdown; charset=utf-8', text: '' }, 'text', 'notes one.md'],
    [{ uri: 'file:///a/..%2F..%5Cb%.txt', text: '' }, 'text', '_.._b_.txt'],
    [{ uri: 'x://a/book.ipynb', mimeType: 'image/png', blob: blob('png') }, 'media', 'book.ipynb.png'],
    [{ uri: 'x://a/..', mimeType: 'text/plain', blob: blob('words') }, 'text', 'resource'],
    [{ uri: 'x://a/nul', mimeType: 'text/plain', blob: blob('\0') }, 'binary', 'nul'],
    [{ uri: 'x://a/a.zip', blob: blob('PK') }, 'binary', 'a.zip'],
  ];
  for (const [part, kind, name] of cases) {
    it(`is ${kind} named ${name}`, () => {
      const content = contentOf(part as any, (text) => text);
      assert.deepEqual([content.kind, content.name], [kind, name]);
    });
  }

  it('is redacted when text arrives as base64', () => {
    const { bytes } = contentOf({ uri: 'x://a', mimeType: 'text/plain', blob: blob('a key') }, (text) =>
      text.replace('key', '***'),
    );
    assert.equal(bytes.toString(), 'a ***');
  });
});
