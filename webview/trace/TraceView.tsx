import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import { count } from '../../src/contracts/text';
import type { TraceFilter, TraceRow, TraceState } from '../../src/contracts/trace';
import { request, send, showFailure, useDraft, useLive, useStore } from '../shell';
import { IconButton, Pending, SearchBox, Select, type Option } from '../ui';
import { EntryDetails } from './EntryDetails';
import { listed } from './format';
import { recordingOf, rowOf } from './recording';
import { isScrolledToEnd, TraceList } from './TraceList';
import './trace.css';

const GROUPS: readonly Option<TraceFilter['group']>[] = [
  { value: 'all', label: 'All' },
  { value: 'requests', label: 'Requests' },
  { value: 'notifications', label: 'Notifications' },
  { value: 'errors', label: 'Errors' },
  { value: 'connection', label: 'Connection' },
];

export function TraceView({ serverKey }: { readonly serverKey: ServerKey }): JSX.Element {
  const { state, problem } = useStore(recordingOf(serverKey));
  return state ? <Trace serverKey={serverKey} state={state} /> : <Pending problem={problem} />;
}

function Trace({ serverKey, state }: { serverKey: ServerKey; state: TraceState }): JSX.Element {
  const { rows, dropped, isPaused } = state;
  const [filter, setFilter] = useDraft<TraceFilter>(`trace.filter ${serverKey}`, { query: '', group: 'all' });
  const [selectedId, setSelectedId] = useDraft<number | undefined>(`trace.selected ${serverKey}`, undefined);
  const [isAtEnd, setAtEnd] = useState(true);
  const [told, tell] = useState('');
  const listRef = useRef<HTMLDivElement>(null);
  const { value: passed, loading, problem } = useLive('trace.filter', { serverKey, ...filter });
  const isFiltered = filter.query.trim() !== '' || filter.group !== 'all' || filter.instance !== undefined;
  const shown = useMemo(() => {
    if (!isFiltered) return rows;
    const ids = new Set(passed);
    return rows.filter(({ id }) => ids.has(id));
  }, [rows, passed, isFiltered]);
  const instances = useMemo(
    () => [...new Set(rows.map(({ instance }) => instance).concat(filter.instance ?? []))].sort(),
    [rows, filter.instance],
  );
  // A message that is being read stays, also when newer ones push it out of the trace.
  const read = useRef<TraceRow>();
  const selected = rowOf(rows, selectedId) ?? (read.current?.id === selectedId ? read.current : undefined);
  read.current = selected;
  const follows = isAtEnd && !selected;
  const amount = `${isFiltered ? `${shown.length.toLocaleString('en-US')} of ` : ''}${count(rows.length, 'message')}`;
  // Read out once for each filter, and not for each message that comes.
  const found = useMemo(() => (isFiltered && !loading ? amount : ''), [filter, loading]);

  const select = (id: number | undefined): void => {
    setSelectedId(id);
    if (id !== undefined) return;
    listRef.current?.focus();
    setAtEnd(!listRef.current || isScrolledToEnd(listRef.current));
  };
  const follow = (): void => {
    setSelectedId(undefined);
    setAtEnd(true);
  };
  const copy = (): void =>
    void request('trace.copy', { serverKey, ...filter }).then(
      (copied) => tell(`Copied ${count(copied, 'message')}.`),
      showFailure,
    );

  return (
    <div class="trace">
      <div class="trace-bar">
        <div class="row">
          <h2>Trace</h2>
          <span class="grow muted small trace-amount">
            {listed(isPaused && 'Paused', amount, dropped > 0 && `${dropped.toLocaleString('en-US')} older dropped`)}
          </span>
          <IconButton
            icon={isPaused ? 'record' : 'debug-pause'}
            label={isPaused ? 'Resume Trace' : 'Pause Trace'}
            onClick={() => send('trace.setPaused', { serverKey, isPaused: !isPaused })}
          />
          <IconButton
            icon="fold-down"
            label="Follow New Messages"
            pressed={follows}
            onClick={follows ? () => setAtEnd(false) : follow}
          />
          <IconButton icon="copy" label="Copy Listed Messages" onClick={copy} />
          <IconButton
            icon="clear-all"
            label="Clear Trace"
            onClick={() => (follow(), send('trace.clear', { serverKey }))}
          />
        </div>
        <div class="row trace-filters">
          <SearchBox
            label="Filter messages"
            value={filter.query}
            onInput={(query) => setFilter({ ...filter, query })}
          />
          <Select
            label="Kind of message"
            hideLabel
            value={filter.group}
            options={GROUPS}
            onChange={(group) => setFilter({ ...filter, group })}
          />
          {(instances.length > 1 || filter.instance) && (
            <Select
              label="Instance"
              hideLabel
              value={filter.instance ?? ''}
              options={[{ value: '', label: 'All instances' }, ...instances.map((value) => ({ value, label: value }))]}
              onChange={(instance) => setFilter({ ...filter, instance: instance || undefined })}
            />
          )}
        </div>
        {problem && <Pending problem={problem} />}
        <p class="visually-hidden" role="status">
          <span>{found}</span> <span>{told}</span>
        </p>
      </div>
      <div class="trace-body">
        {shown.length === 0 ? (
          <p class="trace-empty muted">{whyEmpty(state)}</p>
        ) : (
          <TraceList
            {...{ listRef, selected, follows }}
            rows={shown}
            filterKey={JSON.stringify([filter, loading])}
            namesInstances={instances.length > 1}
            onSelect={select}
            onScrolled={setAtEnd}
          />
        )}
        {selected && (
          <EntryDetails
            serverKey={serverKey}
            row={selected}
            counterpart={rowOf(rows, selected.counterpart)}
            onSelect={select}
          />
        )}
      </div>
    </div>
  );
}

function whyEmpty({ rows, isPaused }: TraceState): string {
  if (rows.length > 0) return 'No message matches the filter.';
  if (isPaused) return 'Nothing is recorded until you resume the trace.';
  return 'Messages to and from this server appear here while its workbench is open. Restart it to see the handshake.';
}
