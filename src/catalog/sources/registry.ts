import * as z from 'zod';
import type { Listing } from '../../contracts/catalog';
import { Emitter } from '../../contracts/events';
import { failure, messageOf } from '../../contracts/problem';
import { downloadJson, sourceUrl } from './download';
import { readRegistryItem } from './registryItem';

export interface RegistrySearch {
  /** The registry that was asked. */
  readonly address: string;
  readonly query: string;
  readonly listings: readonly Listing[];
  readonly leftOut: readonly string[];
  /** Where the next page starts. */
  readonly cursor?: string;
  readonly isLoading: boolean;
  readonly problem?: string;
}

const PAGE_SIZE = 30;
/** For a registry that ignores `limit`. */
const MAX_PAGE_ITEMS = 1000;
/** Pages can hold nothing but deleted or older versions. */
const MAX_EMPTY_PAGES = 5;

const pageSchema = z.object({
  servers: z.array(z.unknown()).max(MAX_PAGE_ITEMS).nullable(),
  metadata: z.object({ nextCursor: z.string().nullish() }).nullish(),
});

/** A registry that speaks the MCP Registry API, v0.1. Only `search` and `more` contact it, and neither rejects. */
export class RegistryClient {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private last: RegistrySearch | undefined;
  private controller = new AbortController();

  /** An empty address turns it off. */
  constructor(private readonly address: () => string) {}

  get host(): string | undefined {
    const address = this.address();
    return address ? (URL.canParse(address) && new URL(address).host) || 'the registry' : undefined;
  }

  /** The last search, unless the settings have named another registry since. */
  get result(): RegistrySearch | undefined {
    return this.last?.address === this.address() ? this.last : undefined;
  }

  search(query: string): Promise<void> {
    return this.load({ address: this.address(), query: query.trim(), listings: [], leftOut: [], isLoading: true });
  }

  async more(): Promise<void> {
    const { result } = this;
    if (result?.cursor && !result.isLoading) await this.load({ ...result, isLoading: true, problem: undefined });
  }

  private async load(start: RegistrySearch): Promise<void> {
    this.controller.abort();
    const { signal } = (this.controller = new AbortController());
    this.publish(start);
    let search = start;
    try {
      for (let pages = 0; pages < MAX_EMPTY_PAGES; pages++) {
        search = await withNextPage(search, signal);
        if (!search.cursor || search.listings.length > start.listings.length) break;
      }
    } catch (error) {
      search = { ...search, problem: `The registry could not be searched. ${messageOf(error)}` };
    }
    if (!signal.aborted) this.publish({ ...search, isLoading: false });
  }

  private publish(search: RegistrySearch): void {
    this.last = search;
    this.changes.fire();
  }
}

async function withNextPage(search: RegistrySearch, signal: AbortSignal): Promise<RegistrySearch> {
  const url = sourceUrl(search.address);
  url.pathname = `${url.pathname.replace(/(?:\/v0(?:\.1)?(?:\/servers)?)?\/*$/, '')}/v0.1/servers`;
  const parameters = { search: search.query, version: 'latest', limit: String(PAGE_SIZE), cursor: search.cursor };
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);

  const { data: page } = pageSchema.safeParse(await downloadJson(url, signal));
  if (!page) throw failure('protocol', `${url.origin} did not answer with a page of servers. Check the address.`);
  const items = (page.servers ?? []).map((item) => readRegistryItem(item, url.host));
  const listings = [...search.listings, ...items.flatMap((item) => item.listings)];
  const next = page.metadata?.nextCursor;
  return {
    ...search,
    listings: [...new Map(listings.map((listing) => [listing.ref, listing])).values()],
    leftOut: [...new Set([...search.leftOut, ...items.flatMap((item) => item.leftOut ?? [])])],
    cursor: next && next !== search.cursor ? next : undefined,
  };
}
