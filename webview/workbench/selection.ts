import { useLayoutEffect, useState } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import { isRecord } from '../../src/contracts/json';
import { request, send, shareDrafts, showFailure } from '../shell';
import { host } from '../shell/host';
import { takeOverNavigation } from '../shell/navigation';
import { lastFailure } from '../shell/requests';
import { Store, useStore } from '../shell/store';

/** What the middle of the workbench shows. */
export type Selection =
  | { readonly kind: 'tool'; readonly name: string }
  /** During a rename, the list has either the `name` or the `alias`. */
  | { readonly kind: 'saved'; readonly name: string; readonly alias?: string }
  | { readonly kind: 'check' };

const saved = host.getState();
const selection = new Store(isRecord(saved) ? selectionIn(saved.selected) : undefined);

function selectionIn(state: unknown): Selection | undefined {
  const { kind, name } = isRecord(state) ? state : {};
  if (kind === 'check') return { kind };
  return (kind === 'tool' || kind === 'saved') && typeof name === 'string' ? { kind, name } : undefined;
}

export function select(next: Selection | undefined): void {
  lastFailure.set(undefined);
  selection.set(next);
}

/** The key of the page's server, through its renames. */
export function useServerKey(opened: ServerKey): ServerKey {
  // A tab that is moved to another window loads its first page again.
  const [serverKey, setKey] = useState(
    isRecord(saved) && typeof saved.serverKey === 'string' ? saved.serverKey : opened,
  );
  useLayoutEffect(() => {
    const controller = new AbortController();
    const onPush = (key: ServerKey): void => {
      // Those of forms and results, whose keys go on after the server's. The trace begins anew.
      shareDrafts(`${serverKey} `, `${key} `);
      setKey(key);
    };
    request('workbench.renamed', { serverKey }, { signal: controller.signal, onPush }).catch(showFailure);
    return () => controller.abort();
  }, [serverKey]);
  return serverKey;
}

/** Follows the selection, keeps it for a reload, and leaves every route but a tool of this server to the sidebar. */
export function useSelection(serverKey: ServerKey): Selection | undefined {
  const selected = useStore(selection);
  useLayoutEffect(() => host.setState({ serverKey, selected }), [serverKey, selected]);
  useLayoutEffect(() => {
    takeOverNavigation((route) => {
      if (route.view === 'try' && route.serverKey === serverKey) select({ kind: 'tool', name: route.toolName });
      else send('workbench.showInSidebar', { ...route });
    });
  }, [serverKey]);
  return selected;
}

/** For an action that removes its own control, so that the keyboard keeps its place. */
export function focusWorkArea(): void {
  document.querySelector<HTMLElement>('.workbench-work')?.focus();
}
