import { useDraft } from '../shell';

const PAGE_SIZE = 50;

/** How many rows to ask the host for, and a way to ask for more. A new filter starts over. */
export function usePaging(key: string, filter: string): [limit: number, showMore: () => void] {
  const [paging, setPaging] = useDraft(key, { filter, limit: PAGE_SIZE });
  const limit = paging.filter === filter ? paging.limit : PAGE_SIZE;
  return [limit, () => setPaging({ filter, limit: limit + PAGE_SIZE })];
}
