import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from './Button';
import { Field, type FieldProps } from './Field';
import type { TextAttributes, TextControl } from './toolkit';

interface TextProps extends FieldProps {
  readonly value: string;
  readonly onInput: (value: string) => void;
  readonly placeholder?: string;
  readonly disabled?: boolean;
  readonly mono?: boolean;
  readonly autoFocus?: boolean;
  /** Gets the pasted text, line breaks and all. Returning true keeps it out of the field. */
  readonly onPaste?: (text: string) => boolean;
}

/** What both toolkit elements take. Their native element is in a shadow tree, so it is described by hand. */
function useTextControl(props: TextProps): TextAttributes {
  const { value, onInput, onPaste, placeholder, disabled, mono, autoFocus, required, error, hint } = props;
  const ref: RefObject<TextControl> = useRef(null);
  useLayoutEffect(() => {
    // The toolkit names its wrapper too, which has no role; the slotted label names the native element.
    ref.current?.removeAttribute('aria-label');
    if (autoFocus) ref.current?.control.focus();
  }, []);
  useLayoutEffect(() => {
    const control = ref.current?.control;
    control?.setAttribute('spellcheck', 'false');
    // Keeps the text, which may hold a credential, out of what the browser saves.
    control?.setAttribute('autocomplete', 'off');
    control?.setAttribute('aria-required', String(Boolean(required)));
    control?.setAttribute('aria-invalid', String(Boolean(error)));
    control?.setAttribute('aria-description', error ?? hint ?? '');
  }, [required, error, hint]);
  return {
    ref,
    value,
    placeholder,
    disabled,
    'data-mono': mono,
    onInput: ({ currentTarget }) => onInput(currentTarget.value),
    onPaste: (event) => {
      if (onPaste?.(event.clipboardData?.getData('text') ?? '')) event.preventDefault();
    },
  };
}

export function TextField(
  props: TextProps & { readonly password?: boolean; readonly onEnter?: () => void },
): JSX.Element {
  return (
    <Field {...props}>
      <vscode-text-field
        {...useTextControl(props)}
        type={props.password ? 'password' : 'text'}
        onKeyDown={({ key, isComposing }) => key === 'Enter' && !isComposing && props.onEnter?.()}
      >
        {props.label}
      </vscode-text-field>
    </Field>
  );
}

export function TextArea(props: TextProps & { readonly rows?: number }): JSX.Element {
  return (
    <Field {...props}>
      <vscode-text-area {...useTextControl(props)} rows={props.rows ?? 4} resize="vertical">
        {props.label}
      </vscode-text-area>
    </Field>
  );
}

/** The label is its placeholder. Escape clears it. */
export function SearchBox({
  label,
  value,
  onInput,
  onEnter,
}: Pick<TextProps, 'label' | 'value' | 'onInput'> & { readonly onEnter?: () => void }): JSX.Element {
  return (
    <div class="search-box" role="search" aria-label={label} onKeyDown={({ key }) => key === 'Escape' && onInput('')}>
      <TextField label={label} hideLabel placeholder={label} value={value} onInput={onInput} onEnter={onEnter} />
      {value && <IconButton icon="close" label="Clear search" onClick={() => onInput('')} />}
    </div>
  );
}
