import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { fixLabel, type Problem } from '../../src/contracts/problem';
import { count, revealInvisible } from '../../src/contracts/text';
import { navigate, runCommand, send } from '../shell';
import { Banner, Button, CodeBlock, IconButton, LinkButton } from '../ui';
import { Approval, approve } from './Approval';
import { withoutDenials } from './Denials';
import { SourceLine } from './Provenance';
import { SandboxNotes } from './Sandbox';

interface Props {
  readonly server: ServerRow;
  /** Called before an action that removes its own button, so that the keyboard keeps its place. */
  readonly onAct: () => void;
}

/** What a server has to say without being opened: why it waits or failed, and the way out. */
export function ServerNotes({ server, onAct }: Props): JSX.Element {
  const { key, state, approval, problem, progress, warnings, changedTools } = server;
  return (
    <>
      <SourceLine {...server} />
      {approval && (
        <Approval
          request={approval}
          onApprove={() => {
            onAct();
            approve([approval]);
          }}
        >
          <Button secondary context={server.label} onClick={() => navigate({ view: 'editor', serverKey: key })}>
            Edit
          </Button>
        </Approval>
      )}
      <SandboxNotes server={server} onAct={onAct} />
      {problem && !approval && state !== 'disabled' && <Reason server={server} problem={problem} onAct={onAct} />}
      {progress && <p class="muted small">{progress.step}</p>}
      <Stderr lines={progress?.stderr} />
      {warnings.map(({ kind, message }) => (
        <Banner
          key={kind + message}
          severity="warning"
          actions={
            kind === 'refresh' && (
              <LinkButton onClick={() => runCommand('patchbay.refreshTools', key)}>Refresh Tools</LinkButton>
            )
          }
        >
          {revealInvisible(message)}
        </Banner>
      ))}
      {changedTools > 0 && (
        <Banner
          severity="warning"
          actions={<LinkButton onClick={() => navigate({ view: 'tools', serverKey: key })}>Review Changes</LinkButton>}
        >
          {count(changedTools, 'tool')} new or changed.
        </Banner>
      )}
    </>
  );
}

function Reason({ server, problem, onAct }: Props & { readonly problem: Problem }): JSX.Element {
  const { key, label, state, source, overrides, sandbox } = server;
  const isLayered = source.layer !== 'shared' || overrides.length > 0;
  const hasFailed = state === 'failed' || state === 'retrying' || state === 'invalid';
  // A denial has its own button, beside its target.
  const fixes = problem.fixes?.filter(({ action }) => action !== 'allow');
  return (
    <>
      <div class="row server-reason">
        <p class="grow prose small">{revealInvisible(withoutDenials(problem.message, sandbox?.denials ?? []))}</p>
        {hasFailed && (
          <IconButton icon="copy" label="Copy Error" onClick={() => runCommand('patchbay.copyError', key)} />
        )}
      </div>
      <div class="actions">
        {fixes?.map((fix) => (
          <Button
            key={JSON.stringify(fix)}
            secondary={fix !== problem.fixes?.[0] || fix.action === 'run-without-sandbox'}
            context={`for ${label}`}
            onClick={() => {
              onAct();
              send('servers.fix', { key, fix });
            }}
          >
            {revealInvisible(fix.action === 'edit-config' && isLayered ? 'Open the File' : fixLabel(fix))}
          </Button>
        ))}
      </div>
      <Stderr lines={problem.stderr} />
    </>
  );
}

export function Stderr({ lines = [] }: { readonly lines?: readonly string[] }): JSX.Element | null {
  return lines.length > 0 ? <CodeBlock label="The server's last output" text={lines.join('\n')} /> : null;
}

export function openEntry(key: ServerKey): void {
  send('servers.fix', { key, fix: { action: 'edit-config' } });
}
