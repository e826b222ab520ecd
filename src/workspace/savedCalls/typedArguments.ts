import { parseExact } from '../../contracts/exactJson';
import type { ServerKey } from '../../contracts/identity';
import { isRecord } from '../../contracts/json';
import { failure, messageOf } from '../../contracts/problem';
import { revisionIn } from '../../contracts/savedCalls';
import { unmask } from '../../trust/redaction';
import type { Workspace } from '../types';
import type { Arguments } from './types';

/** What a form holds. With `repeats`, its masks stand for the credentials of a saved call, or of one in Activity. */
export interface TypedArguments {
  readonly serverKey: ServerKey;
  readonly toolName: string;
  readonly json: string;
  readonly repeats?: string;
}

/** Fails if a mask would be sent in a credential's place. */
export async function argumentsToSend(workspace: Workspace, typed: TypedArguments): Promise<Arguments> {
  const args = await withCredentials(workspace, typed);
  return revisionIn(typed.repeats) === undefined ? args : (unmask(args, undefined, undefined) as Arguments);
}

/** A teammate's masks stay as they are. */
export function argumentsToSave(workspace: Workspace, typed: TypedArguments): Promise<Arguments> {
  return withCredentials(workspace, typed).catch((error: unknown) => {
    throw failure('config', messageOf(error).replace('Nothing was sent', 'Nothing was saved'));
  });
}

async function withCredentials(
  workspace: Workspace,
  { serverKey, toolName, json, repeats }: TypedArguments,
): Promise<Arguments> {
  const args = parseExact(json);
  if (!isRecord(args)) throw failure('config', 'The arguments must be a JSON object.');
  if (repeats === undefined) return args;
  const revision = revisionIn(repeats);
  return revision === undefined
    ? workspace.activity.argumentsToRepeat(repeats, { serverKey, toolName }, args)
    : (await workspace.savedCalls()).withCredentials(serverKey, revision, toolName, args);
}
