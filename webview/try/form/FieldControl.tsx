import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ANY_SHAPE, constantOf, type Choice, type FormShapes } from '../../../src/contracts/formShape';
import { clip, revealInvisible } from '../../../src/contracts/text';
import { Checkbox, Field as Labelled, Select, TextArea, TextField } from '../../ui';
import { itemsOf, jsonOf, type Draft, type Typed } from './draft';
import type { Field } from './fields';
import { choiceJsonOf, draftOfJson } from './variants';

const MOST_ROWS = 16;
const CHOICE_CHARACTERS = 100;
/** A longer list is drawn only once it has the focus. */
const DRAWN_CHOICES = 50;

interface Props {
  readonly shapes: FormShapes;
  readonly field: Field;
  readonly error?: string;
}

/** The control of a field that has no fields inside it. */
export function FieldControl({ shapes, field, error }: Props): JSX.Element {
  const { variant, draft, compact, set } = field;
  const items = variant.kind === 'list' ? shapes[variant.items ?? -1] : undefined;
  const hint = hintOf(field, items?.description);
  const common = { label: revealInvisible(field.path), hideLabel: true, required: field.isRequired, hint, error };
  const typing = (
    kind: Typed['kind'],
    advice?: string,
  ): { value: string; placeholder?: string; onInput: (text: string) => void } => ({
    value: !draft ? '' : draft.kind === kind ? draft.text : kind === 'json' ? jsonOf(draft) : '',
    placeholder: stateInWords(field) ?? advice,
    onInput: (text) => set(text === '' ? undefined : { kind, text }),
  });

  if (variant.kind === 'number')
    return <TextField {...common} {...typing('number', variant.isWhole ? 'Whole number' : 'Number')} />;
  if (variant.kind === 'choice') return <ChoiceControl field={field} choices={variant.choices} common={common} />;
  if (compact === 'checkboxes') {
    const [choice] = (items ?? ANY_SHAPE).variants;
    return (
      <Labelled {...common}>
        <Checkboxes field={field} choices={choice?.kind === 'choice' ? choice.choices : []} />
      </Labelled>
    );
  }
  const [text, rows] =
    variant.kind === 'text'
      ? [typing('text'), 1]
      : compact
        ? [typing('lines', 'One on each line'), 2]
        : [typing('json', 'JSON'), 2];
  return <TextArea {...common} {...text} mono={variant.kind === 'json'} rows={rowsFor(text.value, rows)} />;
}

function ChoiceControl({
  field,
  choices,
  common,
}: {
  readonly field: Field;
  readonly choices: readonly Choice[];
  readonly common: { readonly label: string };
}): JSX.Element {
  const [wasFocused, setWasFocused] = useState(false);
  // What will be sent shows as chosen, also where that is the default.
  const value = (!field.isNull && field.value && choiceJsonOf(field.value)) || '';
  const options = choices
    .filter(({ json }) => wasFocused || choices.length <= DRAWN_CHOICES || json === value)
    .map((choice) => ({ value: choice.json, label: choiceInWords(choice, choices) }));
  const unset = value === '' || !field.isRequired ? [{ value: '', label: stateInWords(field) ?? 'Not set' }] : [];
  return (
    <div onFocusIn={() => setWasFocused(true)}>
      <Select
        {...common}
        value={value}
        options={[...unset, ...options]}
        onChange={(json) => field.set(draftOfJson(json))}
      />
    </div>
  );
}

function Checkboxes({ field, choices }: { readonly field: Field; readonly choices: readonly Choice[] }): JSX.Element {
  const items = field.draft ? itemsOf(field.draft) : [];
  const isThis = (json: string) => (item?: Draft) => item !== undefined && choiceJsonOf(item) === json;
  const tick = (json: string, isTicked: boolean): void => {
    const next = isTicked ? [...items, draftOfJson(json)] : items.filter((item) => !isThis(json)(item));
    field.set(next.length > 0 || field.isRequired ? { kind: 'list', items: next } : undefined);
  };
  const state = stateInWords(field);
  return (
    <div class="argument-checkboxes" role="group" aria-label={revealInvisible(field.path)}>
      {choices.map((choice) => (
        <Checkbox
          key={choice.json}
          label={choiceInWords(choice, choices)}
          checked={items.some(isThis(choice.json))}
          onChange={(isTicked) => tick(choice.json, isTicked)}
        />
      ))}
      {state && <span class="muted small">{state}</span>}
    </div>
  );
}

/** Quotes stay where they tell "1" from 1. */
function choiceInWords({ json, title }: Choice, all: readonly Choice[]): string {
  const bare = json.replace(/^"(.+)"$/, '$1');
  const value = bare !== json && all.some((other) => other.json === bare) ? json : bare;
  return revealInvisible(clip(title ? `${title} (${value})` : value, CHOICE_CHARACTERS));
}

/** What a field that looks empty stands for. */
export function stateInWords({ isNull, draft, value, children, shape, variant }: Field): string | undefined {
  if (isNull) return 'null';
  if (draft && variant.kind === 'text') return 'Empty text';
  if (draft && variant.kind === 'list') return itemsOf(draft).length === 0 ? 'Empty list' : undefined;
  if (value?.kind === 'object' && children?.length === 0) return 'Empty object';
  const isShown = shape.default && !constantOf(shape) && (!draft || variant.kind === 'choice');
  return isShown ? revealInvisible(`Default: ${clip(shape.default, CHOICE_CHARACTERS)}`) : undefined;
}

export function hintOf({ note, shape, variant }: Field, more?: string): string | undefined {
  return revealInvisible([note, shape.description, more, variant.hint].filter(Boolean).join('\n')) || undefined;
}

export function rowsFor(text: string, least: number): number {
  return Math.max(least, text.split('\n', MOST_ROWS).length);
}
