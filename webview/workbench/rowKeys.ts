import type { JSX } from 'preact';

/** For a list that is one stop for Tab: the arrow keys, Home and End choose among its rows. */
export function chooseRowByKey(event: JSX.TargetedKeyboardEvent<HTMLElement>): void {
  const rows = [...event.currentTarget.querySelectorAll<HTMLElement>('.workbench-row')];
  const from = rows.findIndex((row) => row.closest('li, [role=option]')?.contains(document.activeElement));
  const row = rows[{ ArrowUp: from - 1, ArrowDown: from + 1, Home: 0, End: rows.length - 1 }[event.key] ?? -1];
  if (!row) return;
  event.preventDefault();
  row.focus();
  row.click();
}
