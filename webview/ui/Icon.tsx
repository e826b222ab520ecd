import type { JSX } from 'preact';

/** A codicon, as decoration: the words go beside it. */
export function Icon({ name, class: extra = '' }: { name: string; class?: string }): JSX.Element {
  return <span class={`codicon codicon-${name} ${extra}`} aria-hidden="true" />;
}

/** Without a label it is decoration. */
export function ProgressRing({ label }: { label?: string }): JSX.Element {
  return (
    <span class="progress-ring" role={label ? 'progressbar' : undefined} aria-label={label}>
      <Icon name="loading" class="codicon-modifier-spin" />
    </span>
  );
}
