import { generateKeyPairSync } from 'node:crypto';
import { publicKeyText, sealCatalog } from '../../src/catalog/sources/envelope';
import type { CatalogEntry, Listing } from '../../src/contracts/catalog';
import { LoopbackServer, type Reply } from './loopback';

export function entryOf(id: string, server: CatalogEntry['server'], more: Partial<CatalogEntry> = {}): CatalogEntry {
  return { id, name: id, description: `The ${id} server.`, category: 'Tests', maker: 'Example', server, ...more };
}

export function listingOf(...args: Parameters<typeof entryOf>): Listing {
  return { ref: `test/${args[0]}`, source: { kind: 'signed', name: 'Team' }, entry: entryOf(...args) };
}

/** A team's signed catalog on loopback. */
export class CatalogPublisher extends LoopbackServer {
  readonly keys = generateKeyPairSync('ed25519');
  /** What it serves. */
  body: unknown = '';
  private sequence = 0;

  get setting() {
    return { name: 'Team', url: `${this.url}/catalog.json`, publicKey: publicKeyText(this.keys.publicKey) };
  }

  publish(entries: unknown[], changes: object = {}, privateKey = this.keys.privateKey) {
    const expires = new Date(Date.now() + 86_400_000).toISOString();
    return (this.body = sealCatalog(
      { version: 1, sequence: ++this.sequence, expires, entries, ...changes },
      privateKey,
    ));
  }

  protected answer(): Reply {
    return { body: this.body };
  }
}

interface ServerJson {
  name: string;
  version?: string;
  [key: string]: unknown;
}

const OFFICIAL = 'io.modelcontextprotocol.registry/official';

/** `GET /v0.1/servers` of the MCP Registry API, on loopback. */
export class McpRegistry extends LoopbackServer {
  /** The spec lets a registry return fewer than `limit`. */
  pageSize = 100;
  /** As a registry without the optional filters does, it then lists deleted and older versions too. */
  ignoresFilters = false;
  private readonly items: { server: ServerJson; _meta: Record<typeof OFFICIAL, Record<string, unknown>> }[] = [];

  /** The version that was published last is the latest. */
  publish(server: ServerJson, official: object = {}): void {
    for (const item of this.items) if (item.server.name === server.name) item._meta[OFFICIAL].isLatest = false;
    this.items.push({
      server: { description: `The ${server.name} server.`, version: '1.0.0', ...server },
      _meta: { [OFFICIAL]: { status: 'active', publishedAt: new Date().toISOString(), isLatest: true, ...official } },
    });
  }

  protected answer({ pathname, searchParams }: URL): Reply {
    if (!pathname.endsWith('/v0.1/servers')) return { status: 404, body: { error: 'Not found' } };
    const limit = Number(searchParams.get('limit') ?? 30);
    if (!(limit >= 1 && limit <= 100)) return { status: 422, body: { error: 'limit must be from 1 to 100' } };
    const search = (searchParams.get('search') ?? '').toLowerCase();
    const matches = this.items.filter(({ server, _meta: { [OFFICIAL]: official } }) => {
      const isHidden =
        official.status === 'deleted' || (searchParams.get('version') === 'latest' && !official.isLatest);
      return server.name.toLowerCase().includes(search) && (this.ignoresFilters || !isHidden);
    });
    const cursorOf = ({ server }: (typeof matches)[number]) => `${server.name}:${server.version}`;
    const start = matches.findIndex((item) => cursorOf(item) === searchParams.get('cursor')) + 1;
    const servers = matches.slice(start, start + Math.min(limit, this.pageSize));
    const nextCursor = start + servers.length < matches.length ? cursorOf(servers.at(-1)!) : undefined;
    return { body: { servers, metadata: { count: servers.length, nextCursor } } };
  }
}
