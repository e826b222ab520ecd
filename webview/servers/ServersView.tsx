import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Routes } from '../../src/contracts/messages';
import type { ServerList, ServerRow } from '../../src/contracts/messages/servers';
import { stateWords, unreadableFiles } from '../../src/contracts/status';
import { wordMatcher } from '../../src/contracts/wordMatcher';
import { useUpdates } from '../catalog/ServerUpdate';
import { navigate, runCommand, useDraft, useLive, useRequest } from '../shell';
import { Button, EmptyState, LinkButton, Pending, SearchBox, ShowMore } from '../ui';
import { ApproveAll } from './Approval';
import { PersonalInGit } from './FileNotices';
import { IncludeOffer } from './IncludeOffer';
import { RunnerQuestions } from './Provenance';
import { Notices, Totals } from './Overview';
import { ServerItem } from './ServerItem';
import './servers.css';

const PAGE_SIZE = 100;

export function ServersView({ serverKey }: Routes['servers']): JSX.Element {
  const { value, problem } = useLive('servers.list', {});
  const { value: hints = [] } = useRequest('layers.hints', {}, value?.overview.files);
  const hasOffers = hints.some(({ offers }) => offers.length > 0);
  return (
    <div class="view">
      {value ? <Notices overview={value.overview} /> : <Pending problem={problem} />}
      {hints.map((each) => (
        <PersonalInGit key={each.scope.id} {...each} />
      ))}
      {value && <RunnerQuestions servers={value.servers} />}
      {hints.map((each) => (
        <IncludeOffer key={each.scope.id} {...each} />
      ))}
      {value?.servers.length === 0 && unreadableFiles(value.overview).length === 0 && (
        <NoServers hasOffers={hasOffers} />
      )}
      {value && value.servers.length > 0 && <Servers {...value} revealed={serverKey} />}
    </div>
  );
}

function Servers({ servers, overview, revealed }: ServerList & { readonly revealed?: string }): JSX.Element {
  const [query, setQuery] = useDraft('servers.query', '');
  const [limit, setLimit] = useDraft('servers.limit', PAGE_SIZE);
  const updates = useUpdates();
  useLayoutEffect(() => {
    if (revealed === undefined) return;
    setQuery('');
    setLimit(Math.max(limit, servers.findIndex(({ key }) => key === revealed) + 1));
  }, [revealed]);

  const matches = wordMatcher(query);
  const found = servers.filter((server) => matches(searchedText(server)));
  const shown = found.slice(0, limit);
  const waiting = shown.flatMap(({ approval }) => approval ?? []);
  const scopes = new Map(shown.map(({ scope }) => [scope.id, scope]));
  const hasManyScopes = new Set(servers.map(({ scope }) => scope.id)).size > 1;
  return (
    <>
      <SearchBox label="Search servers" value={query} onInput={setQuery} />
      {waiting.length > 1 && <ApproveAll requests={waiting} />}
      {[...scopes.values()].map(({ id, name }) => (
        <div key={id} class="server-group">
          {hasManyScopes && <h3 class="truncate muted">{name}</h3>}
          <ul class="list bleed" aria-label={`Servers of ${name}`}>
            {shown
              .filter(({ scope }) => scope.id === id)
              .map((server) => (
                <ServerItem
                  key={server.key}
                  server={server}
                  machine={overview.machine}
                  hasUpdate={server.key in updates}
                  isRevealed={server.key === revealed}
                />
              ))}
          </ul>
        </div>
      ))}
      <ShowMore remaining={found.length - shown.length} onClick={() => setLimit(limit + PAGE_SIZE)} />
      {found.length === 0 ? (
        <EmptyState icon="search" title="No server matches">
          <LinkButton onClick={() => navigate({ view: 'catalog', query })}>Search the catalog instead</LinkButton>
        </EmptyState>
      ) : (
        <div class="stack server-footer">
          <div class="actions server-links">
            <LinkButton onClick={() => navigate({ view: 'editor' })}>Add a Server</LinkButton>
            <LinkButton onClick={() => runCommand('patchbay.import')}>Import</LinkButton>
          </div>
          <Totals overview={overview} />
        </div>
      )}
    </>
  );
}

function searchedText({ label, target = '', state, problem, scope, source }: ServerRow): string {
  return `${label} ${target} ${stateWords({ state, problem })} ${scope.name} ${source.layer === 'shared' ? '' : source.name}`;
}

function NoServers({ hasOffers }: { readonly hasOffers: boolean }): JSX.Element {
  if (hasOffers) {
    return (
      <div class="actions server-links">
        <LinkButton onClick={() => navigate({ view: 'catalog' })}>Browse the Catalog</LinkButton>
        <LinkButton onClick={() => navigate({ view: 'editor' })}>Add a Server</LinkButton>
        <LinkButton onClick={() => runCommand('patchbay.import')}>Import from Other Clients</LinkButton>
      </div>
    );
  }
  return (
    <EmptyState icon="plug" title="No servers yet" text="MCP servers give the editor's language models their tools.">
      <Button onClick={() => navigate({ view: 'catalog' })}>Browse the Catalog</Button>
      <Button secondary onClick={() => navigate({ view: 'editor' })}>
        Add a Server
      </Button>
      <Button secondary onClick={() => runCommand('patchbay.import')}>
        Import from Other Clients
      </Button>
      <LinkButton onClick={() => runCommand('patchbay.openWalkthrough')}>How Patchbay works</LinkButton>
    </EmptyState>
  );
}
