import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ServerKey } from '../../../src/contracts/identity';
import { failure } from '../../../src/contracts/problem';
import { revealInvisible } from '../../../src/contracts/text';
import { request } from '../../shell';
import type { Trial } from '../../try/useTrial';
import { Button } from '../../ui';
import { NameForm } from './NameForm';

interface Props {
  readonly serverKey: ServerKey;
  readonly toolName: string;
  readonly trial: Trial;
}

/** What the form holds, for saving. */
export function typedIn({
  serverKey,
  toolName,
  trial,
}: Props): Omit<Props, 'trial'> & { json: string; repeats?: string } {
  const { json, error } = trial.read();
  if (json === undefined) throw failure('config', `Correct the arguments first. ${error}`);
  return { serverKey, toolName, json, repeats: trial.input.repeats };
}

/** Beside Run: keeps the form's arguments under a name. */
export function SaveAs(props: Props): JSX.Element {
  const [isNaming, setNaming] = useState(false);
  const [savedAs, setSavedAs] = useState<string>();
  const opener = useRef<HTMLSpanElement>(null);
  const close = (): void => {
    opener.current?.querySelector<HTMLElement>('*')?.focus();
    setNaming(false);
  };
  const save = async (name: string): Promise<void> => {
    await request('savedCalls.save', { name, ...typedIn(props) });
    setSavedAs(name);
    close();
  };
  return (
    <>
      <span ref={opener} class="row">
        <Button
          secondary
          onClick={() => {
            setSavedAs(undefined);
            setNaming(true);
          }}
        >
          Save As…
        </Button>
      </span>
      <span class="small muted" role="status">
        {savedAs !== undefined && `Saved as "${revealInvisible(savedAs)}".`}
      </span>
      {isNaming && (
        <NameForm
          initial=""
          action="Save"
          hint="It goes into calls.json, without its credentials."
          onSubmit={save}
          onCancel={close}
        />
      )}
    </>
  );
}
