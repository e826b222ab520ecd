import type { JSX } from 'preact';
import type { ServerKey } from '../../../src/contracts/identity';
import type { SavedCall, SavedCallList as List, SkippedRestart } from '../../../src/contracts/savedCalls';
import { revealInvisible } from '../../../src/contracts/text';
import { send } from '../../shell';
import { usePaging } from '../../tools/usePaging';
import { useTrial, type Run } from '../../try/useTrial';
import { Banner, Icon, IconButton, ShowMore } from '../../ui';
import { chooseRowByKey } from '../rowKeys';
import { select } from '../selection';
import { runSaved, targetOf, useRunsAfterRestart } from './trials';

const SKIPPED: Readonly<Record<SkippedRestart, string>> = {
  crashed: 'The server crashed, so nothing was run when it came back. Restart it to run these again.',
  looping:
    'The server keeps restarting right after these calls, so they were left out this time. Does one write a watched file?',
};

interface Props {
  readonly serverKey: ServerKey;
  readonly list?: List;
  readonly current?: SavedCall;
}

/** Takes no room until there is a call. */
export function SavedCallList({ serverKey, list, current }: Props): JSX.Element | null {
  const skipped = useRunsAfterRestart(serverKey);
  const [limit, showMore] = usePaging('workbench.saved', '');
  if (!list || (list.calls.length === 0 && !list.problem)) return null;
  const shown = list.calls.slice(0, limit);
  const stop = current && shown.includes(current) ? current : shown[0];
  return (
    <section class="stack" aria-label="Saved calls">
      <div class="row">
        <h2 class="grow">Saved calls</h2>
        <IconButton
          icon="go-to-file"
          label="Open calls.json"
          onClick={() => send('savedCalls.openFile', { serverKey })}
        />
      </div>
      {list.problem && <Banner severity="error">{revealInvisible(list.problem)}</Banner>}
      {skipped && shown.some(({ afterRestart }) => afterRestart === 'on') && (
        <Banner severity="warning">{SKIPPED[skipped]}</Banner>
      )}
      {shown.length > 0 && (
        <ul class="list bleed" aria-label="Saved calls" onKeyDown={chooseRowByKey}>
          {shown.map((call) => (
            <Row
              key={call.name}
              serverKey={serverKey}
              call={call}
              isCurrent={call === current}
              isStop={call === stop}
            />
          ))}
        </ul>
      )}
      <ShowMore remaining={list.calls.length - shown.length} onClick={showMore} />
    </section>
  );
}

interface RowProps {
  readonly serverKey: ServerKey;
  readonly call: SavedCall;
  readonly isCurrent: boolean;
  /** Tab stops at one row, and the arrow keys reach the rest. */
  readonly isStop: boolean;
}

function Row({ serverKey, call, isCurrent, isStop }: RowProps): JSX.Element {
  const { run } = useTrial(targetOf(serverKey, call));
  const name = revealInvisible(call.name);
  const [icon, tone, words] = markOf(call, run);
  const choose = (): void => select({ kind: 'saved', name: call.name });
  const tabIndex = isStop ? 0 : -1;
  return (
    <li class="saved-call" data-current={isCurrent}>
      <button type="button" class="workbench-row" aria-current={isCurrent} tabIndex={tabIndex} onClick={choose}>
        <span class="row">
          <Icon name={icon} class={tone} />
          <span class="truncate" title={name}>
            {name}
          </span>
        </span>
        <span class="truncate muted small">
          {[words, revealInvisible(call.toolName), call.afterRestart === 'on' && 'after restarts']
            .filter(Boolean)
            .join(' · ')}
        </span>
      </button>
      <button
        type="button"
        class="icon-button"
        title="Run"
        aria-label={`Run ${name}`}
        tabIndex={tabIndex}
        disabled={call.fault !== undefined}
        onClick={() => {
          choose();
          if (run?.state !== 'running') void runSaved(serverKey, call);
        }}
      >
        <Icon name="play" />
      </button>
    </li>
  );
}

function markOf({ fault }: SavedCall, run: Run | undefined): [icon: string, tone: string, words?: string] {
  if (fault) return ['error', 'tone-error', 'Invalid'];
  if (!run) return ['bookmark', 'muted'];
  if (run.state === 'running') return ['sync', 'muted', 'Running'];
  if (run.state === 'failed' && run.problem.kind === 'cancelled') return ['circle-slash', 'muted', 'Cancelled'];
  if (run.state === 'failed' || run.answer.result.isError) return ['error', 'tone-error', 'Failed'];
  if (run.answer.outputCheck?.verdict === 'breaks') return ['warning', 'tone-warning', 'Breaks its schema'];
  return ['pass', 'tone-success', 'Done'];
}
