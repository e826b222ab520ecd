import type { ConfigFiles } from '../config/files';
import type { Deferred } from '../contracts/deferred';
import type { Scope } from '../contracts/identity';
import type { Settings } from '../contracts/settings';
import type { Pool } from '../pool/pool';
import type { Vault } from '../trust/vault';
import type { ActivityLog } from './calls/activity';
import type { Host, Role, WarningAction } from './types';

/** What the workspaces of one host share. */
export interface HostContext {
  readonly host: Host;
  readonly configFiles: ConfigFiles;
  readonly vault: Deferred<Vault>;
  readonly pool: Deferred<Pool>;
  readonly activity: Deferred<ActivityLog>;
  /** For what the user has to know although it stops nothing. */
  warn(label: string, message: string, action?: WarningAction): void;
}

/** What a workspace has before its first server. */
export interface FolderContext extends Omit<HostContext, 'vault' | 'pool' | 'activity'> {
  readonly role: Role;
  settings(): Settings;
  /** The scopes that are workspace folders. */
  folders(): readonly Scope[];
}

/** What the servers of one workspace share. */
export interface WorkspaceContext extends FolderContext {
  readonly vault: Vault;
  readonly pool: Pool;
  readonly activity: ActivityLog;
}
