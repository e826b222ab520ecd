import type { JSX, RefObject } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { revealInvisible } from '../../src/contracts/text';
import type { TraceRow } from '../../src/contracts/trace';
import { memoized } from '../shell';
import { Icon } from '../ui';
import { durationOf, kindOf, sizeOf, statusOf, timeOf } from './format';
import { placeOf, rowOf } from './recording';

/** From this width on, a row fits on one line. */
const WIDE = 500;
const ROW_HEIGHT = { wide: 22, narrow: 38 };
const SPARE_ROWS = 8;
const ICONS = { sent: 'arrow-right', received: 'arrow-left', none: 'plug' };

interface ListProps {
  readonly listRef: RefObject<HTMLDivElement>;
  readonly rows: readonly TraceRow[];
  /** When it changes, the selected row is brought into sight again. */
  readonly filterKey: string;
  readonly namesInstances: boolean;
  readonly selected?: TraceRow;
  readonly onSelect: (id: number | undefined) => void;
  /** It keeps to the newest row. */
  readonly follows: boolean;
  readonly onScrolled: (isAtEnd: boolean) => void;
}

/** Only the rows in sight exist. Focus stays on the list, so none is lost with a row. */
export function TraceList(props: ListProps): JSX.Element {
  const { listRef, rows, filterKey, namesInstances, selected, onSelect, follows, onScrolled } = props;
  const prefix = useId();
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [, setScrolled] = useState(0);
  /** The row at the top, and how much of it is out of sight. It stays there while others come and go. */
  const anchor = useRef({ id: 0, share: 0 });
  /** Tells the user's scrolling from the list's own. */
  const placedAt = useRef(0);
  const revealed = useRef<string>();
  const layout = size.width >= WIDE ? 'wide' : 'narrow';
  const rowHeight = ROW_HEIGHT[layout];
  const end = Math.max(0, rows.length * rowHeight - size.height);
  const current = rowOf(rows, selected?.id) && placeOf(rows, selected?.id ?? 0);

  const anchorAt = (offset: number): void => {
    anchor.current = { id: rows[Math.floor(offset / rowHeight)]?.id ?? 0, share: (offset / rowHeight) % 1 };
  };
  let top = follows ? end : Math.min(end, (placeOf(rows, anchor.current.id) + anchor.current.share) * rowHeight);
  const wanted = `${selected?.id} ${filterKey}`;
  const isRevealing = current !== undefined && revealed.current !== wanted;
  if (isRevealing) top = Math.min(Math.max(top, (current + 1) * rowHeight - size.height), current * rowHeight);
  if (follows || isRevealing) anchorAt(top);
  revealed.current = current === undefined ? undefined : wanted;

  useLayoutEffect(() => {
    const list = listRef.current;
    if (!list) return;
    const measure = (): void => {
      // The details take room from the list, which must not hide the row that they are of.
      revealed.current = undefined;
      // A list that was hidden has lost its place.
      placedAt.current = list.scrollTop;
      setSize({ width: list.offsetWidth, height: list.clientHeight });
    };
    const observer = new ResizeObserver(measure);
    observer.observe(list);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = listRef.current;
    if (!list || Math.abs(top - placedAt.current) < 1) return;
    list.scrollTop = top;
    placedAt.current = list.scrollTop;
  });

  const onScroll = ({ currentTarget: list }: JSX.TargetedEvent<HTMLElement>): void => {
    if (list.scrollTop === placedAt.current) return;
    placedAt.current = list.scrollTop;
    anchorAt(list.scrollTop);
    setScrolled(list.scrollTop);
    onScrolled(isScrolledToEnd(list));
  };

  const first = Math.floor(top / rowHeight);
  const page = Math.max(1, Math.floor(size.height / rowHeight));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') return onSelect(undefined);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const start = follows ? rows.length - 1 : Math.ceil(top / rowHeight);
    const index = current === undefined && Number.isFinite(step) ? start : (current ?? 0) + step;
    revealed.current = undefined;
    onSelect(rows[Math.max(0, Math.min(index, rows.length - 1))]?.id);
  };

  const from = Math.max(0, first - SPARE_ROWS);
  const inSight = rows.slice(from, first + page + SPARE_ROWS).map((_row, offset) => from + offset);
  // A screen reader is on the selected row, wherever the list is scrolled to.
  const indexes = [...new Set(current === undefined ? inSight : [...inSight, current])].sort((a, b) => a - b);
  return (
    <div
      ref={listRef}
      class={`trace-list trace-${layout}`}
      style={{ '--row-height': `${rowHeight}px` }}
      role="listbox"
      aria-label="Messages"
      aria-activedescendant={current === undefined ? undefined : `${prefix}-${selected?.id}`}
      tabIndex={0}
      onScroll={onScroll}
      onKeyDown={onKeyDown}
    >
      <div class="trace-rows" role="presentation" style={{ height: rows.length * rowHeight }}>
        {indexes.map((index) => {
          const row = rows[index] as TraceRow;
          return (
            <div
              key={row.id}
              id={`${prefix}-${row.id}`}
              class={row.id === selected?.counterpart ? 'trace-row trace-counterpart' : 'trace-row'}
              style={{ top: index * rowHeight }}
              role="option"
              aria-selected={index === current}
              aria-posinset={index + 1}
              aria-setsize={rows.length}
              onClick={() => onSelect(row.id)}
            >
              <Cells row={row} namesInstance={namesInstances} />
            </div>
          );
        })}
      </div>
    </div>
  );
}

export function isScrolledToEnd({ scrollHeight, scrollTop, clientHeight }: HTMLElement): boolean {
  return scrollHeight - scrollTop - clientHeight < 2;
}

const Cells = memoized(({ row, namesInstance }: { row: TraceRow; namesInstance: boolean }): JSX.Element => {
  const { direction = 'none', title, isError, isProbe, instance } = row;
  const origin = [namesInstance && instance, isProbe && 'probe'].filter(Boolean).join(' ');
  return (
    <>
      <Icon name={ICONS[direction]} class={`trace-${direction}`} />
      <span class="trace-title">
        <span class="visually-hidden">{`${kindOf(row)}${isError ? ', error' : ''}: `}</span>
        {isError && <Icon name="error" class="tone-error" />}
        <span class="truncate">{revealInvisible(title)}</span>
        {origin && <span class="trace-origin">{origin}</span>}
      </span>
      <span class="trace-measures">
        <span class="trace-time">{timeOf(row)}</span> <span class="trace-size">{sizeOf(row)}</span>{' '}
        <span class="trace-status">{statusOf(row)}</span> <span class="trace-duration">{durationOf(row)}</span>
      </span>
    </>
  );
});
