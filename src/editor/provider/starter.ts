import * as vscode from 'vscode';

/** Not public API. Without it, the editor connects when the next chat message is sent. */
const START_COMMAND = 'workbench.mcp.startServer';
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2_000;
const PATIENCE_MS = 120_000;

/**
 * Asks the editor to connect to definitions, so that their tools appear without a chat message. The editor learns of
 * a definition some time after it is published and ignores the command until then, so this asks until it connects.
 */
export class Starter implements vscode.Disposable {
  /** When to give up, by label. */
  private readonly waiting = new Map<string, number>();
  private timer?: NodeJS.Timeout;

  constructor(private readonly extensionId: string) {}

  start(label: string): void {
    this.waiting.set(label, Date.now() + PATIENCE_MS);
    this.askAfter(FIRST_PAUSE_MS);
  }

  forget(label: string): void {
    this.waiting.delete(label);
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.waiting.clear();
  }

  private askAfter(pauseMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const [label, deadline] of this.waiting) {
        if (Date.now() > deadline) this.forget(label);
        else this.ask(label);
      }
      if (this.waiting.size > 0) this.askAfter(Math.min(pauseMs * 1.1, LONGEST_PAUSE_MS));
    }, pauseMs);
  }

  private ask(label: string): void {
    vscode.commands
      .executeCommand(START_COMMAND, `${this.extensionId.toLowerCase()}/${label}`)
      .then(undefined, () => this.forget(label));
  }
}
