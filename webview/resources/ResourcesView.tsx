import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Routes } from '../../src/contracts/messages';
import { revealInvisible } from '../../src/contracts/text';
import { navigate, useDraft, useLive } from '../shell';
import { Button, EmptyState, Pending, Select } from '../ui';
import { ServerLibrary } from './ServerLibrary';
import './resources.css';

export function ResourcesView(route: Routes['resources']): JSX.Element {
  const { value: sources, problem } = useLive('resources.sources', {});
  const [chosenKey, choose] = useDraft<string | undefined>('resources.server', undefined);
  const wantedKey = route.serverKey ?? chosenKey;
  const source =
    sources?.find(({ key }) => key === wantedKey) ?? sources?.find(({ isIdle }) => !isIdle) ?? sources?.[0];
  // Keeps the view on this server when others come and go.
  useLayoutEffect(() => source && choose(source.key), [source?.key]);

  if (!sources) return <Pending problem={problem} />;
  if (!source) {
    return (
      <div class="view">
        <EmptyState
          icon="files"
          title="No resources or prompts"
          text="They appear here when a running server has some."
        >
          <Button onClick={() => navigate({ view: 'servers' })}>Show Servers</Button>
        </EmptyState>
      </div>
    );
  }
  const picker = (
    <Select
      label="Server"
      hideLabel
      value={source.key}
      options={sources.map(({ key, label }) => ({ value: key, label: revealInvisible(label) }))}
      onChange={(key) => (route.serverKey ? navigate({ view: 'resources', serverKey: key }) : choose(key))}
    />
  );
  return (
    <div class="view">
      <ServerLibrary
        key={source.key}
        source={source}
        route={source.key === route.serverKey ? route : {}}
        picker={picker}
      />
    </div>
  );
}
