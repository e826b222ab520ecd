import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import type { traceMessages } from '../../contracts/messages/trace';
import { failure } from '../../contracts/problem';
import { createFilter, transcriptOf } from '../../pool/trace/filter';
import type { Trace } from '../../pool/trace/trace';
import { replay } from '../../workspace/replay';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';

export function traceHandlers({ workspace }: EditorContext): Handlers<typeof traceMessages> {
  const traces = new Map<ServerKey, Promise<Trace>>();
  const traceOf = (key: ServerKey): Promise<Trace> =>
    traces.get(key) ?? Promise.reject(failure('unavailable', 'This trace has ended. Open the workbench again.'));
  return {
    'trace.record': async ({ serverKey }, call) => {
      traces.set(serverKey, workspace.openTrace(serverKey, call.signal));
      call.signal.addEventListener('abort', () => traces.delete(serverKey));
      const trace = await traceOf(serverKey);
      await live(call, [trace.onDidChange], () => trace.state());
    },

    'trace.filter': async ({ serverKey, ...wanted }, call) => {
      const trace = await traceOf(serverKey);
      const filter = createFilter(wanted);
      await live(call, [trace.onDidChange], async () => (await filter(trace.shown())).map(({ row }) => row.id));
    },

    'trace.detail': async ({ serverKey, id }) => (await traceOf(serverKey)).detail(id) ?? null,
    'trace.setPaused': async ({ serverKey, isPaused }) => (await traceOf(serverKey)).setPaused(isPaused),
    'trace.clear': async ({ serverKey }) => (await traceOf(serverKey)).clear(),

    'trace.copy': async ({ serverKey, ...wanted }) => {
      const entries = await createFilter(wanted)((await traceOf(serverKey)).shown());
      await vscode.env.clipboard.writeText(transcriptOf(entries));
      return entries.length;
    },

    'trace.replay': async ({ serverKey, id }, { signal }) =>
      replay(workspace, serverKey, await traceOf(serverKey), id, signal),
  };
}
