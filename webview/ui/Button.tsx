import type { ComponentChildren, JSX } from 'preact';
import { Icon } from './Icon';

interface ActionProps {
  readonly onClick: () => void;
  readonly disabled?: boolean;
  readonly children: ComponentChildren;
}

export function Button({
  onClick,
  disabled,
  children,
  secondary,
  icon,
  context,
}: ActionProps & {
  readonly secondary?: boolean;
  readonly icon?: string;
  /** Read out after the text, to tell like buttons apart: "Approve" and "files". */
  readonly context?: string;
}): JSX.Element {
  return (
    <vscode-button
      appearance={secondary ? 'secondary' : 'primary'}
      disabled={disabled}
      onClick={disabled ? undefined : () => onClick()}
    >
      <div class="button-content">
        {icon && <Icon name={icon} />}
        <span>{children}</span>
        {context && <span class="visually-hidden"> {context}</span>}
      </div>
    </vscode-button>
  );
}

export function LinkButton({
  onClick,
  disabled,
  children,
  label,
}: ActionProps & { readonly label?: string }): JSX.Element {
  return (
    <button type="button" class="link-button" aria-label={label} disabled={disabled} onClick={() => onClick()}>
      {children}
    </button>
  );
}

export function IconButton({
  icon,
  label,
  onClick,
  disabled,
  pressed,
  tabIndex,
}: Omit<ActionProps, 'children'> & {
  readonly icon: string;
  readonly label: string;
  readonly pressed?: boolean;
  readonly tabIndex?: number;
}): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      tabIndex={tabIndex}
      disabled={disabled}
      onClick={() => onClick()}
    >
      <Icon name={icon} />
    </button>
  );
}
