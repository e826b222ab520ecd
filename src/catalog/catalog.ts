import type { CatalogPage, Listing, Provenance, RegistryPage } from '../contracts/catalog';
import { Emitter, type Event } from '../contracts/events';
import { USER_SCOPE_ID, type ServerKey } from '../contracts/identity';
import { failure } from '../contracts/problem';
import type { ServerStatus } from '../contracts/status';
import { isInstanceOf, newestUpdate, savedServer, savedServers } from './installed';
import { Installer, type InstallerHost, type InstallOptions } from './installer';
import type { NpmHost } from './packages/npm';
import { pinOf } from './packages/pin';
import { lookUpProvenance } from './packages/provenance';
import { filterListings, rowOf, type RowContext } from './rows';
import { machineObstacle, offerObstacle } from './sandboxChoice';
import type { Catalogs } from './sources/catalogs';
import { RegistryClient } from './sources/registry';

export interface CatalogHost extends InstallerHost, NpmHost {
  readonly catalogs: Catalogs;
  registryUrl(): string;
}

export interface PageFilter {
  readonly query: string;
  /** Empty for all. */
  readonly category: string;
  readonly limit: number;
  readonly scopeId?: string;
}

export interface AvailableUpdate {
  readonly listing: Listing;
  readonly version: string;
}

/** All sources, seen against the servers in `mcp.json`. */
export class Catalog {
  readonly catalogs: Catalogs;
  readonly registry: RegistryClient;
  readonly installer: Installer;
  /** Whatever can change a page or the updates. */
  readonly events: readonly Event<unknown>[];
  private readonly lookups = new Emitter();
  private readonly lookedUp = new Map<string, Provenance>();
  private machineObstacle: string | undefined;

  constructor(private readonly host: CatalogHost) {
    this.catalogs = host.catalogs;
    this.registry = new RegistryClient(() => host.registryUrl());
    this.installer = new Installer(host);
    const parts = [this.catalogs, this.registry, this.installer];
    this.events = [host.workspace.onDidChangeAny, ...parts.map(({ onDidChange }) => onDidChange), this.lookups.event];
  }

  page(filter: PageFilter): CatalogPage & { registry?: RegistryPage } {
    const scopeId = this.scopeOrDefault(filter.scopeId);
    const context: RowContext = {
      scope: this.host.workspace.overview().files.find(({ scope }) => scope.id === scopeId)?.scope,
      machineObstacle: this.machineObstacle,
      servers: savedServers(this.host.workspace),
      jobs: this.installer.jobs(),
      lookedUp: this.lookedUp,
    };
    const all = this.catalogs.listings();
    const matches = filterListings(all, filter.query, filter.category);
    const shown = matches.slice(0, filter.limit);
    const registry = this.registryPage(filter.query, context);
    const shownRefs = new Set([...shown, ...(registry?.result?.rows ?? [])].map(({ ref }) => ref));
    const busy = new Map(context.jobs.map(({ listing }) => [listing.ref, listing]));
    const busyElsewhere = [...busy.values()].filter(({ ref }) => !shownRefs.has(ref));
    return {
      rows: [...busyElsewhere, ...shown].map((listing) => rowOf(listing, context)),
      remaining: matches.length - shown.length,
      categories: [...new Set(all.map(({ entry }) => entry.category))],
      sources: this.catalogs.statuses(),
      registry,
    };
  }

  /** Finds out whether this machine has a sandbox, which the pages then say. */
  async checkMachine(): Promise<void> {
    this.machineObstacle = await machineObstacle(this.host.workspace);
    this.lookups.fire();
  }

  /** The listing whose policy an installed server could be given. */
  async sandboxOffer(key: ServerKey): Promise<Listing | undefined> {
    const saved = savedServer(this.host.workspace, key);
    const listing =
      saved && this.catalogs.listings().find(({ entry }) => isInstanceOf(entry, saved) && !offerObstacle(entry, saved));
    return listing && !(await machineObstacle(this.host.workspace)) ? listing : undefined;
  }

  listing(ref: string): Listing {
    const running = this.installer.jobs().map(({ listing }) => listing);
    const listing = [...this.listings(), ...running].find((each) => each.ref === ref);
    if (!listing) throw failure('unavailable', 'That entry is no longer listed. Search for it again.');
    return listing;
  }

  /** The registry counts only with what the user's last search of it found. */
  updates(): Map<ServerKey, AvailableUpdate> {
    const byPackage = new Map<string | undefined, Listing[]>();
    for (const listing of this.listings()) {
      const name = pinOf(listing.entry.server)?.name;
      if (name) byPackage.set(name, [...(byPackage.get(name) ?? []), listing]);
    }
    const updates = new Map<ServerKey, AvailableUpdate>();
    for (const { status, entry } of savedServers(this.host.workspace)) {
      const listing = newestUpdate(byPackage.get(pinOf(entry)?.name) ?? [], entry);
      if (listing) updates.set(status.key, { listing, version: pinOf(listing.entry.server)?.version ?? '' });
    }
    return updates;
  }

  async install(listing: Listing, scopeId?: string, options?: InstallOptions): Promise<ServerStatus> {
    await Promise.all([this.catalogs.keepRegistryHash(listing), listing.entry.sandbox && this.checkMachine()]);
    return this.installer.install(listing, this.scopeOrDefault(scopeId), options);
  }

  async update(listing: Listing, key: ServerKey): Promise<ServerStatus> {
    await this.catalogs.keepRegistryHash(listing);
    return this.installer.update(listing, key);
  }

  /** Fills in what the listing leaves unknown. */
  async lookUp({ ref, entry }: Listing): Promise<void> {
    const pin = pinOf(entry.server);
    if (pin?.runner !== 'npm') throw failure('unavailable', 'Only npm packages can be looked up.');
    this.lookedUp.set(ref, await lookUpProvenance(this.host, pin));
    this.lookups.fire();
  }

  private listings(): Listing[] {
    return [...this.catalogs.listings(), ...(this.registry.result?.listings ?? [])];
  }

  private registryPage(query: string, context: RowContext): RegistryPage | undefined {
    const { host, result } = this.registry;
    if (!host) return undefined;
    if (result?.query !== query.trim()) return { host };
    const { listings, leftOut, cursor, isLoading, problem } = result;
    const rows = listings.map((listing) => rowOf(listing, context));
    return { host, result: { rows, leftOut, hasMore: cursor !== undefined, isLoading, problem } };
  }

  /** The first workspace folder, or the user's file in a window without one. */
  private scopeOrDefault(scopeId: string | undefined): string {
    const ids = this.host.workspace.overview().files.map(({ scope }) => scope.id);
    return ids.find((id) => id === scopeId) ?? ids.find((id) => id !== USER_SCOPE_ID) ?? USER_SCOPE_ID;
  }
}
