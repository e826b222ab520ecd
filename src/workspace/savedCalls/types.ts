import type { Disposable, Event } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import type { SavedCall, SavedCallList, SkippedRestart } from '../../contracts/savedCalls';

export type Arguments = Record<string, unknown>;

export interface CallDraft {
  readonly name: string;
  readonly toolName: string;
  /** With their credentials. */
  readonly args: Arguments;
}

export interface RestartRunner {
  /** Makes one call and shows how it ended. The next waits for it. */
  run(call: SavedCall): Promise<unknown>;
  /** For each restart that has calls to run: without a reason, they are about to. */
  onRestart(skipped?: SkippedRestart): void;
}

/** The calls in the `calls.json` beside a server's `mcp.json`. One is named by its `revision`, and refused once it has changed. */
export interface SavedCalls {
  list(key: ServerKey): Promise<SavedCallList>;
  /** For whatever may change the list, in any window or program. */
  changesOf(key: ServerKey): Event<void>;
  /** A new call, or one in the place of the one that it `replaces`. */
  save(key: ServerKey, draft: CallDraft, replaces?: string): Promise<void>;
  rename(key: ServerKey, revision: string, name: string): Promise<void>;
  delete(key: ServerKey, revision: string): Promise<void>;
  /** Call it only for the user's own click. */
  setAfterRestart(key: ServerKey, revision: string, isOn: boolean): Promise<void>;
  /** `edited` began as the call's `json`. Each unchanged mask becomes its credential, where this machine has that. */
  withCredentials(key: ServerKey, revision: string, toolName: string, edited: Arguments): Promise<Arguments>;
  /** Hands the chosen calls to `runner` after each restart, in the file's order. */
  followRestarts(key: ServerKey, runner: RestartRunner): Disposable;
  /** Takes the calls along to a server's new name, or tells the user why they stay. */
  follow(rename: { readonly formerId: string; readonly to: ServerKey }): Promise<void>;
}
