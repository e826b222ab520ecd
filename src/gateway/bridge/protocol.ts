// What a window and the bridge agree on. Both ends of a connection can come from different releases.
import { createHmac } from 'node:crypto';
import { parsingMessage } from '../../contracts/exactJson';
import { isRecord } from '../../contracts/json';
import type { Problem } from '../../contracts/problem';
import { atOnce } from '../../contracts/steps';
import type { Stored } from '../../contracts/stored';

export const BRIDGE_VERSION = 1;
export const COMMAND_VERSION = 1;

/** All in one owner-only folder. The bridge finds the others from its own place. */
export const BRIDGE_FILES = { script: 'bridge.cjs', agents: 'agents.json', windows: 'windows' } as const;

export type Agent = Stored<'agents'>[number];
export type WindowRecord = Stored<'window'>;

/**
 * The first line, of the bridge or of the command, to which `greet` adds a `proof`. What follows the window's `Welcome`
 * depends on which. A check that the window still answers has no version.
 */
export type Hello = { readonly version?: number } & (
  { readonly agent: string; readonly folder?: string } | { readonly command: unknown }
);

export interface Welcome {
  /** Missing when the window does not accept the caller's proof. */
  readonly proof?: string;
  readonly refusal?: string;
}

/** A window's last message to a bridge that it hangs up on, with a `reason`. */
export const FAREWELL = 'notifications/patchbay/farewell';

export const AGENTS_OFF: Problem = {
  kind: 'approval',
  message: 'Terminal agents are turned off. The user can turn on the setting patchbay.terminalAgents in VS Code.',
};

export function folderGone(path: string): string {
  return `${path} was removed or moved. Start the agent again in the folder that it should work in.`;
}

/** The token never travels: after a crash, any local program may be listening on the window's old port. */
export function proofOf(side: 'bridge' | 'window', token: string, nonce: string): string {
  return createHmac('sha256', token).update(`${side} ${nonce}`).digest('base64url');
}

export function parseRecord(text: string): Record<string, unknown> | undefined {
  const value = atOnce(parsingMessage(text));
  return isRecord(value) ? value : undefined;
}
