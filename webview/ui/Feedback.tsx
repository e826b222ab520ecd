import type { ComponentChildren, JSX } from 'preact';
import type { Problem } from '../../src/contracts/problem';
import { revealInvisible } from '../../src/contracts/text';
import { IconButton } from './Button';
import { Icon, ProgressRing } from './Icon';

type Severity = 'info' | 'warning' | 'error';

export function Banner({
  severity,
  children,
  actions,
  onDismiss,
}: {
  readonly severity: Severity;
  readonly children: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly onDismiss?: () => void;
}): JSX.Element {
  return (
    <div class={`banner banner-${severity}`} role={severity === 'error' ? 'alert' : 'status'}>
      <Icon name={severity} class={`tone-${severity}`} />
      <div class="stack grow">
        <div class="prose">{children}</div>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {onDismiss && <IconButton icon="close" label="Dismiss" onClick={onDismiss} />}
    </div>
  );
}

/** The children are its buttons. */
export function EmptyState({
  icon,
  title,
  text,
  children,
}: {
  readonly icon: string;
  readonly title: string;
  readonly text?: string;
  readonly children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="empty-state">
      <Icon name={icon} />
      <h2>{title}</h2>
      {text && <p class="muted">{text}</p>}
      {children}
    </div>
  );
}

/** Stands in for a value that has not arrived: a ring, or why it never will. */
export function Pending({ problem }: { readonly problem?: Problem }): JSX.Element {
  if (problem) return <Banner severity="error">{problem.message}</Banner>;
  return (
    <div class="pending">
      <ProgressRing label="Loading" />
    </div>
  );
}

export function Badge({
  children,
  tone,
  title,
}: {
  readonly children: ComponentChildren;
  readonly tone?: Severity | 'success';
  readonly title?: string;
}): JSX.Element {
  return (
    <span class={tone ? `badge badge-outline badge-${tone}` : 'badge'} title={title}>
      {children}
    </span>
  );
}

/** Wraps, scrolls when tall, and spells out invisible characters. */
export function CodeBlock({
  label,
  text,
  onCopy,
}: {
  readonly label: string;
  readonly text: string;
  readonly onCopy?: (text: string) => void;
}): JSX.Element {
  return (
    <div class="code-block">
      <pre role="group" aria-label={label} tabIndex={0}>
        {revealInvisible(text.replaceAll('\r\n', '\n'))}
      </pre>
      {onCopy && <IconButton icon="copy" label={`Copy ${label}`} onClick={() => onCopy(text)} />}
    </div>
  );
}
