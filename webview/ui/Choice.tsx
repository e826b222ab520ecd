import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Field, type FieldProps } from './Field';
import { Icon } from './Icon';

interface ToggleProps {
  readonly label: string;
  readonly checked: boolean;
  /** For the user's own click or key, and never for a re-render. */
  readonly onChange: (checked: boolean) => void;
  readonly disabled?: boolean;
}

export function Checkbox({
  label,
  hideLabel,
  context,
  checked,
  onChange,
  disabled,
}: Omit<ToggleProps, 'checked'> & {
  readonly checked: boolean | 'mixed';
  readonly hideLabel?: boolean;
  /** Read out after the label, to tell like boxes apart. */
  readonly context?: string;
}): JSX.Element {
  const ref = useRef<HTMLElement>(null);
  const name = context ? `${label} ${context}` : label;
  useLayoutEffect(() => ref.current?.setAttribute('aria-label', name), [name]);
  // The toolkit flips itself and fires `change` on re-renders too. Taking its events first leaves `checked` in charge.
  const toggle = (event: Event): void => {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!disabled) onChange(checked !== true);
  };
  return (
    <vscode-checkbox
      ref={ref}
      checked={checked === true}
      indeterminate={checked === 'mixed'}
      disabled={disabled}
      onClickCapture={toggle}
      onKeyPressCapture={(event) => event.key === ' ' && toggle(event)}
    >
      {!hideLabel && label}
    </vscode-checkbox>
  );
}

/** For what takes effect at once. The label is its tooltip and accessible name. */
export function Switch({ label, checked, onChange, disabled }: ToggleProps): JSX.Element {
  return (
    <button
      type="button"
      class="switch"
      role="switch"
      title={label}
      aria-label={label}
      aria-checked={checked}
      disabled={disabled}
      onClick={() => onChange(!checked)}
    />
  );
}

export interface Option<Value extends string> {
  readonly value: Value;
  readonly label: string;
  readonly icon?: string;
}

interface ChoiceProps<Value extends string> {
  readonly label: string;
  readonly value: Value;
  readonly options: readonly Option<Value>[];
  readonly onChange: (value: Value) => void;
}

/** Native, because the toolkit's list is cut off by a scrolling parent. */
export function Select<Value extends string>(
  props: ChoiceProps<Value> & FieldProps & { readonly disabled?: boolean },
): JSX.Element {
  const { label, value, options, onChange, disabled, error, hint } = props;
  return (
    <Field {...props}>
      <div class="select">
        <select
          aria-label={label}
          aria-invalid={Boolean(error)}
          aria-description={error ?? hint}
          value={value}
          disabled={disabled}
          onChange={({ currentTarget }) => onChange(currentTarget.value as Value)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
        <Icon name="chevron-down" />
      </div>
    </Field>
  );
}

export function Tabs<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): JSX.Element {
  const moveByKey = (event: JSX.TargetedKeyboardEvent<HTMLElement>): void => {
    const current = options.findIndex((option) => option.value === value);
    const index = { ArrowLeft: current - 1, ArrowRight: (current + 1) % options.length, Home: 0, End: -1 }[event.key];
    const option = index === undefined ? undefined : options.at(index);
    if (!option) return;
    event.preventDefault();
    event.currentTarget.querySelectorAll('button')[options.indexOf(option)]?.focus();
    onChange(option.value);
  };
  return (
    <div class="tabs" role="tablist" aria-label={label} onKeyDown={moveByKey}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          class="tab"
          role="tab"
          title={option.label}
          aria-label={option.label}
          aria-selected={option.value === value}
          tabIndex={option.value === value ? 0 : -1}
          onClick={() => onChange(option.value)}
        >
          {option.icon && <Icon name={option.icon} />}
          <span class="tab-label">{option.label}</span>
        </button>
      ))}
    </div>
  );
}
