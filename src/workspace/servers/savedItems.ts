// A server's prompts and resources, kept so that a client's first look at them starts nothing.
import type { ListItems, ListKind } from '../../contracts/lists';
import { messageOf } from '../../contracts/problem';
import { rootsOf } from '../questions';
import type { WorkspaceServer } from './server';

export async function savePrompts(server: WorkspaceServer): Promise<void> {
  const { lease, savedLists } = server;
  const connection = lease?.instance.connection;
  if (!lease || !connection?.capabilities.prompts) return;
  const hold = lease.instance.hold();
  const { items: prompts, failure } = await lease.instance.lists.prompts(connection);
  if (failure) server.log.warn(`Its prompts were not all saved: ${messageOf(failure)}`);
  if (lease.instance.connection === connection && !(failure && (await savedPrompts(server)))) {
    await server.tools.save(() => savedLists.prompts.writeIfChanged({ approval: lease.approval, prompts }));
  }
  hold.dispose();
}

/** Only at a start: what a server lists later may be one caller's state. */
export async function saveResources(server: WorkspaceServer): Promise<void> {
  const { lease, savedLists, savesLists, folders } = server;
  const connection = lease?.instance.connection;
  if (!lease || !savesLists || !connection?.capabilities.resources || folders.some(({ checkout }) => checkout)) return;
  const { lists } = lease.instance;
  const hold = lease.instance.hold();
  const [{ items: resources }, { items: resourceTemplates }] = await Promise.all([
    lists.items(connection, 'resources'),
    lists.items(connection, 'resourceTemplates'),
  ]);
  if (lease.instance.connection === connection) {
    const saved = { approval: lease.approval, roots: rootUris(server), resources, resourceTemplates };
    await server.tools.save(() => savedLists.resources.writeIfChanged(saved));
  }
  hold.dispose();
}

export async function savedPrompts({
  savedLists,
  lease,
}: WorkspaceServer): Promise<Pick<Saved, 'prompts'> | undefined> {
  const saved = await savedLists.prompts.read().catch(() => undefined);
  return saved && saved.approval === lease?.approval ? { prompts: saved.prompts } : undefined;
}

export async function savedItems<K extends ListKind>(server: WorkspaceServer, kind: K): Promise<Saved[K]> {
  const saved: Partial<Saved> | undefined = await (kind === 'prompts' ? savedPrompts : savedResources)(server);
  return saved?.[kind] ?? [];
}

type Saved = { [K in ListKind]: ListItems[K][] };

async function savedResources(server: WorkspaceServer): Promise<Omit<Saved, 'prompts'> | undefined> {
  const saved = await server.savedLists.resources.read().catch(() => undefined);
  if (!saved || saved.approval !== server.lease?.approval) return undefined;
  const foreign = saved.roots.filter((root) => !rootUris(server).includes(root));
  const resources = saved.resources.filter(({ uri }) => !foreign.some((root) => `${uri}/`.startsWith(`${root}/`)));
  return { resources, resourceTemplates: saved.resourceTemplates };
}

function rootUris({ folders }: WorkspaceServer): string[] {
  return rootsOf(folders).roots.map(({ uri }) => uri);
}
