import type { JSX } from 'preact';
import type { Routes } from '../../src/contracts/messages';
import type { ToolDetail } from '../../src/contracts/messages/tools';
import { revealInvisible } from '../../src/contracts/text';
import { goBack, runCommand, send, useLive } from '../shell';
import { Description } from '../tools/Description';
import { Banner, Button, PageHeader, Pending } from '../ui';
import { ArgumentsEditor } from './ArgumentsEditor';
import { RunOutcome } from './RunOutcome';
import './try.css';
import { useTrial } from './useTrial';

export function TryView({ serverKey, toolName }: Routes['try']): JSX.Element {
  const { value: tool, problem } = useLive('tools.detail', { serverKey, toolName });
  const trial = useTrial({ serverKey, toolName });
  return (
    <div class="view">
      <PageHeader title={revealInvisible(toolName)} onBack={goBack}>
        {tool && <span class="muted small truncate try-server">{revealInvisible(tool.server)}</span>}
      </PageHeader>
      {tool === undefined && <Pending problem={problem} />}
      {tool === null && <Banner severity="warning">The server does not list this tool now.</Banner>}
      {tool && (
        <>
          <Description text={tool.description} />
          <Obstacle serverKey={serverKey} toolName={toolName} tool={tool} />
          <ArgumentsEditor parameters={tool.parameters} trial={trial} disabled={tool.state !== 'on'} />
        </>
      )}
      {trial.run && <RunOutcome serverKey={serverKey} run={trial.run} />}
    </div>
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
