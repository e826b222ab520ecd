import type { JSX } from 'preact';
import type { CallRecord } from '../../src/contracts/activity';
import { LIMITS } from '../../src/contracts/limits';
import { clip, revealInvisible } from '../../src/contracts/text';
import { CallDenials } from '../servers/Denials';
import { copyText, navigate, runCommand, send, useRequest } from '../shell';
import { CallProblem, Result } from '../try/Result';
import { loadTrial, startTrial } from '../try/useTrial';
import { Banner, Button, CodeBlock, Fact, Facts, Pending } from '../ui';

export function CallDetails({ call }: { call: CallRecord }): JSX.Element {
  const { id, serverKey, toolName, outcome } = call;
  const { value: details, problem } = useRequest('activity.details', { id }, outcome);
  if (details === undefined) return <Pending problem={problem} />;

  const runAgain = (): void => {
    if (details) {
      loadTrial(call, details.arguments, id);
      void startTrial(call, details.arguments, id);
    }
    navigate({ view: 'try', serverKey, toolName });
  };
  return (
    <>
      {outcome === 'unknown' && (
        <Banner severity="warning">
          Its window or command ended before the answer came. The tool may have run, so check before you repeat it.
        </Banner>
      )}
      {details?.result && details.denials && <CallDenials serverKey={serverKey} denials={details.denials} />}
      <Facts>
        <Fact name="Server">{revealInvisible(call.server)}</Fact>
        <Fact name="Caller">{revealInvisible(call.caller)}</Fact>
        <Fact name="Started">{new Date(call.startedAt).toLocaleString()}</Fact>
      </Facts>
      {details ? (
        <>
          <h3>Arguments</h3>
          <CodeBlock
            label="Arguments"
            text={clip(details.arguments, LIMITS.resultCharacters)}
            onCopy={() => copyText(details.arguments)}
          />
          {details.result && <Result result={details.result} />}
          {details.problem && outcome !== 'cancelled' && (
            <CallProblem serverKey={serverKey} problem={details.problem} />
          )}
          <Said title="Error data" text={details.errorData} />
          <Said title="Logged during the call" text={details.log?.join('\n')} />
        </>
      ) : (
        <>
          <Said title="Cause" text={call.cause && revealInvisible(call.cause)} />
          <p class="muted">
            Its arguments and result are not here: only the window that made a call keeps them, in memory.
          </p>
        </>
      )}
      <div class="actions">
        <Button secondary disabled={outcome === 'running'} onClick={runAgain}>
          {details ? 'Run Again' : 'Try Tool'}
        </Button>
        <Button secondary onClick={() => send('activity.copy', { id })}>
          Copy Call
        </Button>
        {details?.result && (
          <Button secondary onClick={() => runCommand('patchbay.openResult', id)}>
            Open Whole Result
          </Button>
        )}
      </div>
    </>
  );
}

function Said({ title, text }: { title: string; text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <>
      <h3>{title}</h3>
      <CodeBlock label={title} text={clip(text, LIMITS.resultCharacters)} onCopy={() => copyText(text)} />
    </>
  );
}
