import type * as vscode from 'vscode';
import type { Log } from '../contracts/ports';
import type { Core, Workspace } from '../workspace/types';

/** What each editor feature is given when it registers. */
export interface EditorContext {
  readonly extension: vscode.ExtensionContext;
  readonly core: Core;
  readonly workspace: Workspace;
  /** Resolves once the config files have been read for the first time. */
  readonly ready: Promise<void>;
  /** Resolves after activation, for work that should not hold that up. */
  readonly activated: Promise<void>;
  readonly log: Log;
  readonly version: string;
}
