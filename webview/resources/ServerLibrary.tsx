import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Routes } from '../../src/contracts/messages';
import type { Entry, Library, Source } from '../../src/contracts/messages/resources';
import { revealInvisible } from '../../src/contracts/text';
import { wordMatcher } from '../../src/contracts/wordMatcher';
import { navigate, send, useDraft, useRequest } from '../shell';
import { Badge, Banner, Button, EmptyState, Icon, LinkButton, PagedList, Pending, SearchBox } from '../ui';
import { PromptPage, TemplatePage } from './pages';

interface Props {
  readonly source: Source;
  readonly route: Routes['resources'];
  readonly picker: JSX.Element;
}

/** Looking at this tab must not start a server that runs on demand. */
export function ServerLibrary(props: Props): JSX.Element {
  const { source, route, picker } = props;
  const [isWanted, setWanted] = useState(!source.isIdle || route.prompt !== undefined || route.template !== undefined);
  useLayoutEffect(() => setWanted((wanted) => wanted || source.isConnected), [source.isConnected]);
  if (isWanted) return <LoadedLibrary {...props} />;
  return (
    <>
      {picker}
      <EmptyState icon="debug-pause" title="This server is idle" text="It starts when something needs it.">
        <Button onClick={() => setWanted(true)}>Start and Browse</Button>
      </EmptyState>
    </>
  );
}

function LoadedLibrary({ source, route, picker }: Props): JSX.Element {
  const [attempt, setAttempt] = useState(0);
  const connections = useRisingEdges(source.isConnected);
  const revision = [source.changes, connections, attempt];
  const { value: library, problem } = useRequest('resources.library', { key: source.key }, revision);

  const prompt = library?.prompts.find(({ id }) => id === route.prompt);
  if (prompt) return <PromptPage source={source} entry={prompt} />;
  const template = library?.templates.find(({ id }) => id === route.template);
  if (template) return <TemplatePage source={source} entry={template} />;
  const missing = route.prompt ?? route.template;
  return (
    <>
      {picker}
      {library && missing !== undefined && (
        <Banner severity="warning">This server does not list “{revealInvisible(missing)}”.</Banner>
      )}
      {library?.notices.map((notice) => (
        <Banner
          key={notice}
          severity="warning"
          actions={<LinkButton onClick={() => setAttempt(attempt + 1)}>List Again</LinkButton>}
        >
          {revealInvisible(notice)}
        </Banner>
      ))}
      {library ? <Lists source={source} library={library} /> : <Pending problem={problem} />}
    </>
  );
}

/** How often the flag has gone from off to on. */
function useRisingEdges(flag: boolean): number {
  const seen = useRef({ flag, edges: 0 });
  seen.current = { flag, edges: seen.current.edges + Number(flag && !seen.current.flag) };
  return seen.current.edges;
}

function Lists({ source: { key }, library }: { readonly source: Source; readonly library: Library }): JSX.Element {
  const [query, setQuery] = useDraft(`resources.query ${key}`, '');
  const holdsQuery = wordMatcher(query);
  const matches = ({ id, title, description = '' }: Entry): boolean => holdsQuery(`${id} ${title} ${description}`);
  const sections: SectionProps[] = [
    {
      title: 'Prompts',
      icon: 'comment',
      entries: library.prompts.filter(matches),
      onChoose: (prompt) => navigate({ view: 'resources', serverKey: key, prompt }),
    },
    {
      title: 'Templates',
      icon: 'symbol-variable',
      entries: library.templates.filter(matches),
      onChoose: (template) => navigate({ view: 'resources', serverKey: key, template }),
    },
    {
      title: 'Resources',
      icon: 'file',
      entries: library.resources.filter(matches),
      onChoose: (id) => send('resources.open', { key, id }),
    },
  ];
  const shown = sections.filter(({ entries }) => entries.length > 0);
  return (
    <>
      <SearchBox label="Filter resources and prompts" value={query} onInput={setQuery} />
      {shown.map((section) => (
        <Section key={`${section.title} ${query}`} {...section} />
      ))}
      {shown.length === 0 && (
        <p class="muted">{query ? 'Nothing matches.' : 'This server lists nothing at the moment.'}</p>
      )}
    </>
  );
}

interface SectionProps {
  readonly title: string;
  readonly icon: string;
  readonly entries: readonly Entry[];
  readonly onChoose: (id: string) => void;
}

function Section({ title, icon, entries, onChoose }: SectionProps): JSX.Element {
  return (
    <section class="library-section">
      <div class="row">
        <h2>{title}</h2>
        <Badge>{entries.length.toLocaleString('en-US')}</Badge>
      </div>
      <div class="bleed">
        <PagedList label={title} items={entries} itemKey={({ id }) => id}>
          {(entry) => (
            <button
              type="button"
              class="library-entry"
              title={revealInvisible(entry.id)}
              onClick={() => onChoose(entry.id)}
            >
              <Icon name={icon} />
              <span class="grow">
                <span class="truncate">{revealInvisible(entry.title)}</span>
                <span class="truncate muted small">{revealInvisible(entry.description || entry.id)}</span>
              </span>
            </button>
          )}
        </PagedList>
      </div>
    </section>
  );
}
