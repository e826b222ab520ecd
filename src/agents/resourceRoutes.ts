import type { ServerKey } from '../contracts/identity';
import type { ListItems } from '../contracts/lists';
import { failure } from '../contracts/problem';
import type { ServerStatus } from '../contracts/status';
import { clip } from '../contracts/text';
import { fitsTemplate } from '../gateway/browsing/uriTemplate';

const QUALIFIED = /^patchbay:\/\/([^/]+)\/(.+)$/s;
const REMEMBERED_LINKS = 1_000;

type Kind = 'resources' | 'resourceTemplates';
export type Listing<K extends Kind> = readonly { readonly server: ServerStatus; readonly items: ListItems[K][] }[];

export interface Route {
  readonly key: ServerKey;
  /** As the server knows it. */
  readonly uri: string;
}

/** A resource keeps its server's URI, unless two servers list it. Each then gets `patchbay://SERVER/URI`. */
export class ResourceRoutes {
  private readonly links = new Map<string, ServerKey>();

  constructor(
    private readonly servers: () => readonly ServerStatus[],
    private readonly listing: <K extends Kind>(kind: K) => Promise<Listing<K>>,
  ) {}

  async list<K extends Kind>(kind: K): Promise<ListItems[K][]> {
    const listing = await this.listing(kind);
    const owners = new Map<string, number>();
    for (const { items } of listing)
      for (const uri of new Set(items.map(uriOf))) owners.set(uri, (owners.get(uri) ?? 0) + 1);
    const field = kind === 'resources' ? 'uri' : 'uriTemplate';
    return listing.flatMap(({ server, items }) =>
      items.map((item) =>
        owners.get(uriOf(item)) === 1 ? item : { ...item, [field]: qualified(server, uriOf(item)) },
      ),
    );
  }

  /** A tool's result may link to what no list has. */
  noteLink(key: ServerKey, uri: string): void {
    this.links.delete(uri);
    this.links.set(uri, key);
    for (const oldest of this.links.keys()) if (this.links.size > REMEMBERED_LINKS) this.links.delete(oldest);
  }

  async find(uri: string): Promise<Route> {
    const [, label, inner] = QUALIFIED.exec(uri) ?? [];
    const named = this.servers().find((server) => encodeURIComponent(server.label) === label);
    if (named && inner) return { key: named.key, uri: inner };
    const owners = await this.ownersOf(uri);
    if (owners[0] && owners.length === 1) return { key: owners[0].key, uri };
    const spellings = owners.slice(0, 5).map((server) => qualified(server, clip(uri, 200)));
    throw failure(
      'unavailable',
      owners.length === 0
        ? 'No server here offers resources now.'
        : `More than one server may have this resource. Ask for one of: ${spellings.join(', ')}`,
    );
  }

  /** By the strongest sign that any server shows. */
  private async ownersOf(uri: string): Promise<readonly ServerStatus[]> {
    const whose = async (kind: Kind, fits: (listed: string) => boolean): Promise<ServerStatus[]> =>
      (await this.listing(kind)).filter(({ items }) => items.map(uriOf).some(fits)).map(({ server }) => server);
    const signs = [
      () => this.servers().filter(({ key }) => key === this.links.get(uri)),
      () => whose('resources', (listed) => listed === uri),
      () => whose('resourceTemplates', (template) => template === uri),
      () => whose('resourceTemplates', (template) => fitsTemplate(template, uri)),
      // Many servers also take what their template would have encoded.
      () => whose('resourceTemplates', (template) => uri.startsWith(template.replace(/\{.*/s, ''))),
    ];
    for (const sign of this.servers().length > 1 ? signs : []) {
      const owners = await sign();
      if (owners.length > 0) return owners;
    }
    return this.servers();
  }
}

function uriOf(item: ListItems[Kind]): string {
  return 'uri' in item ? item.uri : item.uriTemplate;
}

function qualified({ label }: ServerStatus, uri: string): string {
  return `patchbay://${encodeURIComponent(label)}/${uri}`;
}
