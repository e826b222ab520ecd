import type { Stored } from './stored';

export const CLIENT_IDS = ['claude-code', 'codex', 'gemini', 'cursor', 'claude-desktop'] as const;
export type ClientId = (typeof CLIENT_IDS)[number];

export const CLIENT_STATE_WORDS = {
  missing: 'Not found',
  unconnected: 'Not connected',
  connected: 'Connected',
  /** Its entry starts another installation, names another folder or lacks a setting. */
  different: 'Set up differently',
  bridge: 'Uses the bridge',
  /** Its file cannot be read or changed. */
  blocked: 'Cannot be connected',
} as const;

export interface ClientStatus {
  readonly id: ClientId;
  readonly name: string;
  /** Its config file. */
  readonly path: string;
  readonly state: keyof typeof CLIENT_STATE_WORDS;
  /** Why it is blocked. */
  readonly problem?: string;
}

export type ClientAction = 'connect' | 'disconnect';

/** A change to a client's config. It shows Patchbay's entry alone, and of that only what holds no credential. */
export interface ClientPreview {
  readonly path: string;
  readonly removed?: string;
  readonly added?: string;
  readonly notes: readonly string[];
  /** Stands for the file as it was read and as it would be written. Missing when there is nothing to change. */
  readonly token?: string;
}

export interface AgentConnection extends Stored<'connection'> {
  readonly id: string;
}

export const WHAT_TURNING_ON_MEANS =
  'Agents, and any other program that you run, can then call the tools of your approved servers. They never see a secret, and their calls show in Activity. You can turn this off again in the settings.';
