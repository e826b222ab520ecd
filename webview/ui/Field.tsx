import type { ComponentChildren, JSX } from 'preact';

export interface FieldProps {
  readonly label: string;
  /** The label is then for screen readers only. */
  readonly hideLabel?: boolean;
  readonly required?: boolean;
  readonly hint?: string;
  readonly error?: string;
}

/** A label, a control that names itself, and its hint and error. Text fields and selects come with their own. */
export function Field({
  label,
  hideLabel,
  required,
  hint,
  error,
  children,
}: FieldProps & { readonly children: ComponentChildren }): JSX.Element {
  return (
    <div class={error ? 'field field-invalid' : 'field'}>
      {!hideLabel && (
        <div class="field-label">
          {label}
          {required && <span class="muted"> (required)</span>}
        </div>
      )}
      {children}
      {error && (
        <div class="field-error" role="alert">
          {error}
        </div>
      )}
      {hint && <div class="field-hint">{hint}</div>}
    </div>
  );
}
