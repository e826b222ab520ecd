import type { FeatureMethod } from '../../connection/types';
import { isRecord, omit } from '../../contracts/json';

const METHODS = [
  'tools/call',
  'tools/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'prompts/list',
  'prompts/get',
  'completion/complete',
] as const satisfies readonly (FeatureMethod | `tools/${string}`)[];
/** The connection adds these to each request by itself. */
const OF_THE_CONNECTION = ['_meta', 'task'];
/** These continue an earlier request, and mean nothing without it. */
const OF_A_SEQUEL = ['cursor', 'inputResponses', 'requestState'];

/** A request as it was sent, with its credentials. It leaves the trace only to be sent again. */
export interface Replayable {
  readonly method: (typeof METHODS)[number];
  readonly params: Record<string, unknown>;
}

/** Nothing for a request that no caller could make by itself, such as a handshake. */
export function replayableOf(request: unknown): Replayable | undefined {
  if (!isRecord(request)) return undefined;
  const method = METHODS.find((each) => each === request.method);
  const params = isRecord(request.params) ? request.params : {};
  if (!method || OF_A_SEQUEL.some((name) => params[name] !== undefined)) return undefined;
  return { method, params: omit(params, OF_THE_CONNECTION) };
}
