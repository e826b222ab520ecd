import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { TestClient } from '../integration/gateway/clients';
import { commitAll, git, gitStatus } from '../support/git';
import { digestOf, LEDGER_SANDBOX, LEDGER_SCRIPT, LEDGER_SOURCE, ledgerEntry, notesIn } from '../support/ledger';
import type { Note } from '../support/ledger';
import { HAS_SANDBOX, processesWith } from '../support/sandbox';
import { until, useEditor, writeFiles } from './support';

const KEYS = ['canary-together-first-5c1e9a', 'canary-together-second-b7d204'] as const;
const NEVER_MS = 2 ** 31 - 1;

const personalFile = (override: object) => ({
  '.patchbay/mcp.local.json': {
    version: 3,
    include: ['.mcp.json'],
    mcpServers: { notes: { env: { MODE: 'mine' }, sandbox: LEDGER_SANDBOX, ...override } },
  },
});

function checked(text: string, answer: string): Note {
  assert.ok(answer.startsWith(`{"text":"${text}","key":"[redacted]"`), answer);
  return JSON.parse(answer);
}

describe('an included, overridden, sandboxed server with a key, in a worktree', () => {
  before(function () {
    if (!HAS_SANDBOX) this.skip();
  });
  const editor = useEditor({
    settings: { 'patchbay.terminalAgents': true },
    files: {
      '.mcp.json': { mcpServers: { notes: ledgerEntry({ MODE: 'team', API_KEY: '${NOTES_API_KEY}' }) } },
      '.gitignore': '.claude\n',
      [LEDGER_SCRIPT]: LEDGER_SOURCE,
    },
  });
  const agent = new TestClient('legacy');
  after(() => agent.close());
  let worktree: string;
  /** All that the agent was told. */
  const answers: string[] = [];

  async function call(text: string, more: object = {}): Promise<string> {
    const answer = await agent.text('notes__note', { text, ...more }).catch((error: Error) => error.message);
    answers.push(answer);
    return answer;
  }

  const note = async (text: string) => checked(text, await call(text));

  /** A busy machine can take longer to reload than a call waits for it, and the call then says so. */
  async function noteOnceBack(text: string): Promise<Note> {
    const answer = await call(text);
    if (!answer.includes('only a window can read')) return checked(text, answer);
    await untilOffered();
    return note(text);
  }

  /** Resolves once the server has the call, which it never answers. */
  async function hold(text: string): Promise<{ ending: Promise<string> }> {
    const ending = call(text, { ms: NEVER_MS });
    await until(`the server to get "${text}"`, () => notesIn(worktree).some((each) => each.text === text));
    return { ending };
  }

  const enterKey = (key: string) => editor.enter(key, 'It is kept in');
  const reloadWindow = () => editor.replacingHost(() => editor.command('workbench.action.reloadWindow'));
  const untilOffered = () => until('the tool', async () => (await agent.toolNames()).includes('notes__note'));

  it('runs for the agent with the approval, the override and the key of the main checkout', async () => {
    commitAll(editor.workspace);
    worktree = join(editor.workspace, '.claude', 'worktrees', 'feature');
    git(editor.workspace, 'worktree', 'add', '--detach', worktree);
    editor.write(personalFile({}));
    await editor.approveAll();
    // Approving asks for the key. A second box would replace that one, perhaps after it was filled.
    await enterKey(KEYS[0]);
    await editor.server('notes', 'connected');

    const launcher = join(editor.storage, 'bin', 'patchbay');
    await until('the launcher', () => existsSync(launcher));
    await agent.connect({ command: launcher, args: ['mcp'], cwd: worktree, env: editor.profile.env });
    await untilOffered();
    const { mode, cwd, keyDigest, isSandboxed } = await note('first');
    assert.deepEqual([mode, cwd, keyDigest, isSandboxed], ['mine', worktree, digestOf(KEYS[0]), true]);
  });

  it('says of a call that the reload cut off that it may have run, and answers the next ones', async () => {
    const { ending } = await hold('cut off');
    const reloading = reloadWindow();
    assert.match(await ending, /may have run/);
    await Promise.all(['during 1', 'during 2', 'during 3'].map(noteOnceBack));
    await reloading;
    await note('after the reload');
  });

  it('ends a call when the key is replaced, and makes the next one with the new key', async () => {
    const { ending } = await hold('old key');
    await Promise.all([editor.command('patchbay.setSecret', 'notes', 'NOTES_API_KEY'), enterKey(KEYS[1])]);
    assert.match(await ending, /secrets has changed.*may have run/s);
    assert.equal((await note('new key')).keyDigest, digestOf(KEYS[1]));
  });

  it('waits for approval of an override that was edited while the window was away', async () => {
    await editor.reload(() => editor.write(personalFile({ env: { MODE: 'edited' }, dev: { watch: 'server/**' } })));
    await until('the reason', async () => (await call('unapproved')).includes('patchbay approve notes'));
    await editor.approveAll();
    await untilOffered();
    assert.equal((await note('approved')).mode, 'edited');
  });

  it("follows a save of the worktree's code, also one during a reload", async () => {
    const save = (edition: string) =>
      writeFiles(worktree, { [LEDGER_SCRIPT]: LEDGER_SOURCE.replace("'first'", `'${edition}'`) });
    let tries = 0;
    save('second');
    await until('the new code', async () => (await note(`saved ${++tries}`)).edition === 'second');
    const { ending } = await hold('watched');
    const reloading = reloadWindow();
    assert.match(await ending, /may have run/);
    save('third');
    assert.equal((await noteOnceBack('saved meanwhile')).edition, 'third');
    await reloading;
  });

  it('has run each call once and in the worktree, and leaves no process and no key', async () => {
    await agent.close();
    await until("the agent's server to end", () => processesWith(worktree).length === 0);
    await editor.closeWindow();
    await until("the window's server to end", () => processesWith(join(editor.workspace, LEDGER_SCRIPT)).length === 0);

    const received = notesIn(worktree).map(({ text }) => text);
    assert.deepEqual(received, [...new Set(received)]);
    assert.equal(received.length, answers.filter((answer) => /^\{|may have run/.test(answer)).length);
    assert.ok(notesIn(worktree).every(({ isSandboxed }) => isSandboxed));
    assert.equal(gitStatus(editor.workspace), '');
    assert.equal(gitStatus(worktree), ` M ${LEDGER_SCRIPT}\n?? ledger/calls.jsonl\n`);
    for (const key of KEYS) {
      assert.deepEqual(await editor.leaksOf(key), []);
      assert.ok(!JSON.stringify([answers, agent.notifications]).includes(key));
    }
  });
});
