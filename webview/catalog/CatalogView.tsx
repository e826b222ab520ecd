import type { JSX } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { CatalogRow, SourceStatus } from '../../src/contracts/catalog';
import { USER_SCOPE_ID, type Scope } from '../../src/contracts/identity';
import type { Routes } from '../../src/contracts/messages';
import { revealInvisible } from '../../src/contracts/text';
import { navigate, send, useDraft, useLive } from '../shell';
import { Banner, EmptyState, LinkButton, Pending, SearchBox, Select, ShowMore } from '../ui';
import './catalog.css';
import { CatalogItem } from './CatalogItem';
import { RegistryResults } from './RegistryResults';
import { dropAnsweredSetups } from './SetupForm';

const PAGE_SIZE = 50;

export function CatalogView(route: Routes['catalog']): JSX.Element {
  const [query, setQuery] = useDraft('catalog.query', '');
  const [category, setCategory] = useDraft('catalog.category', '');
  const [chosenScopeId, setScopeId] = useDraft('catalog.scope', '');
  const [limit, setLimit] = useState(PAGE_SIZE);
  useLayoutEffect(() => {
    if (route.query === undefined) return;
    setQuery(route.query);
    setCategory('');
    // The query now lives in the search box, and the same command can bring it again.
    navigate({ view: 'catalog' });
  }, [route.query]);

  const { value: list } = useLive('servers.list', {});
  const scopes = foldersFirst(list?.overview.files.map(({ scope }) => scope) ?? []);
  const scopeId = scopes.find(({ id }) => id === chosenScopeId)?.id;
  const { value: page, problem } = useLive('catalog.page', { query, category, limit, scopeId });
  useLayoutEffect(() => page && dropAnsweredSetups([...page.rows, ...(page.registry?.result?.rows ?? [])]), [page]);

  const listOf = (label: string, rows: readonly CatalogRow[]): JSX.Element => (
    <ul class="list bleed" aria-label={label}>
      {rows.map((row) => (
        <CatalogItem key={row.ref} row={row} servers={list?.servers ?? []} scopeId={scopeId} />
      ))}
    </ul>
  );

  return (
    <div class="view">
      <SearchBox label="Search the catalog" value={query} onInput={setQuery} />
      <div class="catalog-filters">
        <Select
          label="Category"
          hideLabel
          value={category}
          onChange={setCategory}
          options={[
            { value: '', label: 'All categories' },
            ...(page?.categories ?? []).map((name) => ({ value: name, label: revealInvisible(name) })),
          ]}
        />
        {scopes.length > 1 && (
          <Select
            label="Where to install"
            hideLabel
            value={scopeId ?? scopes[0]?.id ?? ''}
            onChange={setScopeId}
            options={scopes.map(({ id, name }) => ({
              value: id,
              label: id === USER_SCOPE_ID ? 'Install in all workspaces' : `Install in ${revealInvisible(name)}`,
            }))}
          />
        )}
      </div>
      {!page && <Pending problem={problem} />}
      {page?.sources.map((source, index) => (
        <SourceProblems key={index} source={source} />
      ))}
      {page && page.rows.length > 0 && listOf('Catalog', page.rows)}
      {page && <ShowMore remaining={page.remaining} onClick={() => setLimit(limit + PAGE_SIZE)} />}
      {page?.rows.length === 0 && !page.registry?.result && (
        <EmptyState icon="search" title="No entry matches" text="Any server can be added by its command or URL.">
          <LinkButton onClick={() => navigate({ view: 'editor' })}>Add a Server</LinkButton>
        </EmptyState>
      )}
      {page?.registry && (
        <RegistryResults registry={page.registry} query={query}>
          {(rows) => listOf('Registry results', rows)}
        </RegistryResults>
      )}
    </div>
  );
}

function foldersFirst(scopes: readonly Scope[]): Scope[] {
  return [...scopes].sort((a, b) => Number(a.id === USER_SCOPE_ID) - Number(b.id === USER_SCOPE_ID));
}

function SourceProblems({ source: { name, problems } }: { readonly source: SourceStatus }): JSX.Element | null {
  if (problems.length === 0) return null;
  return (
    <Banner severity="warning" actions={<LinkButton onClick={() => send('catalog.refresh', {})}>Refresh</LinkButton>}>
      <strong>{revealInvisible(name)}: </strong>
      {revealInvisible(problems.join('\n'))}
    </Banner>
  );
}
