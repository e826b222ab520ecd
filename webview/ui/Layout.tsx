import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { IconButton, LinkButton } from './Button';
import { Icon } from './Icon';

/** A row that opens, like a tree item. Its children exist only while it is open. */
export function Disclosure({
  title,
  detail,
  actions,
  note,
  open,
  onToggle,
  children,
}: {
  readonly title: ComponentChildren;
  /** A second, dimmer line. */
  readonly detail?: ComponentChildren;
  /** Controls at the row's end. */
  readonly actions?: ComponentChildren;
  /** Under the row, open or not. */
  readonly note?: ComponentChildren;
  /** With `onToggle`, the caller keeps the state; without it, this is only how it starts. */
  readonly open?: boolean;
  readonly onToggle?: (open: boolean) => void;
  readonly children: ComponentChildren;
}): JSX.Element {
  const [ownOpen, setOwnOpen] = useState(open);
  const isOpen = Boolean(onToggle ? open : ownOpen);
  return (
    <div class="disclosure">
      <div class="disclosure-row">
        <button
          type="button"
          class="disclosure-toggle"
          aria-expanded={isOpen}
          onClick={() => (onToggle ?? setOwnOpen)(!isOpen)}
        >
          <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
          <span class="disclosure-title">{title}</span>
          {detail && <span class="disclosure-detail">{detail}</span>}
        </button>
        {actions && <div class="disclosure-actions">{actions}</div>}
      </div>
      {note && <div class="disclosure-body stack">{note}</div>}
      {isOpen && <div class="disclosure-body stack">{children}</div>}
    </div>
  );
}

/** Renders a page of items, and more on request. Give it a `key` to start over, as when the search changes. */
export function PagedList<Item>({
  label,
  items,
  itemKey,
  children: renderItem,
  pageSize = 50,
}: {
  readonly label: string;
  readonly items: readonly Item[];
  readonly itemKey: (item: Item) => string;
  readonly children: (item: Item) => ComponentChildren;
  readonly pageSize?: number;
}): JSX.Element {
  const [pages, setPages] = useState(1);
  const shown = items.slice(0, pages * pageSize);
  return (
    <div>
      <ul class="list" aria-label={label}>
        {shown.map((item) => (
          <li key={itemKey(item)}>{renderItem(item)}</li>
        ))}
      </ul>
      <ShowMore remaining={items.length - shown.length} onClick={() => setPages(pages + 1)} />
    </div>
  );
}

/** The end of a list that goes on; nothing when it does not. */
export function ShowMore({
  remaining,
  onClick,
}: {
  readonly remaining: number;
  readonly onClick: () => void;
}): JSX.Element | null {
  if (remaining <= 0) return null;
  return (
    <div class="show-more">
      <LinkButton onClick={onClick}>Show more ({remaining.toLocaleString('en-US')} left)</LinkButton>
    </div>
  );
}

/** The top of a view that opens inside a tab. */
export function PageHeader({
  title,
  onBack,
  children,
}: {
  readonly title: string;
  readonly onBack: () => void;
  readonly children?: ComponentChildren;
}): JSX.Element {
  return (
    <div class="row page-header">
      <IconButton icon="arrow-left" label="Back" onClick={onBack} />
      <h2 class="grow truncate" title={title}>
        {title}
      </h2>
      {children}
    </div>
  );
}

/** Names and values: side by side where there is room, else one above the other. */
export function Facts({ children }: { readonly children: ComponentChildren }): JSX.Element {
  return <dl class="facts">{children}</dl>;
}

export function Fact({ name, children }: { readonly name: string; readonly children: ComponentChildren }): JSX.Element {
  return (
    <div class="fact">
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
