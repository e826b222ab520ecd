import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { mayRestart } from '../../src/contracts/status';
import { revealInvisible } from '../../src/contracts/text';
import { SandboxBadge } from '../servers/Sandbox';
import { ServerState } from '../servers/ServerItem';
import { ServerNotes } from '../servers/ServerNotes';
import { navigate, runCommand, send, useLive } from '../shell';
import { Button, Icon, IconButton } from '../ui';
import { verdictOf } from './CheckPane';
import { focusWorkArea, select } from './selection';

/** A quicker start shows no steps, which would move the form up and down at every save. */
const SLOW_START_MS = 2_000;

export function Header({ server, isChecking }: { server: ServerRow; isChecking: boolean }): JSX.Element {
  const { key, state } = server;
  const heading = useRef<HTMLHeadingElement>(null);
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    setSlow(false);
    const timer = state === 'starting' ? setTimeout(() => setSlow(true), SLOW_START_MS) : undefined;
    return () => clearTimeout(timer);
  }, [state]);
  const progress = isSlow || state !== 'starting' ? server.progress : undefined;
  return (
    <header class="workbench-header">
      <div class="actions">
        <div class="actions grow workbench-server">
          <h1 ref={heading} class="truncate" tabIndex={-1}>
            {revealInvisible(server.label)}
          </h1>
          <SandboxBadge server={server} />
          <span class="grow muted small workbench-state">
            <ServerState server={server} />
          </span>
          {state === 'disabled' && (
            <Button onClick={() => send('servers.setEnabled', { key, enabled: true })}>Enable</Button>
          )}
        </div>
        <div class="row">
          <CheckButton server={server} isChecking={isChecking} />
          <IconButton
            icon="debug-restart"
            label="Restart"
            disabled={!mayRestart(server)}
            onClick={() => runCommand('patchbay.restart', key)}
          />
          <IconButton icon="output" label="Show Log" onClick={() => runCommand('patchbay.showLog', key)} />
          <IconButton icon="edit" label="Edit" onClick={() => navigate({ view: 'editor', serverKey: key })} />
        </div>
      </div>
      <div class="stack workbench-notes">
        {/* The work area has the changed tools. */}
        <ServerNotes server={{ ...server, progress, changedTools: 0 }} onAct={() => heading.current?.focus()} />
      </div>
    </header>
  );
}

function CheckButton({ server, isChecking }: { server: ServerRow; isChecking: boolean }): JSX.Element {
  const { value: report } = useLive('workbench.check', { serverKey: server.key, limit: 0 });
  const { icon = 'checklist', tone, words } = report ? verdictOf(report) : {};
  const label = words ? `Check: ${words}` : 'Check';
  return (
    <button
      type="button"
      class="icon-button check-button"
      title={label}
      aria-label={label}
      aria-pressed={isChecking}
      onClick={() => {
        select({ kind: 'check' });
        focusWorkArea();
      }}
    >
      <Icon name={icon} class={tone} />
      Check
    </button>
  );
}
