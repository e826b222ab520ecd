import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, git, gitStatus } from '../../support/git';
import { digestOf, LEDGER_SANDBOX, LEDGER_SCRIPT, LEDGER_SOURCE, ledgerEntry, notesIn } from '../../support/ledger';
import { HAS_SANDBOX, probeEntry } from '../../support/sandbox';
import { until } from '../../support/servers';
import type { TestClient } from '../gateway/clients';
import { put } from '../sandbox/support';
import { useMachines, type Machine } from './machine';

const KEY = 'the-first-key-0123';
const NEVER_MS = 2 ** 31 - 1;
const TEAM_ENTRY = ledgerEntry({ MODE: 'team', API_KEY: '${NOTES_API_KEY}' });

function override({ folder }: Machine, notes: object): void {
  const mcpServers = { notes: { env: { MODE: 'mine' }, sandbox: LEDGER_SANDBOX, ...notes } };
  put(folder, { '.patchbay/mcp.local.json': JSON.stringify({ version: 3, include: ['.mcp.json'], mcpServers }) });
}

async function note(agent: TestClient) {
  const answer = await agent.text('notes__note', { text: 'a' });
  assert.match(answer, /^\{/);
  return JSON.parse(answer);
}

describe('a sandboxed server of an agent in a worktree', () => {
  before(function () {
    if (!HAS_SANDBOX) this.skip();
  });
  const start = useMachines();

  async function startProject(notes: object = {}) {
    const machine = await start('a window', {});
    const { folder, window } = machine;
    put(folder, { '.mcp.json': JSON.stringify({ mcpServers: { notes: TEAM_ENTRY } }), [LEDGER_SCRIPT]: LEDGER_SOURCE });
    commitAll(folder);
    const worktree = join(window.root, 'feature');
    git(folder, 'worktree', 'add', '--detach', worktree);
    override(machine, notes);
    await window.workspace.reload();
    await window.workspace.edits.setSecret(window.key('notes'), 'NOTES_API_KEY', KEY);
    await window.approveAll();
    return { machine, worktree };
  }

  it("ends a call when the main checkout's override is edited, and goes on after an approval in the worktree", async () => {
    const { machine, worktree } = await startProject();
    const agent = await machine.agent([], { cwd: worktree });
    const calling = agent.text('notes__note', { text: 'held', ms: NEVER_MS });
    await until(() => notesIn(worktree).length === 1);
    override(machine, { env: { MODE: 'edited' } });
    assert.match(await calling, /has changed.*may have run.*patchbay approve notes/);
    const { code, output } = await machine.type(['approve', 'notes'], [[/run\?/, 'y\r']], { cwd: worktree });
    assert.equal(code, 0, output);
    await until(async () => (await agent.toolNames()).length > 0);
    const { mode, keyDigest } = await note(agent);
    assert.deepEqual([mode, keyDigest], ['edited', digestOf(KEY)]);
    await machine.window.state('notes', 'connected');
  });

  it('takes a key that is replaced from the worktree', async () => {
    const { machine, worktree } = await startProject();
    const agent = await machine.agent([], { cwd: worktree });
    await note(agent);
    const { code, stderr } = await machine.run(['secret', 'notes'], { cwd: worktree, stdin: 'the-second-key-4567\n' });
    assert.equal(code, 0, stderr);
    assert.equal((await note(agent)).keyDigest, digestOf('the-second-key-4567'));
  });

  it("follows the main checkout's choice of who runs the included file", async () => {
    const { machine, worktree } = await startProject();
    const agent = await machine.agent([], { cwd: worktree, name: 'claude-code' });
    assert.deepEqual(await agent.toolNames(), []);
    const { code, stderr } = await machine.run(['include', '.mcp.json', '--run-by', 'patchbay']);
    assert.equal(code, 0, stderr);
    await until(async () => (await agent.toolNames()).length > 0);
  });

  it('runs from an included file that only the main checkout has', async () => {
    const { machine, worktree } = await startProject();
    rmSync(join(worktree, '.mcp.json'));
    assert.equal((await note(await machine.agent([], { cwd: worktree }))).cwd, worktree);
  });

  it('says of a call that it may have run when the window ends its servers first', async () => {
    const { machine, worktree } = await startProject();
    const calling = (await machine.agent([], { cwd: worktree })).text('notes__note', { text: 'held', ms: NEVER_MS });
    await until(() => notesIn(worktree).length === 1);
    await machine.window.core.dispose();
    assert.match(await calling, /may have run/);
  });

  it('moves to a window that has just opened with its next call, if it waits for the key', async () => {
    const { machine, worktree } = await startProject();
    await machine.closeWindow();
    const agent = await machine.agent([], { cwd: worktree });
    assert.match(await agent.text('notes__note'), /only a window can read/);
    await machine.openWindow();
    assert.equal((await note(agent)).keyDigest, digestOf(KEY));
  });

  it('keeps what git checks out there during a call', async () => {
    const machine = await start('a window', { servers: { a: probeEntry({ write: ['${workspaceFolder}'] }) } });
    const worktree = machine.addWorktree(join('..', 'feature'));
    put(machine.folder, { '.mcp.json': '{}' });
    commitAll(machine.folder);
    const script = 'touch began; until [ -e done ]; do sleep 0.02; done';
    const calling = (await machine.agent([], { cwd: worktree })).text('a__run', {
      command: 'sh',
      args: ['-c', script],
    });
    await until(() => existsSync(join(worktree, 'began')));
    git(worktree, 'checkout', '--detach', git(machine.folder, 'rev-parse', 'HEAD').trim());
    put(worktree, { done: '' });
    assert.doesNotMatch(await calling, /sandbox/);
    assert.doesNotMatch(gitStatus(worktree), / D /);
  });
});
