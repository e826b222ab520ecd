import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import { problemOf, type Problem } from '../../src/contracts/problem';
import { revealInvisible } from '../../src/contracts/text';
import type { TraceRow } from '../../src/contracts/trace';
import { copyText, request, useDraft, useRequest } from '../shell';
import { Banner, Button, CodeBlock, IconButton, LinkButton, Pending } from '../ui';
import { durationOf, kindOf, listed, sizeOf, statusOf, timeOf } from './format';

interface Replay {
  readonly cancel?: () => void;
  readonly outcome?: string;
  readonly problem?: Problem;
}

interface DetailsProps {
  readonly serverKey: ServerKey;
  readonly row: TraceRow;
  readonly counterpart?: TraceRow;
  readonly onSelect: (id: number | undefined) => void;
}

export function EntryDetails({ serverKey, row, counterpart, onSelect }: DetailsProps): JSX.Element {
  const { id, title, rpcId, instance, isProbe } = row;
  const { value, problem, loading } = useRequest('trace.detail', { serverKey, id });
  // The last row's text stays until this one's has come, so that the pane does not flicker.
  const detail = loading ? undefined : value;
  return (
    <div
      class="trace-details stack"
      role="group"
      aria-label="Selected message"
      aria-busy={loading}
      onKeyDown={({ key }) => key === 'Escape' && onSelect(undefined)}
    >
      <div class="trace-heading">
        <div class="actions grow">
          <strong class="truncate" title={revealInvisible(title)}>
            {revealInvisible(title)}
          </strong>
          {counterpart && (
            <LinkButton onClick={() => onSelect(counterpart.id)}>
              {counterpart.id < id ? 'Show Request' : 'Show Answer'}
            </LinkButton>
          )}
          {detail?.canReplay && <ReplayButton serverKey={serverKey} id={id} />}
        </div>
        <IconButton icon="close" label="Close Message" onClick={() => onSelect(undefined)} />
      </div>
      <p class="muted small">
        {listed(kindOf(row), rpcId && `id ${revealInvisible(rpcId)}`, timeOf(row), sizeOf(row), statusOf(row))}
        {` · ${listed(row.durationMs !== undefined && `after ${durationOf(row)}`, instance, isProbe && 'probe')}`}
      </p>
      {value?.isCut && (
        <p class="small">
          Cut: the trace keeps only the beginning of a message this large or deep.
          {row.kind === 'request' && row.direction === 'sent' && !value.canReplay && ' It cannot be replayed.'}
        </p>
      )}
      {value === null ? (
        <p class="muted">Newer messages have pushed this one out of the trace.</p>
      ) : value ? (
        <CodeBlock label="Message" text={value.text} onCopy={() => detail && copyText(detail.text)} />
      ) : (
        <Pending problem={problem} />
      )}
    </div>
  );
}

/** A replay goes on when another row is selected. */
function ReplayButton(entry: { serverKey: ServerKey; id: number }): JSX.Element {
  const [{ cancel, outcome, problem }, setReplay] = useDraft<Replay>(`trace.replay ${entry.serverKey} ${entry.id}`, {});
  const start = (): void => {
    const controller = new AbortController();
    setReplay({ cancel: () => controller.abort(), outcome: 'Waiting for the answer…' });
    request('trace.replay', { serverKey: entry.serverKey, id: entry.id }, { signal: controller.signal }).then(
      ({ isError }) => setReplay({ outcome: isError ? 'Answered with an error.' : 'Answered.' }),
      (error: unknown) =>
        setReplay(controller.signal.aborted ? { outcome: 'Cancelled.' } : { problem: problemOf(error) }),
    );
  };
  return (
    <>
      <Button secondary onClick={cancel ?? start}>
        {cancel ? 'Cancel Replay' : 'Replay'}
      </Button>
      <span class="small" role="status">
        {outcome}
      </span>
      {problem && <Banner severity="error">{revealInvisible(problem.message)}</Banner>}
    </>
  );
}
