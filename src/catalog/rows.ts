import type { CatalogRow, Installed, Listing, Provenance } from '../contracts/catalog';
import { USER_SCOPE_ID, type Scope } from '../contracts/identity';
import { wordMatcher } from '../contracts/wordMatcher';
import { isInstanceOf, isUpdateFor } from './installed';
import type { Job } from './job';
import { pinOf } from './packages/pin';
import { listingObstacle, offerObstacle } from './sandboxChoice';
import { isUnfinished, type SavedServer } from './setup';
import { commandLine } from '../contracts/text';

export interface RowContext {
  /** Where an install would go. */
  readonly scope?: Scope;
  /** Why this machine has no sandbox. */
  readonly machineObstacle?: string;
  readonly servers: readonly SavedServer[];
  readonly jobs: readonly Job[];
  readonly lookedUp: ReadonlyMap<string, Provenance>;
}

/** Every word must occur somewhere. Matches in the name come first. */
export function filterListings(listings: readonly Listing[], query: string, category: string): Listing[] {
  const matches = wordMatcher(query);
  const holdsAll = (...texts: (string | undefined)[]): boolean => matches(texts.join(' '));
  const inName: Listing[] = [];
  const elsewhere: Listing[] = [];
  for (const listing of listings) {
    const { id, name, description, maker, server, category: own } = listing.entry;
    if (category && own !== category) continue;
    if (holdsAll(name, id)) inName.push(listing);
    else if (holdsAll(name, id, description, maker, own, pinOf(server)?.name)) elsewhere.push(listing);
  }
  return [...inName, ...elsewhere];
}

export function rowOf(listing: Listing, context: RowContext): CatalogRow {
  const { ref, source, registryHash } = listing;
  const { server, ...entry } = listing.entry;
  const job = context.jobs.find((each) => each.listing.ref === ref);
  const instances = context.servers.filter((saved) => isInstanceOf(listing.entry, saved));
  const inScope = (id?: string): SavedServer[] => instances.filter(({ status }) => status.scope.id === id);
  const [saved, ...others] = new Set([
    ...instances.filter(({ status }) => status.key === job?.serverKey),
    ...inScope(context.scope?.id),
    ...inScope(USER_SCOPE_ID),
  ]);
  return {
    ref,
    source,
    entry: { ...entry, provenance: { ...context.lookedUp.get(ref), ...entry.provenance } },
    kind: server.url !== undefined ? 'remote' : pinOf(server)?.runner === 'npm' ? 'npm' : 'local',
    target: server.url ?? commandLine({ command: server.command, args: server.args?.flat() }),
    hasHash: Boolean(entry.provenance?.integrity ?? registryHash),
    sandbox: server.url === undefined ? sandboxOf(listing, saved, context) : undefined,
    installed: saved && installedOf(listing, saved, context),
    others: others.map((each) => installedOf(listing, each, context)),
    job: job?.status,
  };
}

function sandboxOf({ entry }: Listing, saved: SavedServer | undefined, context: RowContext): CatalogRow['sandbox'] {
  if (saved?.status.sandbox?.isWaived === false) return { isOn: true };
  const obstacle =
    (saved ? offerObstacle(entry, saved) : listingObstacle(entry, context.scope)) ?? context.machineObstacle;
  return { isOn: !saved && !obstacle, obstacle };
}

function installedOf(listing: Listing, saved: SavedServer, context: RowContext): Installed {
  const { entry } = listing;
  const version = pinOf(entry.server)?.version;
  const sandbox = entry.server.url === undefined ? sandboxOf(listing, saved, context) : undefined;
  return {
    key: saved.status.key,
    update: isUpdateFor(entry, saved.entry) ? version : undefined,
    // The form writes the listing's template, which belongs to its own version.
    canSetUp: (entry.setup ?? []).length > 0 && pinOf(saved.entry)?.version === version,
    isUnfinished: isUnfinished(entry, saved),
    canSandbox: sandbox?.isOn === false && !sandbox.obstacle,
  };
}
