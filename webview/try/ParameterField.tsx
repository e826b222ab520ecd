import type { JSX } from 'preact';
import type { Parameter } from '../../src/contracts/messages/tools';
import { clip, revealInvisible } from '../../src/contracts/text';
import { Select, TextArea, TextField } from '../ui';

const MOST_ROWS = 16;
const CHOICE_CHARACTERS = 100;

interface Props {
  readonly parameter: Parameter;
  readonly value: string;
  readonly error?: string;
  readonly onInput: (text: string) => void;
}

export function ParameterField(props: Props): JSX.Element {
  return <div class="parameter-field">{controlOf(props)}</div>;
}

function controlOf({ parameter, value, error, onInput }: Props): JSX.Element {
  const { name, required, description, control, type, example, choices = [] } = parameter;
  const field = {
    label: revealInvisible(name),
    required,
    hint: description && revealInvisible(description),
    error,
    value,
  };
  const fallback = parameter.default && `Default: ${parameter.default}`;
  switch (control) {
    case 'choice': {
      const options = choices.map((choice) => ({
        value: choice,
        label: revealInvisible(clip(choice.replace(/^"(.+)"$/, '$1'), CHOICE_CHARACTERS)),
      }));
      return (
        <Select {...field} options={[{ value: '', label: fallback ?? 'Not set' }, ...options]} onChange={onInput} />
      );
    }
    case 'number':
    case 'integer':
      return <TextField {...field} placeholder={fallback ?? type} onInput={onInput} />;
    case 'text':
      return <TextArea {...field} rows={rowsFor(value, 1)} placeholder={fallback} onInput={onInput} />;
    case 'lines':
      return <TextArea {...field} rows={rowsFor(value, 2)} placeholder="One on each line" onInput={onInput} />;
    case 'json':
      return (
        <TextArea
          {...field}
          mono
          rows={rowsFor(value, 3)}
          placeholder={fallback ?? example ?? 'JSON'}
          onInput={onInput}
        />
      );
  }
}

export function rowsFor(text: string, least: number): number {
  return Math.max(least, text.split('\n', MOST_ROWS).length);
}
