import { useLayoutEffect } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import { isRecord } from '../../src/contracts/json';
import { send } from '../shell';
import { host } from '../shell/host';
import { takeOverNavigation } from '../shell/navigation';
import { Store, useStore } from '../shell/store';

/** What the middle of the workbench shows. */
export type Selection = { readonly kind: 'tool'; readonly toolName: string } | { readonly kind: 'check' };

const saved = host.getState();
const savedTool = isRecord(saved) && typeof saved.toolName === 'string' ? saved.toolName : undefined;
const selection = new Store<Selection | undefined>(
  savedTool === undefined ? undefined : { kind: 'tool', toolName: savedTool },
);

export const select = selection.set;

/** Follows the selection, keeps it for a reload, and leaves every route but a tool of this server to the sidebar. */
export function useSelection(serverKey: ServerKey): Selection | undefined {
  const selected = useStore(selection);
  const toolName = selected?.kind === 'tool' ? selected.toolName : undefined;
  useLayoutEffect(() => host.setState({ serverKey, toolName }), [toolName]);
  useLayoutEffect(() => {
    takeOverNavigation((route) => {
      if (route.view === 'try' && route.serverKey === serverKey) select({ kind: 'tool', toolName: route.toolName });
      else send('workbench.showInSidebar', { ...route });
    });
  }, []);
  return selected;
}
