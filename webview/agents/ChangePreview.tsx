import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { WHAT_TURNING_ON_MEANS, type ClientAction, type ClientStatus } from '../../src/contracts/agents';
import { problemOf } from '../../src/contracts/problem';
import { revealInvisible } from '../../src/contracts/text';
import { request, useRequest } from '../shell';
import { Banner, Button, Pending } from '../ui';
import { ChangedLines } from './ChangedLines';

export function ChangePreview({
  client: { id: client, name },
  action,
  isTurnedOn,
  onEnd,
}: {
  readonly client: ClientStatus;
  readonly action: ClientAction;
  readonly isTurnedOn: boolean;
  /** With nothing, no change was written. */
  readonly onEnd: (written?: { readonly backup?: string }) => void;
}): JSX.Element {
  const [refusal, setRefusal] = useState({ count: 0, message: '' });
  const [isWriting, setWriting] = useState(false);
  const { value: preview, problem, loading } = useRequest('agents.preview', { client, action }, refusal.count);
  const token = preview?.token;
  const turnsOn = action === 'connect' && !isTurnedOn;

  const write = (shown: string): void => {
    setWriting(true);
    request('agents.apply', { client, action, token: shown, turnsOn }).then(onEnd, (error: unknown) => {
      const { kind, message } = problemOf(error);
      setWriting(false);
      setRefusal({ count: refusal.count + 1, message: kind === 'cancelled' ? '' : message });
    });
  };
  return (
    <div class="card stack" role="group" aria-label={`Change to the config of ${name}`}>
      {!preview && <Pending problem={problem} />}
      {preview && <p class="small mono">{revealInvisible(preview.path)}</p>}
      {preview && !token && <p>There is nothing to change.</p>}
      {preview && <ChangedLines removed={preview.removed} added={preview.added} />}
      {preview?.notes.map((note) => (
        <p key={note} class="small">
          {revealInvisible(note)}
        </p>
      ))}
      {token && turnsOn && <p>This also turns terminal agents on. {WHAT_TURNING_ON_MEANS}</p>}
      {preview && refusal.message && <Banner severity="error">{revealInvisible(refusal.message)}</Banner>}
      <div class="actions">
        {token && (
          <Button disabled={isWriting || loading} onClick={() => write(token)}>
            {turnsOn ? 'Turn On and Write Change' : 'Write Change'}
          </Button>
        )}
        <Button secondary disabled={isWriting} onClick={() => onEnd()}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
