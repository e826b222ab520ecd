import type { Route, ViewName } from '../../src/contracts/messages';
import { isRecord } from '../../src/contracts/json';
import { host } from './host';
import { lastFailure } from './requests';
import { Store } from './store';

export const TABS = [
  { view: 'servers', label: 'Servers', icon: 'server' },
  { view: 'catalog', label: 'Catalog', icon: 'extensions' },
  { view: 'tools', label: 'Tools', icon: 'tools' },
  { view: 'resources', label: 'Resources', icon: 'files' },
  { view: 'agents', label: 'Agents', icon: 'terminal' },
  { view: 'activity', label: 'Activity', icon: 'history' },
] as const satisfies readonly { view: ViewName; label: string; icon: string }[];

export type TabName = (typeof TABS)[number]['view'];

export interface Place {
  readonly route: Route;
  /** A view that is no tab opens inside the tab that the user came from. */
  readonly tab: TabName;
  /** Whether the keyboard goes to the view, and not on along the tabs. */
  readonly takesFocus: boolean;
  /** Each move shows its view afresh, also when the route is the same. */
  readonly visit: number;
}

function tabNamed(name: unknown): TabName | undefined {
  return TABS.find(({ view }) => view === name)?.view;
}

const saved = host.getState();
const firstTab =
  tabNamed(document.getElementById('root')?.dataset.view) ?? tabNamed(isRecord(saved) && saved.tab) ?? 'servers';

export const place = new Store<Place>({ route: { view: firstTab }, tab: firstTab, takesFocus: false, visit: 0 });

/** The view that each tab was left at, when that was not the tab's own. */
const openPages = new Map<TabName, Route>();

function moveTo(next: Omit<Place, 'visit'>): void {
  lastFailure.set(undefined);
  host.setState({ tab: next.tab });
  place.set(({ visit }) => ({ ...next, visit: visit + 1 }));
}

let navigator = showInSidebar;

/** For a page that is not the sidebar, and so decides for itself where each route leads. */
export function takeOverNavigation(show: (route: Route) => void): void {
  navigator = show;
}

export function navigate(route: Route): void {
  navigator(route);
}

function showInSidebar(route: Route): void {
  const tab =
    tabNamed(route.view) ?? (route.view === 'editor' || route.view === 'export' ? 'servers' : place.value.tab);
  if (route.view === tab) openPages.delete(tab);
  else openPages.set(tab, route);
  moveTo({ route, tab, takesFocus: true });
}

export function goBack(): void {
  navigate({ view: place.value.tab });
}

/** Returns to where the tab was left; choosing the current tab goes to its top. */
export function selectTab(tab: TabName): void {
  if (tab === place.value.tab) openPages.delete(tab);
  moveTo({ route: openPages.get(tab) ?? { view: tab }, tab, takesFocus: false });
}
