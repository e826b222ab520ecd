import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { stringifyExact } from '../../src/contracts/exactJson';
import type { Parameter } from '../../src/contracts/messages/tools';
import { count, MASK } from '../../src/contracts/text';
import { Banner, Button, PagedList, Tabs, TextArea } from '../ui';
import { fillForm, jsonError, readForm } from './form';
import { ParameterField, rowsFor } from './ParameterField';
import type { Input, Trial } from './useTrial';

const MODES = [
  { value: 'form', label: 'Form' },
  { value: 'json', label: 'JSON' },
] as const;

interface Props {
  readonly parameters: readonly Parameter[];
  readonly trial: Trial;
  readonly disabled: boolean;
  /** Beside Run. */
  readonly actions?: ComponentChildren;
}

/** The form and the JSON say the same: neither gives way to the other while something would be lost. */
export function ArgumentsEditor({ parameters, trial, disabled, actions }: Props): JSX.Element {
  const { input, setInput, run, start } = trial;
  const [refused, setRefused] = useState<'run' | 'switch'>();
  const { args, errors, missing } = readForm(parameters, input.values);
  const isForm = input.mode === 'form';
  const json = isForm ? stringifyExact(args, undefined, 2) : input.json.trim() || '{}';
  const repeats = json.includes(MASK) ? input.repeats : undefined;
  const faults = isForm ? errors.size + missing.length : Number(jsonError(json) !== undefined);

  const submit = (): void => {
    setRefused(faults > 0 ? 'run' : undefined);
    if (faults > 0 || disabled || run?.state === 'running') return;
    setInput({ ...input, repeats });
    start(json, repeats);
  };
  const switchTo = (mode: Input['mode']): void => {
    if (mode === input.mode) return;
    const values = isForm ? (errors.size === 0 ? input.values : undefined) : fillForm(parameters, json);
    setRefused(values ? undefined : 'switch');
    if (values) setInput({ ...input, mode, values, json });
  };
  const errorOf = (name: string): string | undefined =>
    refused && (errors.get(name) ?? (refused === 'run' && missing.includes(name) ? 'Enter a value.' : undefined));
  const unfit =
    refused === 'switch' && !fillForm(parameters, json)
      ? 'The form cannot show these arguments, so they stay as JSON.'
      : undefined;

  return (
    <div class="stack" onKeyDown={({ key, ctrlKey, metaKey }) => key === 'Enter' && (ctrlKey || metaKey) && submit()}>
      <Tabs label="Arguments" options={MODES} value={input.mode} onChange={switchTo} />
      {repeats && (
        <Banner severity="info">
          {MASK} stands for a credential of the earlier call. Patchbay sends the real one, unless you change that value.
        </Banner>
      )}
      {!isForm ? (
        <TextArea
          label="Arguments as JSON"
          hideLabel
          mono
          rows={rowsFor(input.json, 6)}
          value={input.json}
          error={refused && (jsonError(json) ?? unfit)}
          onInput={(text) => setInput({ ...input, json: text })}
        />
      ) : parameters.length === 0 ? (
        <p class="muted">This tool has no parameters.</p>
      ) : (
        <PagedList label="Parameters" items={parameters} itemKey={({ name }) => name}>
          {(parameter) => (
            <ParameterField
              parameter={parameter}
              value={input.values.get(parameter.name) ?? ''}
              error={errorOf(parameter.name)}
              onInput={(text) =>
                setInput((current) => ({ ...current, values: new Map(current.values).set(parameter.name, text) }))
              }
            />
          )}
        </PagedList>
      )}
      <div class="actions">
        <Button icon="play" disabled={disabled || run?.state === 'running'} onClick={submit}>
          Run
        </Button>
        {actions}
        {isForm && refused === 'run' && faults > 0 && (
          <span class="small muted">Correct {count(faults, 'field')} first.</span>
        )}
      </div>
    </div>
  );
}
