import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ServerKey } from '../../src/contracts/identity';
import type { ToolRun } from '../../src/contracts/messages/tools';
import { revealInvisible } from '../../src/contracts/text';
import { AnswerButton, useQuestionOf, WAITING_CALL } from '../questions/CallQuestion';
import { CallDenials } from '../servers/Denials';
import { runCommand } from '../shell';
import { durationInWords, tokensInWords } from '../tools/format';
import { Banner, Button, Icon, LinkButton, ProgressRing } from '../ui';
import { OutputVerdict } from './OutputVerdict';
import { Blocks, CallProblem, Result } from './Result';
import type { Run } from './useTrial';

export function RunOutcome({
  serverKey,
  toolName,
  run,
}: {
  serverKey: ServerKey;
  toolName?: string;
  run: Run;
}): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  // Under a long form, it would be out of sight.
  useEffect(() => void element.current?.scrollIntoView({ block: 'nearest' }), [run.state]);
  return (
    <div ref={element} class="stack">
      {outcomeOf(serverKey, run, toolName)}
    </div>
  );
}

function outcomeOf(serverKey: ServerKey, run: Run, toolName?: string): JSX.Element {
  switch (run.state) {
    case 'running':
      return <Running serverKey={serverKey} run={run} />;
    case 'answered':
      return <Answer serverKey={serverKey} toolName={toolName} answer={run.answer} />;
    case 'failed':
      if (run.problem.kind !== 'cancelled') return <CallProblem serverKey={serverKey} problem={run.problem} />;
      return <Banner severity="info">Cancelled. The server may have done part of the work.</Banner>;
  }
}

function Running({ serverKey, run }: { serverKey: ServerKey; run: Run & { state: 'running' } }): JSX.Element {
  const { callId, progress, cancel } = run;
  const question = useQuestionOf(serverKey, callId);
  const amount = progress && [progress.progress, progress.total].filter((number) => number !== undefined).join(' of ');
  return (
    <div class="stack">
      <div class="actions">
        <div class="row run-status">
          {question ? <Icon name={WAITING_CALL.icon} class={WAITING_CALL.tone} /> : <ProgressRing />}
          <span role="status">
            {question ? WAITING_CALL.words : revealInvisible(progress?.message ?? 'Running')}{' '}
            {amount && <span class="muted">({amount})</span>}
          </span>
        </div>
        {question && <AnswerButton question={question} />}
        <Button secondary onClick={cancel}>
          Cancel
        </Button>
      </div>
      {progress?.total !== undefined && (
        <progress class="run-progress" aria-label="Progress" value={progress.progress} max={progress.total} />
      )}
    </div>
  );
}

function Answer({
  serverKey,
  toolName,
  answer,
}: {
  serverKey: ServerKey;
  toolName?: string;
  answer: ToolRun;
}): JSX.Element {
  const { callId, durationMs, result, forModel, textTokens, denials, outputCheck } = answer;
  return (
    <>
      <div class="actions">
        <Icon name={result.isError ? 'error' : 'pass'} class={result.isError ? 'tone-error' : 'tone-success'} />
        <span class="run-status" role="status">
          {result.isError ? 'The tool reported an error' : 'Done'}{' '}
          <span class="muted">in {durationInWords(durationMs)}</span>
        </span>
        <LinkButton onClick={() => runCommand('patchbay.openResult', callId)}>Open Whole Result</LinkButton>
      </div>
      {denials && <CallDenials serverKey={serverKey} denials={denials} />}
      {outputCheck && <OutputVerdict check={outputCheck} />}
      <div class="answer">
        <Result result={result} memoryKey={toolName && `${serverKey} ${toolName}`} />
        <section class="stack" aria-label="What a model gets">
          <div class="row model-heading small">
            <h3 class="grow">What a model gets</h3>
            <span class="muted">{tokensInWords(textTokens)}</span>
          </div>
          <Blocks label="Text for the model" blocks={forModel} />
        </section>
      </div>
    </>
  );
}
