import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type * as vscode from 'vscode';
import { Queue } from '../../contracts/async';
import type { AgentServer } from '../../gateway/agents/agentServer';
import { AgentRegistry } from '../../gateway/agents/registry';
import type { EditorContext } from '../context';
import { folderScopes } from '../workspace';
import { isTurnedOn } from './setting';

export function localFolders(): string[] {
  return folderScopes().map(({ folder }) => folder);
}

/** Listens for bridges and for the `patchbay` command, and saves the settings that a command needs without a window. */
export class AgentService implements vscode.Disposable {
  readonly registry: AgentRegistry;
  private readonly changes = new Queue();
  private server?: AgentServer;
  private isDisposed = false;

  constructor(private readonly context: EditorContext) {
    this.registry = new AgentRegistry(join(context.extension.globalStorageUri.fsPath, 'agents'));
  }

  /** Follows the settings and the workspace's folders. */
  update(): Promise<void> {
    void this.server?.dropShutOut();
    return this.changes.run(async () => {
      await this.context.activated;
      const { saveSettings, startListening } = await import('./listening');
      if (this.isDisposed) return;
      await saveSettings(this.context);
      if (isTurnedOn() || existsSync(this.registry.bridgePath))
        await this.registry.installBridge(this.context.extension.asAbsolutePath(join('dist', 'bridge.js')));
      if (this.server) await this.server.setFolders(localFolders());
      else this.server = await startListening(this.context, this.registry);
      if (this.isDisposed) this.dispose();
    });
  }

  dispose(): void {
    this.isDisposed = true;
    this.server?.dispose();
    this.server = undefined;
  }
}
