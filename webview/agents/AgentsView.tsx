import type { JSX } from 'preact';
import type { AgentConnection, ClientStatus } from '../../src/contracts/agents';
import type { Routes } from '../../src/contracts/messages';
import { revealInvisible } from '../../src/contracts/text';
import { runCommand, send, useLive } from '../shell';
import { Banner, Button, LinkButton, Pending } from '../ui';
import './agents.css';
import { ClientItem } from './ClientItem';

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

export function AgentsView({ connect }: Routes['agents']): JSX.Element {
  const { value, problem } = useLive('agents.clients', {});
  const { value: connections = [] } = useLive('agents.connections', {});
  if (!value) return <Pending problem={problem} />;

  const found = value.clients.filter(({ state }) => state !== 'missing');
  const missing = value.clients.filter(({ state }) => state === 'missing');
  return (
    <div class="view">
      {!value.isTurnedOn && found.some(isSetUp) && (
        <Banner severity="warning" actions={<Button onClick={() => send('agents.turnOn', {})}>Turn On</Button>}>
          Terminal agents are turned off, so they get no tools.
        </Banner>
      )}
      <p class="muted">Give other agents your approved servers, in every folder. No key goes into their config.</p>
      <ul class="list stack" aria-label="Clients">
        {found.map((client) => (
          <ClientItem key={client.id} client={client} isTurnedOn={value.isTurnedOn} isChosen={client.id === connect} />
        ))}
      </ul>
      {missing.length > 0 && <p class="muted small">Not found: {missing.map(({ name }) => name).join(', ')}.</p>}
      <div class="stack agents-part">
        <h3 class="muted">Running now</h3>
        {connections.length === 0 && <p class="muted small">No agent is using Patchbay.</p>}
        <ul class="list stack" aria-label="Running agents">
          {connections.map((connection) => (
            <Connection key={connection.id} {...connection} />
          ))}
        </ul>
      </div>
      <div class="agents-part small">
        <p class="muted">
          The editor's terminals have the <code>patchbay</code> command.
        </p>
        <LinkButton onClick={() => runCommand('patchbay.installCommand')}>Install It for Other Terminals</LinkButton>
      </div>
    </div>
  );
}

function isSetUp({ state }: ClientStatus): boolean {
  return state === 'connected' || state === 'different' || state === 'bridge';
}

function Connection({ client, folder, startedAt, running }: AgentConnection): JSX.Element {
  const folderName = folder.split(/[\\/]/).findLast(Boolean) ?? folder;
  return (
    <li>
      <div class="row">
        <strong class="agent-name grow truncate">{revealInvisible(client)}</strong>
        <span class="muted small agent-time">since {TIME.format(startedAt)}</span>
      </div>
      <p class="muted small" title={revealInvisible(folder)}>
        {revealInvisible(`In ${folderName} · ${running.length > 0 ? `runs ${running.join(', ')}` : 'runs no server'}`)}
      </p>
    </li>
  );
}
