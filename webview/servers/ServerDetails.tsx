import type { JSX } from 'preact';
import type { ServerRow, SidebarCommand } from '../../src/contracts/messages/servers';
import { mayRestart } from '../../src/contracts/status';
import { count, revealInvisible } from '../../src/contracts/text';
import { PERMISSION_WORDS } from '../../src/contracts/tools';
import { SandboxOffer } from '../catalog/SandboxOffer';
import { ServerUpdate } from '../catalog/ServerUpdate';
import { navigate, runCommand } from '../shell';
import { ServerTools } from '../tools/ServerTools';
import { Fact, Facts, IconButton, LinkButton } from '../ui';
import { SourceFacts } from './Provenance';
import { SandboxFacts } from './Sandbox';

interface Props {
  readonly server: ServerRow;
}

export function ServerDetails({ server, machine }: Props & { readonly machine?: string }): JSX.Element {
  const { key, kind, target, protocolVersion, signedIn, approval, state } = server;
  return (
    <>
      <Toolbar server={server} />
      <ServerUpdate serverKey={key} />
      <SandboxOffer serverKey={key} />
      <Facts>
        {target && !approval && (
          <Fact name={kind === 'remote' ? 'Contacts' : 'Runs'}>
            <code>{revealInvisible(target)}</code>
          </Fact>
        )}
        {machine && <Fact name="Machine">{machine}</Fact>}
        {protocolVersion && <Fact name="Protocol">{protocolVersion}</Fact>}
        <SourceFacts server={server} />
        {state !== 'invalid' && <Options server={server} />}
        <SandboxFacts server={server} />
        {server.secrets.length > 0 && <Secrets server={server} />}
        {signedIn && (
          <Fact name="Account">
            Signed in · <LinkButton onClick={() => runCommand('patchbay.signOut', key)}>Sign Out</LinkButton>
          </Fact>
        )}
        {!signedIn && server.canSignIn && server.isOffered && server.problem?.kind !== 'key-refused' && (
          <Fact name="Account">
            <LinkButton onClick={() => runCommand('patchbay.signIn', key)}>Sign In</LinkButton>
          </Fact>
        )}
      </Facts>
      <h3 class="server-tools-heading">Tools</h3>
      <ServerTools serverKey={key} />
    </>
  );
}

function Toolbar({ server }: Props): JSX.Element {
  const { key } = server;
  return (
    <div class="actions server-toolbar">
      <IconButton icon="edit" label="Edit" onClick={() => navigate({ view: 'editor', serverKey: key })} />
      <IconButton icon="beaker" label="Test" onClick={() => navigate({ view: 'editor', serverKey: key, test: true })} />
      <IconButton
        icon="debug-restart"
        label="Reconnect"
        disabled={!mayRestart(server)}
        onClick={() => runCommand('patchbay.restart', key)}
      />
      <IconButton
        icon="multiple-windows"
        label="Open Workbench"
        onClick={() => runCommand('patchbay.openWorkbench', key)}
      />
      <IconButton icon="output" label="Show Log" onClick={() => runCommand('patchbay.showLog', key)} />
      <IconButton icon="trash" label="Delete" onClick={() => runCommand('patchbay.remove', key)} />
    </div>
  );
}

function Options({ server }: Props): JSX.Element {
  const { key, exposure, exposureIsSet, toolTokens, start, permission } = server;
  const option = (name: string, value: string, command: SidebarCommand, note?: string): JSX.Element => (
    <Fact name={name}>
      <LinkButton label={`${name}: ${value}`} onClick={() => runCommand(command, key)}>
        {value}
      </LinkButton>
      {note && <div class="muted small">{note}</div>}
    </Fact>
  );
  const tokens = `${exposure === 'search' ? 'Saves' : 'Costs'} about ${count(toolTokens, 'token')} a request`;
  return (
    <>
      {option(
        'Exposure',
        `${exposure === 'search' ? 'Behind search' : 'Direct'}${exposureIsSet ? '' : ' (default)'}`,
        'patchbay.setExposure',
        toolTokens > 0 ? tokens : undefined,
      )}
      {option('Starts', start === 'eager' ? 'With the window' : 'On demand', 'patchbay.setStart')}
      {option('Permission', PERMISSION_WORDS[permission], 'patchbay.setPermission')}
    </>
  );
}

function Secrets({ server: { key, secrets } }: Props): JSX.Element {
  return (
    <Fact name="Secrets">
      {secrets.map(({ name, isSet }) => (
        <div key={name}>
          <code>{name}</code> <span class="muted">{isSet ? 'stored' : 'missing'}</span> ·{' '}
          <LinkButton
            label={`${isSet ? 'Change' : 'Set'} ${name}`}
            onClick={() => runCommand('patchbay.setSecret', key, name)}
          >
            {isSet ? 'Change' : 'Set'}
          </LinkButton>
        </div>
      ))}
    </Fact>
  );
}
