import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import type { ServerStatus } from '../../contracts/status';
import { count } from '../../contracts/text';
import { commandLink, plainMessage } from '../plainText';

/** Notifies once of servers that wait for a review, and takes that back when they no longer do, wherever it was done. */
export class ReviewOffers {
  /** The servers that have been named and still wait, each with the way to close its notification. */
  private told = new Map<ServerKey, () => void>();

  constructor(
    private readonly waits: (server: ServerStatus) => boolean,
    private readonly describe: (names: string) => string,
    private readonly command: string,
  ) {}

  offer(servers: readonly ServerStatus[]): void {
    const untold = servers.filter((server) => this.waits(server) && !this.told.has(server.key));
    const [first, ...others] = untold;
    if (!first) return;
    const names = `the MCP server "${first.label}"${others.length > 0 ? ` and ${count(others.length, 'other')}` : ''}`;
    const review = commandLink('Review', others.length > 0 ? 'patchbay.showServers' : this.command, first.key);
    const title = `${plainMessage(this.describe(names))} ${review}`;
    // Progress is the one kind of notification that an extension can close.
    void vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (progress, dismissal) =>
        new Promise<void>((close) => {
          // Nothing is under way, so its bar stands still.
          progress.report({ increment: 100 });
          dismissal.onCancellationRequested(() => close());
          for (const { key } of untold) this.told.set(key, close);
        }),
    );
  }

  withdrawSettled(servers: readonly ServerStatus[]): void {
    if (this.told.size === 0) return;
    const waiting = new Set(servers.filter(this.waits).map(({ key }) => key));
    const shown = new Set(this.told.values());
    this.told = new Map([...this.told].filter(([key]) => waiting.has(key)));
    for (const close of this.told.values()) shown.delete(close);
    for (const close of shown) close();
  }
}
