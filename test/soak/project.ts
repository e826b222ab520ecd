// The project that the agents work in: a repository with two worktrees, whose own servers all hold the canary.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commitAll, git } from '../support/git';
import { LEDGER_SANDBOX, LEDGER_SCRIPT, LEDGER_SOURCE, ledgerEntry } from '../support/ledger';
import { HAS_SANDBOX } from '../support/sandbox';
import type { TestWindow } from '../support/testWindow';

export const CANARY = 'canary-soak-key-4e7b19d3a6';

/** With no `share`, each agent has an instance of its own. */
export const LEDGERS: Record<string, { share?: boolean; sandbox?: object }> = {
  private: {},
  shared: { share: true },
  ...(HAS_SANDBOX && {
    privateSandboxed: { sandbox: LEDGER_SANDBOX },
    sharedSandboxed: { share: true, sandbox: LEDGER_SANDBOX },
  }),
};

/** Adds the ledgers to these servers, and starts all. Resolves to the main checkout and the worktrees. */
export async function setUpProject(window: TestWindow, servers: Record<string, object>): Promise<string[]> {
  const { folder, root, workspace } = window;
  const script = join(folder, LEDGER_SCRIPT);
  mkdirSync(dirname(script));
  writeFileSync(script, LEDGER_SOURCE);
  const ledgers = Object.entries(LEDGERS).map(([id, options]) => [
    id,
    { ...ledgerEntry({ MODE: id, API_KEY: '${secret:key}' }), ...options },
  ]);
  await window.write({ ...servers, ...Object.fromEntries(ledgers) });
  commitAll(folder);
  const worktrees = [join(folder, '.claude', 'worktrees', 'nested'), join(root, 'sibling')];
  for (const worktree of worktrees) git(folder, 'worktree', 'add', '--detach', worktree);
  for (const id of Object.keys(LEDGERS)) await workspace.edits.setSecret(window.key(id), 'key', CANARY);
  await window.approveAll();
  return [folder, ...worktrees];
}
