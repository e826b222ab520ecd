import type { JSX } from 'preact';
import type { CatalogRow, RegistryPage } from '../../src/contracts/catalog';
import { count, revealInvisible } from '../../src/contracts/text';
import { send } from '../shell';
import { Banner, Button, Disclosure, LinkButton, Pending } from '../ui';

/** Nothing is sent to the registry until the user clicks its button. */
export function RegistryResults({
  registry: { host, result },
  query,
  children: listOf,
}: {
  readonly registry: RegistryPage;
  readonly query: string;
  readonly children: (rows: readonly CatalogRow[]) => JSX.Element;
}): JSX.Element {
  const search = (): void => send('catalog.searchRegistry', { query });
  const more = (): void => send('catalog.moreFromRegistry', {});
  const { rows = [], leftOut = [], hasMore, isLoading, problem } = result ?? {};
  return (
    <section class="stack catalog-registry" aria-label="MCP Registry">
      <h3>MCP Registry</h3>
      <p class="muted small" aria-live="polite">
        {result && !isLoading && !problem && `${count(rows.length, 'result')}. `}
        {result ? `Nobody has reviewed what ${host} lists.` : `Sends your search to ${host}.`}
      </p>
      {!result && (
        <div class="actions">
          <Button secondary icon="search" onClick={search}>
            Search the Registry
          </Button>
        </div>
      )}
      {rows.length > 0 && listOf(rows)}
      {isLoading && <Pending />}
      {problem && (
        <Banner severity="error" actions={<LinkButton onClick={hasMore ? more : search}>Try Again</LinkButton>}>
          {revealInvisible(problem)}
        </Banner>
      )}
      {hasMore && !problem && !isLoading && (
        <div class="show-more">
          <LinkButton onClick={more}>More Results</LinkButton>
        </div>
      )}
      {leftOut.length > 0 && (
        <Disclosure title={`${count(leftOut.length, 'server')} cannot be installed`}>
          {leftOut.map((reason) => (
            <p key={reason} class="small">
              {revealInvisible(reason)}
            </p>
          ))}
        </Disclosure>
      )}
    </section>
  );
}
