import type { JSX } from 'preact';
import type { CallOutcome, CallRecord } from '../../src/contracts/activity';
import type { Routes } from '../../src/contracts/messages';
import { revealInvisible } from '../../src/contracts/text';
import { AnswerButton, useQuestionOf, WAITING_CALL } from '../questions/CallQuestion';
import { navigate, runCommand, useDraft, useLive } from '../shell';
import { durationInWords } from '../tools/format';
import { usePaging } from '../tools/usePaging';
import {
  Button,
  Disclosure,
  EmptyState,
  Icon,
  IconButton,
  LinkButton,
  Pending,
  SearchBox,
  Select,
  ShowMore,
  type Option,
} from '../ui';
import './activity.css';
import { CallDetails } from './CallDetails';
import { OUTCOMES } from './outcomes';

const OUTCOME_OPTIONS: readonly Option<CallOutcome | ''>[] = [
  { value: '', label: 'All outcomes' },
  ...Object.entries(OUTCOMES).map(([outcome, { words }]) => ({ value: outcome as CallOutcome, label: words })),
];

export function ActivityView({ serverKey }: Routes['activity']): JSX.Element {
  const [query, setQuery] = useDraft('activity.query', '');
  const [outcome, setOutcome] = useDraft<CallOutcome | ''>('activity.outcome', '');
  const [limit, showMore] = usePaging('activity.pages', JSON.stringify([serverKey, outcome, query]));
  const { value, problem, loading } = useLive('activity.list', {
    serverKey,
    query,
    outcome: outcome || undefined,
    limit,
  });
  if (!value) return <Pending problem={problem} />;

  const isFiltered = Boolean(query || outcome || serverKey);
  return (
    <div class="view">
      <div class="actions activity-filter">
        <SearchBox label="Filter calls" value={query} onInput={setQuery} />
        <div class="row">
          <Select label="Outcome" hideLabel options={OUTCOME_OPTIONS} value={outcome} onChange={setOutcome} />
          <IconButton icon="clear-all" label="Clear Activity" onClick={() => runCommand('patchbay.clearActivity')} />
        </div>
      </div>
      {serverKey && (
        <p class="muted small">
          Only one server's calls. <LinkButton onClick={() => navigate({ view: 'activity' })}>Show All</LinkButton>
        </p>
      )}
      {value.total === 0 && !loading && <NoCalls isFiltered={isFiltered} />}
      <div class="bleed">
        <ul class="list" aria-label="Calls">
          {value.items.map((call) => (
            <li key={call.id}>
              <Call call={call} />
            </li>
          ))}
        </ul>
        <ShowMore remaining={value.total - value.items.length} onClick={showMore} />
      </div>
    </div>
  );
}

function NoCalls({ isFiltered }: { isFiltered: boolean }): JSX.Element {
  if (isFiltered) return <EmptyState icon="search" title="No call matches" text="Filter by tool, server or caller." />;
  return (
    <EmptyState
      icon="history"
      title="No calls yet"
      text="Every tool call shows here, whether from chat, a terminal agent or you."
    >
      <Button onClick={() => navigate({ view: 'tools' })}>Try a Tool</Button>
    </EmptyState>
  );
}

function Call({ call }: { call: CallRecord }): JSX.Element {
  const { id, caller, server, toolName, startedAt, durationMs, outcome } = call;
  const question = useQuestionOf(call.serverKey, outcome === 'running' ? id : undefined);
  const { words, icon, tone } = question ? WAITING_CALL : OUTCOMES[outcome];
  const [openId, setOpenId] = useDraft<string | undefined>('activity.open', undefined);
  const ending = durationMs === undefined ? words : `${words} in ${durationInWords(durationMs)}`;
  return (
    <Disclosure
      open={openId === id}
      onToggle={(isOpen) => setOpenId(isOpen ? id : undefined)}
      title={
        <>
          <Icon name={icon} class={tone} />
          <span class="grow truncate">{revealInvisible(toolName)}</span>
          <span class="muted small call-time">{timeInWords(new Date(startedAt))}</span>
        </>
      }
      note={
        question && (
          <div class="actions">
            <AnswerButton question={question} />
          </div>
        )
      }
      detail={revealInvisible(`${ending} · ${server} · ${caller}`)}
    >
      <CallDetails call={call} />
    </Disclosure>
  );
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric' });

function timeInWords(date: Date): string {
  return (date.toDateString() === new Date().toDateString() ? TIME : DAY).format(date);
}
