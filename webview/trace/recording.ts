import type { ServerKey } from '../../src/contracts/identity';
import { problemOf, type Problem } from '../../src/contracts/problem';
import type { TraceRow, TraceState } from '../../src/contracts/trace';
import { draftStore, request, type Store } from '../shell';

export interface Recording {
  readonly state?: TraceState;
  readonly problem?: Problem;
}

const started = new Set<ServerKey>();

/** Starts the server's trace at the first call. It ends with the page, so it outlasts any view of it. */
export function recordingOf(serverKey: ServerKey): Store<Recording> {
  const store = draftStore<Recording>(`trace.recording ${serverKey}`, {});
  if (started.has(serverKey)) return store;
  started.add(serverKey);
  request('trace.record', { serverKey }, { onPush: (state) => store.set({ state }) }).catch((error: unknown) =>
    store.set({ problem: problemOf(error) }),
  );
  return store;
}

/** Where the row of this id is, or else the next one. Past the end if there is none. */
export function placeOf(rows: readonly TraceRow[], id: number): number {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((rows[middle]?.id ?? id) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function rowOf(rows: readonly TraceRow[], id: number | undefined): TraceRow | undefined {
  const row = id === undefined ? undefined : rows[placeOf(rows, id)];
  return row?.id === id ? row : undefined;
}
