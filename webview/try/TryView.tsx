import type { ComponentChildren, JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';
import type { ToolDetail } from '../../src/contracts/messages/tools';
import type { Problem } from '../../src/contracts/problem';
import { revealInvisible } from '../../src/contracts/text';
import { goBack, runCommand, send, useLive } from '../shell';
import { Description } from '../tools/Description';
import { Banner, Button, PageHeader, Pending } from '../ui';
import { ArgumentsEditor } from './ArgumentsEditor';
import { RunOutcome } from './RunOutcome';
import './try.css';
import { useTrial, type Target, type Trial } from './useTrial';

type PaneProps = Target & {
  /** Beside Run. */
  readonly actions?: (trial: Trial) => ComponentChildren;
};

export function TryView({ serverKey, toolName }: Routes['try']): JSX.Element {
  const detail = useLive('tools.detail', { serverKey, toolName });
  return (
    <div class="view">
      <PageHeader title={revealInvisible(toolName)} onBack={goBack}>
        {detail.value && <span class="muted small truncate try-server">{revealInvisible(detail.value.server)}</span>}
      </PageHeader>
      <Panes serverKey={serverKey} toolName={toolName} detail={detail} />
    </div>
  );
}

/** Two siblings, `.try-form` and `.try-outcome`, for the parent to lay out. The second is empty before the first run. */
export function TryPane(props: PaneProps): JSX.Element {
  const { serverKey, toolName } = props;
  const detail = useLive('tools.detail', { serverKey, toolName });
  // While another tool loads, the value is still that of the last one.
  return <Panes key={`${serverKey} ${props.slot} ${toolName}`} {...props} detail={detail.loading ? {} : detail} />;
}

function Panes({
  serverKey,
  toolName,
  slot,
  actions,
  detail: { value: tool, problem },
}: PaneProps & { readonly detail: { value?: ToolDetail | null; problem?: Problem } }): JSX.Element {
  const trial = useTrial({ serverKey, toolName, slot }, tool);
  return (
    <>
      <div class="stack try-form">
        {tool === undefined && <Pending problem={problem} />}
        {tool === null && <Banner severity="warning">The server does not list this tool now.</Banner>}
        {tool && (
          <>
            <Description text={tool.description} />
            <Obstacle serverKey={serverKey} toolName={toolName} tool={tool} />
            <ArgumentsEditor
              shapes={tool.form}
              trial={trial}
              disabled={tool.state !== 'on'}
              actions={actions?.(trial)}
            />
          </>
        )}
      </div>
      <div class="stack try-outcome">
        {trial.run && <RunOutcome serverKey={serverKey} toolName={toolName} run={trial.run} />}
      </div>
    </>
  );
}

function Obstacle({ serverKey, toolName, tool }: Routes['try'] & { tool: ToolDetail }): JSX.Element | null {
  switch (tool.state) {
    case 'on':
      return null;
    case 'off':
      return (
        <Banner
          severity="info"
          actions={
            <Button onClick={() => send('tools.setEnabled', { serverKey, toolName, enabled: true })}>Switch On</Button>
          }
        >
          This tool is switched off.
        </Banner>
      );
    case 'held':
      return (
        <Banner
          severity="warning"
          actions={<Button onClick={() => runCommand('patchbay.reviewToolChanges', serverKey)}>Review Changes</Button>}
        >
          This tool is held until you accept its change.
        </Banner>
      );
    case 'withheld':
      return <Banner severity="error">This tool is withheld. {revealInvisible(tool.notes.join(' '))}</Banner>;
  }
}
