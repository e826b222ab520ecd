import { useLayoutEffect, useReducer } from 'preact/hooks';
import { Emitter } from '../../src/contracts/events';

export type Update<T> = (next: T | ((current: T) => T)) => void;

/** A value that outlives the components that show it. */
export class Store<T> {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;

  constructor(public value: T) {}

  readonly set: Update<T> = (next) => {
    this.value = next instanceof Function ? next(this.value) : next;
    this.changes.fire();
  };
}

export function useStore<T>(store: Store<T>): T {
  const [, refresh] = useReducer<number, void>((renders) => renders + 1, 0);
  const shown = store.value;
  useLayoutEffect(() => {
    if (store.value !== shown) refresh();
    const subscription = store.onDidChange(refresh);
    return () => subscription.dispose();
  }, [store]);
  return shown;
}

const drafts = new Map<string, unknown>();

/** The store behind `useDraft`, for code outside a component. */
export function draftStore<T>(key: string, initial: T): Store<T> {
  if (!drafts.has(key)) drafts.set(key, new Store(initial));
  return drafts.get(key) as Store<T>;
}

/** `useState` that survives leaving the view, in memory only. Its setter still works after the view has gone. */
export function useDraft<T>(key: string, initial: T): [T, Update<T>] {
  const store = draftStore(key, initial);
  return [useStore(store), store.set];
}

/** Forgets the drafts whose key starts with `prefix`, but for those whose key goes on with one of `kept`. */
export function dropDrafts(prefix: string, kept: readonly string[]): void {
  for (const key of drafts.keys())
    if (key.startsWith(prefix) && !kept.includes(key.slice(prefix.length))) drafts.delete(key);
}

/** For a rename: each draft whose key holds `part` is also found with `newPart` in that place. */
export function shareDrafts(part: string, newPart: string): void {
  for (const [key, store] of [...drafts]) if (key.includes(part)) drafts.set(key.split(part).join(newPart), store);
}

/** Forgets the drafts whose key holds `part`. */
export function forgetDrafts(part: string): void {
  for (const key of drafts.keys()) if (key.includes(part)) drafts.delete(key);
}
