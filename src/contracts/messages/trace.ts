import * as z from 'zod';
import { TRACE_GROUPS, type TraceDetail, type TraceState } from '../trace';
import { takes } from './protocol';

const server = z.object({ serverKey: z.string() });
const entry = server.extend({ id: z.number() });
const filtered = server.extend({ query: z.string(), group: z.enum(TRACE_GROUPS), instance: z.string().optional() });

export const traceMessages = {
  /** The server is traced for as long as this stream lasts. The other messages need it. */
  'trace.record': takes(server).streams<TraceState>(),
  /** The ids of the rows that pass. */
  'trace.filter': takes(filtered).streams<readonly number[]>(),
  /** `null` once it has been dropped. */
  'trace.detail': takes(entry).returns<TraceDetail | null>(),
  'trace.setPaused': takes(server.extend({ isPaused: z.boolean() })).returns(),
  'trace.clear': takes(server).returns(),
  /** Puts the entries that pass on the clipboard, and gives their number. */
  'trace.copy': takes(filtered).returns<number>(),
  'trace.replay': takes(entry).returns<{ readonly isError: boolean }>(),
};
