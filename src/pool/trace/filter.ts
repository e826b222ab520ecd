import { yieldIfDue } from '../../contracts/async';
import type { TraceFilter, TraceRow } from '../../contracts/trace';
import type { TraceEntry } from './trace';

const GROUPS: Record<TraceFilter['group'], (row: TraceRow) => boolean> = {
  all: () => true,
  requests: ({ kind }) => kind === 'request' || kind === 'response',
  notifications: ({ kind }) => kind === 'notification',
  errors: ({ isError }) => isError === true,
  connection: ({ kind }) => kind === 'http' || kind === 'sign-in' || kind === 'event',
};

/** Searches masked text only, so no query can spell out a credential. Asked again, it reads only what is new. */
export function createFilter({
  query,
  group,
  instance,
}: TraceFilter): (entries: readonly TraceEntry[]) => Promise<TraceEntry[]> {
  const terms = query.toLowerCase().match(/\S+/g) ?? [];
  const verdicts = new WeakMap<TraceRow, boolean>();
  const passes = ({ row, text }: TraceEntry): boolean => {
    if (!GROUPS[group](row) || (instance ?? row.instance) !== row.instance) return false;
    const all = terms.length > 0 ? `${headingOf(row)} ${text}`.toLowerCase() : '';
    // A negative number is an error's code.
    return terms.every((term) => (/^-\D/.test(term) ? !all.includes(term.slice(1)) : all.includes(term)));
  };
  return async (entries) => {
    const passed: TraceEntry[] = [];
    for (const entry of entries) {
      let verdict = verdicts.get(entry.row);
      if (verdict === undefined) {
        await yieldIfDue();
        verdicts.set(entry.row, (verdict = passes(entry)));
      }
      if (verdict) passed.push(entry);
    }
    return passed;
  };
}

/** For the clipboard: each entry under a line that has all of its row. */
export function transcriptOf(entries: readonly TraceEntry[]): string {
  return entries
    .map(({ row, text, isCut }) => {
      const { at, instance, bytes, durationMs } = row;
      const measures = [bytes !== undefined && `${bytes} B`, durationMs !== undefined && `${durationMs} ms`];
      const facts = [new Date(at).toISOString(), instance, headingOf(row), ...measures, isCut && 'cut'];
      return `// ${facts.filter(Boolean).join(' · ')}\n${text}\n`;
    })
    .join('\n');
}

function headingOf({ direction, kind, title, status, isProbe }: TraceRow): string {
  return [isProbe && 'probe', direction, kind, title, status && `HTTP ${status}`].filter(Boolean).join(' ');
}
