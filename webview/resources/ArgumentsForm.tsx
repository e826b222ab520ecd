import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Argument, Entry, Source } from '../../src/contracts/messages/resources';
import { revealInvisible } from '../../src/contracts/text';
import { useDraft, useRequest } from '../shell';
import { Button } from '../ui';
import { GrowingText } from '../ui/GrowingText';

export type Values = Readonly<Record<string, string>>;

const SHOWN_SUGGESTIONS = 12;

interface Subject {
  readonly source: Source;
  readonly kind: 'prompt' | 'template';
  readonly entry: Entry;
}

export function ArgumentsForm({
  action,
  onSubmit,
  ...subject
}: Subject & { readonly action: string; readonly onSubmit: (values: Values) => void }): JSX.Element {
  const { source, kind, entry } = subject;
  const draftKey = JSON.stringify(['resources.form', source.key, kind, entry.id]);
  const [typed, setTyped] = useDraft<ReadonlyMap<string, string>>(draftKey, new Map());
  const [active, setActive] = useState(entry.arguments[0]?.name);
  const [showsMissing, setShowsMissing] = useState(false);

  const values = Object.fromEntries(entry.arguments.map(({ name }) => [name, typed.get(name) ?? '']));
  const setValue = (name: string, value: string): void => setTyped((current) => new Map(current).set(name, value));
  const isMissing = ({ name, required }: Argument): boolean => required && !typed.get(name);
  const submit = (): void => {
    setShowsMissing(true);
    if (!entry.arguments.some(isMissing)) onSubmit(values);
  };
  return (
    <>
      {entry.arguments.map((argument) => (
        <div key={argument.name} class="argument">
          <div onFocusIn={() => setActive(argument.name)}>
            <GrowingText
              label={revealInvisible(argument.name)}
              required={argument.required}
              hint={argument.description && revealInvisible(argument.description)}
              error={showsMissing && isMissing(argument) ? 'Enter a value.' : undefined}
              value={typed.get(argument.name) ?? ''}
              onInput={(value) => setValue(argument.name, value)}
              onEnter={submit}
            />
          </div>
          {source.completes && active === argument.name && (
            <Suggestions {...subject} argument={active} values={values} onChoose={(value) => setValue(active, value)} />
          )}
        </div>
      ))}
      <div class="actions">
        <Button onClick={submit}>{action}</Button>
      </div>
    </>
  );
}

/** A failed completion shows nothing: the field works without it. */
function Suggestions({
  source,
  kind,
  entry,
  argument,
  values,
  onChoose,
}: Subject & {
  readonly argument: string;
  readonly values: Values;
  readonly onChoose: (value: string) => void;
}): JSX.Element | null {
  const { value: suggestions = [] } = useRequest('resources.complete', {
    key: source.key,
    kind,
    id: entry.id,
    argument,
    values,
  });
  if (suggestions.length === 0) return null;
  return (
    <div class="suggestions" role="group" aria-label={`Suggestions for ${revealInvisible(argument)}`}>
      {suggestions.slice(0, SHOWN_SUGGESTIONS).map((suggestion) => (
        <button
          key={suggestion}
          type="button"
          class="suggestion truncate"
          aria-pressed={suggestion === values[argument]}
          onClick={() => onChoose(suggestion)}
        >
          {revealInvisible(suggestion)}
        </button>
      ))}
      {suggestions.length > SHOWN_SUGGESTIONS && <span class="muted small">Type to see others</span>}
    </div>
  );
}
