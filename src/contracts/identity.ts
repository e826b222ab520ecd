/** A place with its own `mcp.json`: a workspace folder, or the user. */
export interface Scope {
  /** The folder's URI, or `user`. Part of every stored key. */
  readonly id: string;
  readonly name: string;
  /** The folder's native path. The user scope has none. */
  readonly folder?: string;
  readonly configPath: string;
  /** For an agent in a linked git worktree: the same folder of the main checkout, whose approvals it uses. */
  readonly checkout?: FolderScope;
}

export type FolderScope = Scope & { readonly folder: string };

export const USER_SCOPE_ID = 'user';

/** A server's scope and id as one opaque string. Secrets, approvals and permissions are stored under it. */
export type ServerKey = string;

export function serverKey(scopeId: string, id: string): ServerKey {
  return JSON.stringify([scopeId, id]);
}

export function scopeIdOf(key: ServerKey): string {
  return (JSON.parse(key) as [string, string])[0];
}

export function serverIdOf(key: ServerKey): string {
  return (JSON.parse(key) as [string, string])[1];
}
