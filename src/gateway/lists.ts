import type { ServerKey } from '../contracts/identity';
import { LISTS, type ListItems, type ListKind } from '../contracts/lists';
import { firstSightings, followCursors } from '../contracts/pages';
import { METHOD_NOT_FOUND, problemOf } from '../contracts/problem';
import { count } from '../contracts/text';
import type { Caller, Features } from '../workspace/types';
import { GATEWAY_LIMITS } from './limits';

export interface WholeList<K extends ListKind> {
  readonly items: ListItems[K][];
  /** Says why the list is incomplete. */
  readonly notice?: string;
}

/** Follows the cursors to the end or to a limit, so that no client can be led round in circles. */
export async function listAll<K extends ListKind>(
  features: Features,
  key: ServerKey,
  kind: K,
  caller: Caller,
): Promise<WholeList<K>> {
  const { method, noun } = LISTS[kind];
  const items: ListItems[K][] = [];
  const isNew = firstSightings();
  let isCut = false;
  const fault = await followCursors(async (params = {}) => {
    const page = await features.request(key, method, params, caller).catch(ignoreMissingMethod);
    const listed = ((page?.[kind] ?? []) as ListItems[K][]).filter(isNew);
    const room = GATEWAY_LIMITS.listItems - items.length;
    items.push(...listed.slice(0, room));
    isCut = listed.length > room;
    return { cursor: isCut ? undefined : page?.nextCursor || undefined, total: items.length };
  });
  const reason = isCut ? 'has more than Patchbay lists' : fault;
  return reason
    ? { items, notice: `Only the first ${count(items.length, noun)} are listed: the server ${reason}.` }
    : { items };
}

/** One capability covers resources and templates, and many servers implement only one of the two. */
function ignoreMissingMethod(error: unknown): undefined {
  if (problemOf(error).rpc?.code !== METHOD_NOT_FOUND) throw error;
}
