import type { TraceEntry } from '../../../src/pool/trace/trace';
import { until } from '../../support/servers';
import type { TestWindow } from '../../support/testWindow';

/** "sent request tools/call echo". */
export const lineOf = ({ row }: TraceEntry) => [row.direction, row.kind, row.title].filter(Boolean).join(' ');

/** Opens a server's trace, as its workbench would. */
export async function watch(t: TestWindow, id: string) {
  const reader = new AbortController();
  const trace = await t.workspace.openTrace(t.key(id), reader.signal);
  const all = (line: string) => trace.shown().filter((entry) => lineOf(entry) === line);
  return {
    trace,
    all,
    close: () => reader.abort(),
    lines: () => trace.shown().map(lineOf),
    /** Resolves with the `nth` entry of this line, once it shows. */
    entry: (line: string, nth = 1) =>
      until(() => all(line)[nth - 1], 20_000).catch(() => {
        throw new Error(`No "${line}" among:\n${trace.shown().map(lineOf).join('\n')}`);
      }),
    /** All that a page can get. */
    everything: () => JSON.stringify(trace.shown().map(({ row, text }) => [row, text])),
  };
}
