import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Route } from '../../src/contracts/messages';
import { ActivityView } from '../activity/ActivityView';
import { AgentsView } from '../agents/AgentsView';
import { CatalogView } from '../catalog/CatalogView';
import { EditorView } from '../editor/EditorView';
import { ExportView } from '../export/ExportView';
import { QuestionsPane } from '../questions/QuestionsPane';
import { ResourcesView } from '../resources/ResourcesView';
import { ServersView } from '../servers/ServersView';
import { ToolsView } from '../tools/ToolsView';
import { TryView } from '../try/TryView';
import { Tabs } from '../ui';
import { Guarded, LastFailure } from './Failures';
import { place, selectTab, TABS } from './navigation';
import { rememberScroll } from './scrollMemory';
import './shell.css';
import { useStore } from './store';

export function App(): JSX.Element {
  const { route, tab, takesFocus, visit } = useStore(place);
  const panel = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!panel.current) return undefined;
    if (takesFocus && !panel.current.contains(document.activeElement)) panel.current.focus();
    // A route that names something is a request to show that, wherever the view was left.
    const namesNothing = Object.keys(route).length === 1;
    return rememberScroll(panel.current, JSON.stringify(route), namesNothing || !takesFocus);
  }, [visit]);

  return (
    <main class="shell">
      <Tabs
        label="Patchbay"
        options={TABS.map(({ view, label, icon }) => ({ value: view, label, icon }))}
        value={tab}
        onChange={selectTab}
      />
      <LastFailure />
      <div
        key={visit}
        ref={panel}
        class="shell-panel"
        role="tabpanel"
        aria-label={TABS.find(({ view }) => view === tab)?.label}
        tabIndex={-1}
      >
        <Guarded>{viewOf(route)}</Guarded>
      </div>
      <QuestionsPane />
    </main>
  );
}

function viewOf(route: Route): JSX.Element {
  switch (route.view) {
    case 'servers':
      return <ServersView {...route} />;
    case 'editor':
      return <EditorView {...route} />;
    case 'catalog':
      return <CatalogView {...route} />;
    case 'tools':
      return <ToolsView {...route} />;
    case 'try':
      return <TryView {...route} />;
    case 'resources':
      return <ResourcesView {...route} />;
    case 'agents':
      return <AgentsView {...route} />;
    case 'export':
      return <ExportView />;
    case 'activity':
      return <ActivityView {...route} />;
  }
}
