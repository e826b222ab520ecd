import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { mayRestart } from '../../src/contracts/status';
import { revealInvisible } from '../../src/contracts/text';
import { SandboxBadge } from '../servers/Sandbox';
import { ServerState } from '../servers/ServerItem';
import { ServerNotes } from '../servers/ServerNotes';
import { navigate, runCommand, send } from '../shell';
import { Button, IconButton } from '../ui';

export function Header({ server }: { readonly server: ServerRow }): JSX.Element {
  const { key, state } = server;
  const heading = useRef<HTMLHeadingElement>(null);
  return (
    <header class="workbench-header">
      <div class="actions">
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
        <IconButton
          icon="debug-restart"
          label="Restart"
          disabled={!mayRestart(server)}
          onClick={() => runCommand('patchbay.restart', key)}
        />
        <IconButton icon="output" label="Show Log" onClick={() => runCommand('patchbay.showLog', key)} />
        <IconButton icon="edit" label="Edit" onClick={() => navigate({ view: 'editor', serverKey: key })} />
      </div>
      <div class="stack workbench-notes">
        <ServerNotes server={server} onAct={() => heading.current?.focus()} />
      </div>
    </header>
  );
}
