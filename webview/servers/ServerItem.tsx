import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { stateWords } from '../../src/contracts/status';
import { count, revealInvisible } from '../../src/contracts/text';
import { memoized, send, useDraft } from '../shell';
import { Badge, Disclosure, ProgressRing, Switch } from '../ui';
import { SandboxBadge } from './Sandbox';
import { ServerDetails } from './ServerDetails';
import { ServerNotes } from './ServerNotes';

export const ServerItem = memoized(function ServerItem({
  server,
  machine,
  hasUpdate,
  isRevealed,
}: {
  readonly server: ServerRow;
  readonly machine?: string;
  readonly hasUpdate: boolean;
  readonly isRevealed: boolean;
}): JSX.Element {
  const { key, state, enabled } = server;
  const label = revealInvisible(server.label);
  const [isOpen, setOpen] = useDraft(`servers.open:${key}`, false);
  const item = useRef<HTMLLIElement>(null);
  const focusRow = (): void => item.current?.querySelector('button')?.focus();
  useEffect(() => {
    if (!isRevealed) return;
    setOpen(true);
    item.current?.scrollIntoView();
    focusRow();
  }, [isRevealed]);

  return (
    <li ref={item} class="server" aria-label={label}>
      <Disclosure
        open={isOpen}
        onToggle={setOpen}
        title={
          <>
            <span class="server-name truncate" title={label}>
              {label}
            </span>
            <SandboxBadge server={server} />
            {hasUpdate && <Badge>Update</Badge>}
          </>
        }
        detail={<ServerState server={server} />}
        actions={
          state !== 'invalid' && (
            <Switch
              label={`Enable ${label}`}
              checked={enabled}
              onChange={(on) => send('servers.setEnabled', { key, enabled: on })}
            />
          )
        }
        note={<ServerNotes server={server} onAct={focusRow} />}
      >
        <ServerDetails server={server} machine={machine} />
      </Disclosure>
    </li>
  );
});

export function ServerState({ server }: { readonly server: ServerRow }): JSX.Element {
  return (
    <span aria-live="polite">
      {server.state === 'starting' ? <ProgressRing /> : <span class="status-dot" data-state={server.state} />}
      {statusLine(server)}
    </span>
  );
}

function statusLine({ state, problem, isOffered, toolCount, exposure, isDebugged }: ServerRow): string {
  const words = `${stateWords({ state, problem })}${isDebugged ? ' · Debugging' : ''}`;
  if (!isOffered) return words;
  return `${words} · ${count(toolCount, 'tool')}${exposure === 'search' ? ' behind search' : ''}`;
}
