import * as vscode from 'vscode';
import { Queue, withDeadline } from '../../contracts/async';

/** Not public API. Without it, the editor connects when the next chat message is sent. */
const START_COMMAND = 'workbench.mcp.startServer';
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2_000;
const UNHURRIED_MS = { least: 3_000, most: 20_000 };
const PATIENCE_MS = 120_000;
const LONGEST_TURN_MS = 200;

/**
 * Asks the editor to connect to definitions, so that their tools appear without a chat message. The editor learns of
 * a definition some time after it is published and ignores the command until then, so this asks until it connects.
 */
export class Starter implements vscode.Disposable {
  private readonly waiting = new Map<string, { readonly since: number; readonly isUrgent: boolean }>();
  private readonly turns = new Queue();
  private readonly inLine = new Set<string>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly extensionId: string,
    private readonly areServersStarting: () => boolean,
  ) {}

  /** A definition without direct tools can wait until the window has opened and the servers have started. */
  start(label: string, { isUrgent = true } = {}): void {
    this.waiting.set(label, { since: performance.now(), isUrgent });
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
      const unhurriedMs = this.areServersStarting() ? UNHURRIED_MS.most : UNHURRIED_MS.least;
      for (const [label, { since, isUrgent }] of this.waiting) {
        if (!isUrgent && this.inLine.has(label)) continue;
        const waited = performance.now() - since;
        if (waited > PATIENCE_MS) this.forget(label);
        else if (isUrgent) void this.ask(label);
        else if (waited >= unhurriedMs) this.askInTurn(label);
      }
      if (this.waiting.size > 0) this.askAfter(Math.min(pauseMs * 1.1, LONGEST_PAUSE_MS));
    }, pauseMs);
  }

  /** The editor connects from the extension host, which a hundred connections at once would block. */
  private askInTurn(label: string): void {
    this.inLine.add(label);
    void this.turns.run(async () => {
      if (this.waiting.has(label)) await withDeadline(this.ask(label), LONGEST_TURN_MS, () => undefined);
      this.inLine.delete(label);
    });
  }

  private ask(label: string): Thenable<unknown> {
    return vscode.commands
      .executeCommand(START_COMMAND, `${this.extensionId.toLowerCase()}/${label}`)
      .then(undefined, () => this.forget(label));
  }
}
