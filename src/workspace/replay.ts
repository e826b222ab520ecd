import type { ServerKey } from '../contracts/identity';
import { isRecord } from '../contracts/json';
import { failure } from '../contracts/problem';
import type { Trace } from '../pool/trace/trace';
import type { Workspace } from './types';

/** Makes a traced request again as any caller would: with every check, and with the values that were really sent. */
export async function replay(
  workspace: Workspace,
  key: ServerKey,
  trace: Trace,
  id: number,
  signal?: AbortSignal,
): Promise<{ readonly isError: boolean }> {
  const request = trace.replayable(id);
  if (!request) throw failure('unavailable', 'Nothing was sent: the trace does not hold that request whole any more.');
  const { method, params } = request;
  const caller = { name: 'Trace', signal };
  if (method === 'tools/call') {
    const args = isRecord(params.arguments) ? params.arguments : {};
    // Callers know a tool by its masked name.
    const { result } = await workspace.call(key, workspace.redact(key, String(params.name)), args, caller);
    return { isError: result.isError === true };
  }
  await (method === 'tools/list'
    ? workspace.refreshTools(key)
    : workspace.features.request(key, method, params, caller));
  return { isError: false };
}
