import * as vscode from 'vscode';
import type { Log } from '../contracts/ports';
import { revealInvisible } from '../contracts/text';

/** Patchbay's own output channel and one for each server. Each opens at its first line. */
export class Logs implements vscode.Disposable {
  private readonly channels = new Map<string, vscode.LogOutputChannel>();
  private isDisposed = false;

  readonly main = this.logTo('Patchbay');

  of(label: string): Log {
    return this.logTo(channelName(label));
  }

  show(label: string): void {
    this.channel(channelName(label))?.show(true);
  }

  dispose(): void {
    this.isDisposed = true;
    for (const channel of this.channels.values()) channel.dispose();
  }

  private logTo(name: string): Log {
    const write = (level: keyof Log) => (message: string) => {
      try {
        this.channel(name)?.[level](message);
      } catch {
        // The editor closes its channels before the servers have stopped.
      }
    };
    return { info: write('info'), warn: write('warn'), error: write('error') };
  }

  private channel(name: string): vscode.LogOutputChannel | undefined {
    if (this.isDisposed) return undefined;
    const channel = this.channels.get(name) ?? vscode.window.createOutputChannel(name, { log: true });
    this.channels.set(name, channel);
    return channel;
  }
}

function channelName(label: string): string {
  return `Patchbay: ${revealInvisible(label)}`;
}
