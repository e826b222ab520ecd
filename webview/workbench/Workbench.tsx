import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import { revealInvisible } from '../../src/contracts/text';
import { navigate, useLive } from '../shell';
import { Guarded, LastFailure } from '../shell/Failures';
import { ToolChanges } from '../tools/ToolChanges';
import { TraceView } from '../trace/TraceView';
import { TryPane } from '../try/TryView';
import { Button, EmptyState, Pending } from '../ui';
import { Header } from './Header';
import { useSelection } from './selection';
import { ToolPicker } from './ToolPicker';
import './workbench.css';

export function Workbench({ serverKey }: { readonly serverKey: ServerKey }): JSX.Element {
  const { value: server, problem } = useLive('workbench.server', { serverKey });
  const selected = useSelection(serverKey);
  if (server === undefined) return <Pending problem={problem} />;
  if (server === null) {
    return (
      <EmptyState
        icon="server"
        title="This server is gone"
        text="It was removed or renamed, or its folder was closed. The workbench comes back if the server does."
      >
        <Button onClick={() => navigate({ view: 'servers' })}>Show Servers</Button>
      </EmptyState>
    );
  }

  const toolName = selected?.kind === 'tool' ? selected.toolName : undefined;
  return (
    <div class="workbench">
      <Header server={server} />
      <LastFailure />
      <main class="workbench-panes">
        <div class="view workbench-lists">
          <Guarded>
            <ToolPicker serverKey={serverKey} current={toolName} />
          </Guarded>
          <Guarded>
            <ToolChanges serverKey={serverKey} />
          </Guarded>
        </div>
        <section class="view workbench-work" aria-label="Work area">
          <Guarded key={toolName}>
            {toolName === undefined ? (
              <EmptyState icon="tools" title="Choose a tool" text="Its form and its result appear here." />
            ) : (
              <>
                <h2>{revealInvisible(toolName)}</h2>
                <TryPane serverKey={serverKey} toolName={toolName} />
              </>
            )}
          </Guarded>
        </section>
        <section class="workbench-trace" aria-label="Trace">
          <Guarded>
            <TraceView serverKey={serverKey} />
          </Guarded>
        </section>
      </main>
    </div>
  );
}
