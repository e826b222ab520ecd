import { credentialsInArguments } from '../../config/nestedCredentials';
import { stringifyExact } from '../../contracts/exactJson';
import { MASK } from '../../contracts/text';
import { decodeStored, encodeStored } from '../../storage/document';
import { digest } from '../../trust/digest';
import { redactJson } from '../../trust/redaction';
import { maskNumbers } from '../../trust/redaction/members';
import type { WorkspaceServer } from '../servers/server';
import type { Arguments } from './types';

/** Masks what is a credential by its key or shape, and those of every server: a file is no place for any of them. */
export function withoutCredentials(
  args: Arguments,
  server: WorkspaceServer,
  all: readonly WorkspaceServer[],
): Arguments {
  // A secret that is too short to be told from ordinary text still counts where it is a whole value.
  const secrets = new Set([...(server.assessed.assessment?.secrets.values() ?? [])].map((secret) => secret?.value));
  const masked = server.masks.forCall(credentialsInArguments(args)).redactArguments(args);
  return redactJson(maskNumbers(masked, secrets) as Arguments, (text) =>
    secrets.has(text) ? MASK : all.reduce((rest, { masks }) => masks.redactOwn(rest), text),
  );
}

export function holdsMask(args: Arguments): boolean {
  return stringifyExact(args).includes(MASK);
}

/** The name of a call's credentials among its server's values in the vault. */
export function slotOf(callName: string): string {
  return `call/${digest(callName)}`;
}

/** `content` is the digest of the call as its file has it. */
export function encodeCredentials(server: WorkspaceServer, content: string, args: Arguments): Promise<string> {
  return encodeStored('callCredentials', { content, target: targetOf(server), arguments: args });
}

/**
 * The call's arguments with their credentials, if those were entered for exactly this call, and this command or origin.
 * Otherwise a pulled change to either file could send them somewhere else.
 */
export async function readCredentials(
  server: WorkspaceServer,
  callName: string,
  content: string,
): Promise<Arguments | undefined> {
  const slot = await server.vault.slots.find(slotOf(callName));
  const stored = slot && (await decodeStored('callCredentials', slot.value)).data;
  return stored?.content === content && stored.target === targetOf(server)
    ? (stored.arguments as Arguments)
    : undefined;
}

/** The command or origin that the server's calls go to. */
export function targetOf({ assessed }: WorkspaceServer): string | undefined {
  return assessed.assessment?.prepared?.wanted.target;
}
