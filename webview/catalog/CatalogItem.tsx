import { Fragment, type JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { CatalogRow, Installed } from '../../src/contracts/catalog';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { stateWords } from '../../src/contracts/status';
import { count, revealInvisible } from '../../src/contracts/text';
import { ConnectOffers } from '../agents/ConnectOffers';
import { ServerNotes } from '../servers/ServerNotes';
import { navigate, send, useDraft } from '../shell';
import { Badge, Disclosure, LinkButton } from '../ui';
import { EntryFacts } from './EntryFacts';
import { InstallButton } from './InstallButton';
import { JobPanel, stageWords } from './JobPanel';

interface Props {
  readonly row: CatalogRow;
  readonly servers: readonly ServerRow[];
  readonly scopeId?: string;
}

export function CatalogItem({ row, servers, scopeId }: Props): JSX.Element {
  const { ref, entry, source, job, others = [] } = row;
  const instances = [...(row.installed ? [row.installed] : []), ...others].flatMap((installed) => {
    const server = servers.find(({ key }) => key === installed.key);
    return server ? [{ installed, server, name: others.length > 0 ? revealInvisible(server.label) : undefined }] : [];
  });
  const [first, ...further] = instances;
  const server = first?.installed === row.installed ? first?.server : undefined;
  const takesAnswers = Boolean(entry.setup?.length) || entry.signIn;
  const name = revealInvisible(entry.name);
  const [isOpen, setOpen] = useDraft(`catalog.open:${ref}`, false);
  const item = useRef<HTMLLIElement>(null);
  const focusRow = (): void => item.current?.querySelector('button')?.focus();
  const stage = job?.step.stage;
  const isAsking = stage === 'review' || stage === 'setup' || (stage === 'approval' && server?.approval !== undefined);
  useEffect(() => {
    if (isAsking) item.current?.scrollIntoView({ block: 'nearest' });
  }, [stage, isAsking]);
  const addAnother = (): void => {
    focusRow();
    send('catalog.install', { ref, scopeId, another: true });
  };

  return (
    <li ref={item} class="catalog-item" aria-label={name}>
      <Disclosure
        open={isOpen}
        onToggle={setOpen}
        title={
          <>
            <span class="catalog-name">{name}</span>
            <span class="catalog-maker muted small truncate">{revealInvisible(entry.maker)}</span>
            {source.kind === 'signed' && <Badge tone="info">{revealInvisible(source.name)}</Badge>}
            {source.kind === 'registry' && <Badge tone="warning">Unreviewed</Badge>}
            {row.sandbox && <Badge>{row.sandbox.isOn ? 'Sandboxed' : 'No sandbox'}</Badge>}
            {entry.deprecated && <Badge tone="error">Deprecated</Badge>}
          </>
        }
        detail={revealInvisible(entry.description)}
        actions={<InstallButton row={row} scopeId={scopeId} />}
        note={
          <>
            <p class="catalog-status small" role="status">
              {job ? stageWords(job, server) : first && <InstalledState {...first} />}
            </p>
            {job && <JobPanel job={job} row={row} server={server} onAct={focusRow} />}
            {!job && first && <NextSteps {...first} row={row} onAct={focusRow} />}
            {!job &&
              further.map((instance) => (
                <Fragment key={instance.installed.key}>
                  <p class="small" role="status">
                    <InstalledState {...instance} />
                  </p>
                  <NextSteps {...instance} row={row} onAct={focusRow} />
                </Fragment>
              ))}
            {!job && first && takesAnswers && (
              <div class="actions small">
                <LinkButton label={`Add Another ${name}`} onClick={addAnother}>
                  Add Another
                </LinkButton>
              </div>
            )}
          </>
        }
      >
        <EntryFacts row={row} />
      </Disclosure>
    </li>
  );
}

interface Instance {
  readonly installed: Installed;
  readonly server: ServerRow;
  /** Set where the listing has several servers. */
  readonly name?: string;
}

function InstalledState({ server: { state, problem, isOffered, toolCount }, name }: Instance): JSX.Element {
  return (
    <>
      <span class="status-dot" data-state={state} />
      {name ?? 'Installed'} · {stateWords({ state, problem })}
      {isOffered && ` · ${count(toolCount, 'tool')}`}
    </>
  );
}

function NextSteps({
  row: { ref, entry },
  installed: { key, update, canSetUp, isUnfinished, canSandbox },
  server,
  name = revealInvisible(entry.name),
  onAct,
}: Instance & { readonly row: CatalogRow; readonly onAct: () => void }): JSX.Element {
  const { state, isOffered } = server;
  const hasFailed = state === 'failed' || state === 'retrying' || state === 'blocked';
  const start = (message: 'catalog.setUp' | 'catalog.update' | 'catalog.sandbox'): void => {
    onAct();
    send(message, { ref, key });
  };
  const enable = (): void => {
    onAct();
    send('servers.setEnabled', { key, enabled: true });
  };
  const setUp = isUnfinished ? 'Finish Setup' : 'Configure';
  return (
    <>
      {hasFailed && <ServerNotes server={server} onAct={onAct} />}
      <div class="actions catalog-next small">
        {state.startsWith('needs-') && (
          <LinkButton onClick={() => navigate({ view: 'servers', serverKey: key })}>Continue in Servers</LinkButton>
        )}
        {state === 'disabled' && !isUnfinished && (
          <LinkButton label={`Enable ${name}`} onClick={enable}>
            Enable
          </LinkButton>
        )}
        {isOffered && <ConnectOffers />}
        {canSetUp && (
          <LinkButton label={`${setUp} ${name}`} onClick={() => start('catalog.setUp')}>
            {setUp}
          </LinkButton>
        )}
        {canSandbox && (
          <LinkButton label={`Add a Sandbox to ${name}`} onClick={() => start('catalog.sandbox')}>
            Add a Sandbox
          </LinkButton>
        )}
        {update && <LinkButton onClick={() => start('catalog.update')}>Update to {update}</LinkButton>}
      </div>
    </>
  );
}
