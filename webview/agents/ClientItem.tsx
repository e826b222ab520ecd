import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { CLIENT_STATE_WORDS, type ClientAction, type ClientStatus } from '../../src/contracts/agents';
import { revealInvisible } from '../../src/contracts/text';
import { Banner, Button, LinkButton } from '../ui';
import { ChangePreview } from './ChangePreview';

/** As the dots of the servers. */
const DOTS: Partial<Record<ClientStatus['state'], string>> = {
  connected: 'connected',
  different: 'idle',
  bridge: 'idle',
  blocked: 'failed',
};

interface Props {
  readonly client: ClientStatus;
  readonly isTurnedOn: boolean;
  /** The user came here to connect it. */
  readonly isChosen: boolean;
}

export function ClientItem({ client, isTurnedOn, isChosen }: Props): JSX.Element {
  const { name, state, problem } = client;
  const [action, setAction] = useState<ClientAction>();
  const [written, setWritten] = useState<{ readonly backup?: string }>();
  const item = useRef<HTMLLIElement>(null);
  // The button that was pressed goes away each time, and the keyboard must not be lost with it.
  const show = (next?: ClientAction, outcome?: typeof written): void => {
    item.current?.focus();
    setAction(next);
    setWritten(outcome);
  };
  useEffect(() => {
    if (isChosen && state === 'unconnected') show('connect');
  }, [isChosen]);
  return (
    <li ref={item} class="stack agent-client" aria-label={name} tabIndex={-1}>
      <div class="actions">
        <div class="agent-heading">
          <strong class="agent-name">{name}</strong>
          <p class="muted small" aria-live="polite">
            <span class="status-dot" data-state={DOTS[state]} />
            {CLIENT_STATE_WORDS[state]}
          </p>
        </div>
        {!action && (state === 'connected' || state === 'different') && (
          <LinkButton label={`Disconnect ${name}`} onClick={() => show('disconnect')}>
            Disconnect
          </LinkButton>
        )}
        {!action && state !== 'connected' && state !== 'blocked' && (
          <Button secondary={state !== 'unconnected'} context={name} onClick={() => show('connect')}>
            {state === 'unconnected' ? 'Connect' : 'Update'}
          </Button>
        )}
      </div>
      {problem && !action && <Banner severity="error">{revealInvisible(problem)}</Banner>}
      {action && (
        <ChangePreview
          client={client}
          action={action}
          isTurnedOn={isTurnedOn}
          onEnd={(outcome) => show(undefined, outcome)}
        />
      )}
      {written && (
        <Banner severity="info" onDismiss={() => show()}>
          Restart {name} if it is running.
          {written.backup && <p class="muted small">Backup: {revealInvisible(written.backup)}</p>}
        </Banner>
      )}
    </li>
  );
}
