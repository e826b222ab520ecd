import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import type { ServerRow } from '../../src/contracts/messages/servers';
import { revealInvisible } from '../../src/contracts/text';
import { navigate, runCommand, useLive } from '../shell';
import { Guarded, LastFailure } from '../shell/Failures';
import { ToolChanges } from '../tools/ToolChanges';
import { TraceView } from '../trace/TraceView';
import { TryPane } from '../try/TryView';
import { Button, EmptyState, LinkButton, Pending } from '../ui';
import { CheckPane } from './CheckPane';
import { Header } from './Header';
import { SaveAs } from './saved/SaveAs';
import { SavedCallList } from './saved/SavedCallList';
import { SavedCallPane } from './saved/SavedCallPane';
import { useSelection, useServerKey, type Selection } from './selection';
import { ToolPicker } from './ToolPicker';
import './workbench.css';

export function Workbench({ serverKey: opened }: { readonly serverKey: ServerKey }): JSX.Element {
  const serverKey = useServerKey(opened);
  const selected = useSelection(serverKey);
  const { value: server, problem, loading } = useLive('workbench.server', { serverKey });
  if (server === undefined || loading) return <Pending problem={problem} />;
  return server ? <Panes server={server} selected={selected} /> : <Gone />;
}

function Gone(): JSX.Element {
  return (
    <main>
      <h1 class="visually-hidden">Workbench</h1>
      <EmptyState
        icon="server"
        title="This server is gone"
        text="No file has a server of its name now. The workbench comes back as it was if the server does."
      >
        <Button onClick={() => runCommand('patchbay.openWorkbench')}>Open Another Server</Button>
        <LinkButton onClick={() => navigate({ view: 'servers' })}>Show Servers</LinkButton>
      </EmptyState>
    </main>
  );
}

function Panes({ server, selected }: { readonly server: ServerRow; readonly selected?: Selection }): JSX.Element {
  const serverKey = server.key;
  const saved = useLive('savedCalls.list', { serverKey });
  const calls = saved.value?.calls ?? [];
  const named = (name?: string): (typeof calls)[number] | undefined => calls.find((call) => call.name === name);
  const call = selected?.kind === 'saved' ? (named(selected.name) ?? named(selected.alias)) : undefined;

  const work = (): JSX.Element => {
    switch (selected?.kind) {
      case undefined:
        return <EmptyState icon="tools" title="Choose a tool" text="Its form and its result appear here." />;
      case 'tool':
        return (
          <>
            <h2 class="workbench-title">{revealInvisible(selected.name)}</h2>
            <div class="workbench-trial">
              <TryPane
                serverKey={serverKey}
                toolName={selected.name}
                actions={(trial) => <SaveAs serverKey={serverKey} toolName={selected.name} trial={trial} />}
              />
            </div>
          </>
        );
      case 'saved':
        if (call) return <SavedCallPane key={call.name} serverKey={serverKey} call={call} calls={calls} />;
        if (!saved.value) return <Pending problem={saved.problem} />;
        return <EmptyState icon="bookmark" title="This call is gone" text="Its file does not have it now." />;
      case 'check':
        return <CheckPane server={server} />;
    }
  };

  return (
    <div class="workbench">
      <Header server={server} isChecking={selected?.kind === 'check'} />
      <LastFailure />
      <main class="workbench-panes">
        <div class="view workbench-lists">
          <Guarded>
            <SavedCallList serverKey={serverKey} list={saved.value} current={call} />
            <ToolPicker serverKey={serverKey} current={selected?.kind === 'tool' ? selected.name : undefined} />
          </Guarded>
        </div>
        <section class="view workbench-work" aria-label="Work area" tabIndex={-1}>
          <Guarded key={JSON.stringify(selected?.kind === 'saved' ? [call?.name] : selected)}>{work()}</Guarded>
          {/* Under the form, which a save then does not move. */}
          <Guarded>
            <ToolChanges serverKey={serverKey} />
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
