import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import type { ServerStatus } from '../../contracts/status';
import { describeMove, isMovedBehindSearch } from '../../workspace/published/notices';
import type { EditorContext } from '../context';
import { commandButton, tell } from '../tell';
import { ReviewOffers } from './reviewOffers';

/** Long enough for an edit's own approval, or an update's own review, to come first. */
const GRACE_MS = 3000;

/**
 * Keeps the context keys current, and notifies of what changes behind the user's back: a server that has lost its
 * approval, changed tools, and one that `auto` has put behind search.
 */
export function watchAttention({ workspace }: EditorContext): vscode.Disposable {
  const reviews = [
    new ReviewOffers(
      ({ approval }) => (approval?.changes.length ?? 0) > 0,
      (names) => `The configuration of ${names} has changed. It needs your approval to run.`,
      'patchbay.approve',
    ),
    new ReviewOffers(
      ({ changedTools }) => changedTools > 0,
      (names) => `Tools of ${names} are new or have changed.`,
      'patchbay.reviewToolChanges',
    ),
  ];
  const toldMoved = new Set<ServerKey>();
  let hasSettled = false;
  const keys = new Map<string, boolean>();
  let timer: NodeJS.Timeout | undefined;

  const setKey = (name: string, value: boolean): void => {
    if ((keys.get(name) ?? false) !== value) void vscode.commands.executeCommand('setContext', name, value);
    keys.set(name, value);
  };
  const newlyMoved = (): ServerStatus[] => {
    const servers = workspace
      .servers()
      .filter((server) => isMovedBehindSearch(server, workspace.settings) && !toldMoved.has(server.key));
    for (const { key } of servers) toldMoved.add(key);
    return servers;
  };
  const notify = (): void => {
    timer = undefined;
    for (const review of reviews) review.offer(workspace.servers());
    const moved = hasSettled ? newlyMoved() : [];
    const choose = commandButton(
      'Set Tool Exposure',
      'patchbay.setExposure',
      moved.length === 1 ? moved[0]?.key : undefined,
    );
    if (moved.length > 0) tell('info', describeMove(moved), choose);
  };
  const changes = workspace.onDidChangeAny(() => {
    setKey('patchbay.hasServers', workspace.servers().length > 0);
    setKey(
      'patchbay.hasTools',
      workspace.servers().some(({ toolCount }) => toolCount > 0),
    );
    // What is behind search when the window opens is no news. A second move is.
    if (!hasSettled) newlyMoved();
    hasSettled ||= workspace.servers().every(({ state }) => state !== 'starting');
    for (const { key, exposure } of workspace.servers()) if (exposure === 'direct') toldMoved.delete(key);
    for (const review of reviews) review.withdrawSettled(workspace.servers());
    timer ??= setTimeout(notify, GRACE_MS);
  });
  return new vscode.Disposable(() => {
    changes.dispose();
    clearTimeout(timer);
  });
}
