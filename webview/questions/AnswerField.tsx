import type { JSX } from 'preact';
import type { QuestionField, Typed } from '../../src/contracts/messages/questions';
import { revealInvisible } from '../../src/contracts/text';
import { Checkbox, Field, Select, TextField } from '../ui';
import { GrowingText } from '../ui/GrowingText';
import { shownText } from './shownText';

export function AnswerField({
  field: { title, description, rule, required, control, choices, initial },
  value,
  error,
  onChange,
}: {
  readonly field: QuestionField;
  readonly value: Typed;
  readonly error?: string;
  readonly onChange: (value: Typed) => void;
}): JSX.Element {
  const label = revealInvisible(title);
  const hint = shownText([description, rule].filter(Boolean).join('\n')) || undefined;
  const common = { label, required, hint, error: error && revealInvisible(error) };
  switch (control) {
    case 'text':
      return <GrowingText {...common} value={String(value)} onInput={onChange} />;
    case 'line':
      return <TextField {...common} value={String(value)} onInput={onChange} />;
    case 'checkbox':
      return (
        <Field {...common} hideLabel>
          <Checkbox label={label} checked={value === true} onChange={onChange} />
        </Field>
      );
    case 'one': {
      const none = initial === null ? [{ value: '', label: required ? 'Choose one' : 'Not answered' }] : [];
      const options = choices.map((choice, place) => ({ value: String(place), label: revealInvisible(choice) }));
      return (
        <Select
          {...common}
          options={[...none, ...options]}
          value={String(value ?? '')}
          onChange={(place) => onChange(place === '' ? null : Number(place))}
        />
      );
    }
    case 'many': {
      const chosen = Array.isArray(value) ? value : [];
      return (
        <Field {...common}>
          <div class="question-choices" role="group" aria-label={label} aria-description={common.error ?? hint}>
            {choices.map((choice, place) => (
              <Checkbox
                key={place}
                label={revealInvisible(choice)}
                checked={chosen.includes(place)}
                onChange={(isOn) => onChange(isOn ? [...chosen, place] : chosen.filter((each) => each !== place))}
              />
            ))}
          </div>
        </Field>
      );
    }
  }
}
