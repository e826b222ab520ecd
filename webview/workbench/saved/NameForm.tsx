import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../../src/contracts/problem';
import { Button, TextField } from '../../ui';

interface Props {
  readonly initial: string;
  readonly action: string;
  readonly hint?: string;
  /** A failure shows under the field, and the name stays. */
  readonly onSubmit: (name: string) => Promise<void>;
  readonly onCancel: () => void;
}

export function NameForm({ initial, action, hint, onSubmit, onCancel }: Props): JSX.Element {
  const [name, setName] = useState(initial);
  const [error, setError] = useState<string>();
  const [isBusy, setBusy] = useState(false);
  const submit = (): void => {
    if (isBusy) return;
    setBusy(true);
    onSubmit(name.trim())
      .catch((cause: unknown) => setError(messageOf(cause)))
      .finally(() => setBusy(false));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') onCancel();
    // Ctrl+Enter would run the form around it.
    if (event.key === 'Enter') event.stopPropagation();
  };
  return (
    <div class="stack card name-form" onKeyDown={onKeyDown}>
      <TextField
        label="Name of the call"
        autoFocus
        {...{ hint, error }}
        value={name}
        onInput={(text) => {
          setName(text);
          setError(undefined);
        }}
        onEnter={submit}
      />
      <div class="actions">
        <Button onClick={submit}>{action}</Button>
        <Button secondary onClick={onCancel}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
