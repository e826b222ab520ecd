import type { Prompt, Resource, ResourceTemplateType } from '@modelcontextprotocol/server';
import type { ServerKey } from '../contracts/identity';
import { LIMITS } from '../contracts/limits';
import { problemOf } from '../contracts/problem';
import { count } from '../contracts/text';
import type { Caller, Features } from '../manager/types';
import { GATEWAY_LIMITS } from './limits';

const METHOD_NOT_FOUND = -32601;

export interface ListItems {
  prompts: Prompt;
  resources: Resource;
  resourceTemplates: ResourceTemplateType;
}

export type ListKind = keyof ListItems;

const LISTS = {
  prompts: { method: 'prompts/list', noun: 'prompt' },
  resources: { method: 'resources/list', noun: 'resource' },
  resourceTemplates: { method: 'resources/templates/list', noun: 'template' },
} as const;

interface Page<K extends ListKind> {
  readonly items: ListItems[K][];
  readonly nextCursor?: string;
}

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
  const items: ListItems[K][] = [];
  const cursors = new Set<string>();
  const cut = (reason: string): WholeList<K> => ({
    items,
    notice: `Only the first ${count(items.length, LISTS[kind].noun)} are listed: ${reason}.`,
  });
  let cursor: string | undefined;
  for (;;) {
    const page = await listPage(features, key, kind, cursor, caller);
    const room = GATEWAY_LIMITS.listItems - items.length;
    items.push(...page.items.slice(0, room));
    cursor = page.nextCursor;
    if (page.items.length > room) return cut('the server has more than Patchbay lists');
    if (!cursor) return { items };
    if (cursors.has(cursor)) return cut('the server repeats its pages');
    if (cursors.add(cursor).size >= LIMITS.listPages) return cut(`the server has over ${count(cursors.size, 'page')}`);
  }
}

async function listPage<K extends ListKind>(
  features: Features,
  key: ServerKey,
  kind: K,
  cursor: string | undefined,
  caller: Caller,
): Promise<Page<K>> {
  try {
    const result = await features.request(key, LISTS[kind].method, cursor === undefined ? {} : { cursor }, caller);
    return { items: result[kind] as ListItems[K][], nextCursor: result.nextCursor };
  } catch (error) {
    // One capability covers resources and templates, and many servers implement only one of the two.
    if (problemOf(error).rpc?.code === METHOD_NOT_FOUND) return { items: [] };
    throw error;
  }
}
