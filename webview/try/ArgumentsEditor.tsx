import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { FormShapes } from '../../src/contracts/formShape';
import { count, MASK, revealInvisible } from '../../src/contracts/text';
import { Banner, Button, Tabs, TextArea } from '../ui';
import { jsonOf, readArguments } from './form/draft';
import { rowsFor } from './form/FieldControl';
import { faultsIn, fieldsOf } from './form/fields';
import { FormFields } from './form/FormFields';
import { inMode, type Input } from './input';
import type { Trial } from './useTrial';

const MODES = [
  { value: 'form', label: 'Form' },
  { value: 'json', label: 'JSON' },
] as const;

interface Props {
  readonly shapes: FormShapes;
  readonly trial: Trial;
  readonly disabled: boolean;
  /** Beside Run. */
  readonly actions?: ComponentChildren;
}

export function ArgumentsEditor({ shapes, trial, disabled, actions }: Props): JSX.Element {
  const { input, setInput, run, read, start } = trial;
  const [showErrors, setShowErrors] = useState(false);
  const root = useMemo(
    () => fieldsOf(shapes, input.draft, (draft) => setInput((current) => ({ ...current, draft }))),
    [shapes, input.draft, setInput],
  );
  const isForm = input.mode === 'form';
  const faults = isForm && showErrors ? faultsIn(root) : [];
  const repeats =
    input.repeats && (isForm ? jsonOf(root.value) : input.json).includes(MASK) ? input.repeats : undefined;

  const submit = (): void => {
    const { json } = read();
    setShowErrors(json === undefined);
    if (json === undefined || disabled || run?.state === 'running') return;
    setInput({ ...input, repeats });
    start(json, repeats);
  };
  const switchTo = (mode: Input['mode']): void => {
    const next = inMode(shapes, input, mode);
    setShowErrors(next.mode === 'json' && readArguments(next.json).error !== undefined);
    setInput(next);
  };

  return (
    <div class="stack" onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && submit()}>
      <Tabs label="Arguments" options={MODES} value={input.mode} onChange={switchTo} />
      {repeats && (
        <Banner severity="info">
          {MASK} stands for a credential of the earlier call. Patchbay sends the real one if it has that, unless you
          change the value.
        </Banner>
      )}
      {isForm ? (
        <FormFields shapes={shapes} field={root} showErrors={showErrors} />
      ) : (
        <TextArea
          label="Arguments as JSON"
          hideLabel
          mono
          rows={rowsFor(input.json, 6)}
          value={input.json}
          error={showErrors ? readArguments(input.json).error : undefined}
          onInput={(json) => setInput((current) => ({ ...current, json }))}
        />
      )}
      <div class="actions">
        <Button icon="play" disabled={disabled || run?.state === 'running'} onClick={submit}>
          Run
        </Button>
        {actions}
        {faults[0] && (
          <span class="small muted">
            Correct {revealInvisible(faults[0].path)}
            {faults.length > 1 && ` and ${count(faults.length - 1, 'more field')}`} first.
          </span>
        )}
      </div>
    </div>
  );
}
