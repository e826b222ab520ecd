import type { ServerNotification } from '../connection/types';
import type { Scope } from '../contracts/identity';
import type { Settings } from '../contracts/settings';
import type { Vault } from '../trust/vault';
import type { ManagedServer } from './server';
import type { ManagerHost } from './types';

/** What the servers of one window share. */
export interface ManagerContext {
  readonly host: ManagerHost;
  readonly vault: Vault;
  settings(): Settings;
  /** The scopes that are workspace folders. */
  folders(): readonly Scope[];
  shareCredential(value: string): void;
  /** Masks the credentials of all servers: one may come across another's in a file or a page. */
  redactShared(text: string): string;
  changed(server: ManagedServer): void;
  notified(server: ManagedServer, notification: ServerNotification): void;
}
