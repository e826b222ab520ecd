export function append<Key, Item>(lists: Map<Key, Item[]>, key: Key, ...items: Item[]): void {
  const list = lists.get(key);
  if (list) list.push(...items);
  else lists.set(key, items);
}
