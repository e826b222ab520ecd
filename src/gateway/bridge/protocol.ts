// What a window and the bridge agree on. Both ends of a connection can come from different releases.
import { createHmac } from 'node:crypto';
import { isRecord, parseJsonOrUndefined } from '../../contracts/json';

export const BRIDGE_VERSION = 1;

/** All in one owner-only folder. The bridge finds the others from its own place. */
export const BRIDGE_FILES = { script: 'bridge.cjs', agents: 'agents.json', windows: 'windows' } as const;

export interface Agent {
  /** In the client's config. It grants nothing without the token. */
  readonly id: string;
  /** Shown in Activity. */
  readonly name: string;
  readonly token: string;
  /** The one server that it may use. Without it, the agent gets the search pair over all servers. */
  readonly server?: { readonly key: string; readonly label: string };
  readonly createdAt: number;
}

export interface WindowRecord {
  readonly pid: number;
  readonly port: number;
  readonly nonce: string;
  readonly folders: readonly string[];
  readonly startedAt: number;
}

/** The bridge's first line. After the window's `Welcome`, both sides speak MCP as over stdio. */
export interface Hello {
  readonly version: number;
  readonly agent: string;
  readonly proof: string;
}

export interface Welcome {
  /** Missing when the window does not accept the agent's proof. */
  readonly proof?: string;
  readonly refusal?: string;
}

/** The token never travels: after a crash, any local program may be listening on the window's old port. */
export function proofOf(side: 'bridge' | 'window', token: string, nonce: string): string {
  return createHmac('sha256', token).update(`${side} ${nonce}`).digest('base64url');
}

export function isAgentList(data: unknown): data is Agent[] {
  const isAgent = (agent: unknown): boolean =>
    isRecord(agent) && [agent.id, agent.name, agent.token].every((text) => typeof text === 'string');
  return Array.isArray(data) && data.every(isAgent);
}

export function isWindowRecord(data: unknown): data is WindowRecord {
  return (
    isRecord(data) &&
    [data.pid, data.port, data.startedAt].every(Number.isInteger) &&
    typeof data.nonce === 'string' &&
    Array.isArray(data.folders) &&
    data.folders.every((folder) => typeof folder === 'string')
  );
}

export function parseRecord(text: string): Record<string, unknown> | undefined {
  const value = parseJsonOrUndefined(text);
  return isRecord(value) ? value : undefined;
}
