import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { version } from '../../package.json';
import { launcherPath } from '../../src/agentSetup/launcher';
import { until, useEditor, writeFiles } from './support';
import { seriousViolations } from './support/accessibility';

const KEY = 'canary-key-of-another-entry';
const CLAUDE = JSON.stringify({ starts: 1, mcpServers: { a: { command: 'a', env: { TOKEN: KEY } } } });

describe('the Agents view', () => {
  const editor = useEditor({
    homeFiles: { '.claude.json': CLAUDE, '.gemini/settings.json': '{,' },
    env: { CLAUDE_CONFIG_DIR: '', CODEX_HOME: '', GEMINI_CLI_HOME: '' },
  });
  let view: FrameLocator;
  let config: string;
  before(async () => {
    config = join(editor.profile.home, '.claude.json');
    view = await editor.sidebar();
    await editor.command('patchbay.showAgents');
  });

  const button = (name: string) => view.getByRole('button', { name });
  const shows = (client: string, text: string) =>
    view.getByRole('listitem', { name: client }).getByText(text, { exact: true }).waitFor();
  const isTurnedOn = () =>
    editor.run(({ vscode }) => vscode.workspace.getConfiguration().get('patchbay.terminalAgents'));

  it('says why a file cannot be read, until it is mended', async () => {
    await view.getByText(/settings\.json cannot be read.*Line 1/).waitFor();
    writeFiles(editor.profile.home, { '.gemini/settings.json': {} });
    await shows('Gemini CLI', 'Not connected');
  });

  it('shows the change, and what turning agents on means, and does neither on Cancel', async () => {
    await button('Connect Claude Code').click();
    assert.match(await view.getByRole('group', { name: 'Adds' }).innerText(), /^"patchbay": \{\n.*"command"/);
    assert.deepEqual(await seriousViolations(view), []);
    await view.getByText('any other program that you run').waitFor();
    await button('Cancel').click();
    await button('Connect Claude Code').waitFor();
    assert.equal(readFileSync(config, 'utf8'), CLAUDE);
    assert.equal(await isTurnedOn(), false);
  });

  it('leaves a file alone that has changed since the preview, and then writes an entry that starts', async () => {
    const changed = CLAUDE.replace('1', '2');
    await button('Connect Claude Code').click();
    await button('Turn On and Write Change').waitFor();
    writeFileSync(config, changed);
    await button('Turn On and Write Change').click();
    await view.getByText('has changed since the preview').waitFor();
    assert.equal(readFileSync(config, 'utf8'), changed);

    await view.locator('vscode-button:not([disabled])', { hasText: 'Write Change' }).click();
    await shows('Claude Code', 'Connected');
    assert.equal(await isTurnedOn(), true);
    const entry = JSON.parse(readFileSync(config, 'utf8')).mcpServers.patchbay;
    assert.deepEqual(entry, { command: launcherPath(editor.storage, process.platform), args: ['mcp'] });
    assert.equal(spawnSync(`"${entry.command}" --version`, { shell: true, encoding: 'utf8' }).stdout.trim(), version);
    assert.ok(!JSON.stringify(await editor.webviewMessages()).includes(KEY));
  });

  it('warns while agents are turned off, and disconnects', async () => {
    await editor.setSetting('patchbay.terminalAgents', false);
    await view.getByText('Terminal agents are turned off').waitFor();
    await button('Disconnect Claude Code').click();
    await button('Write Change').click();
    await shows('Claude Code', 'Not connected');
    assert.equal(readFileSync(config, 'utf8'), CLAUDE.replace('1', '2'));
  });

  it('lists a connection as text, until its process is killed', async () => {
    const host = spawn(process.execPath, ['-e', 'process.stdin.resume()']);
    const data = { pid: host.pid, client: '<b>Codex</b>', folder: editor.workspace, startedAt: 1, running: ['a', 'b'] };
    writeFiles(join(editor.storage, 'agents', 'connections'), { '1.json': { version: 1, data }, '2.json': '{"vers' });
    const list = view.getByRole('list', { name: 'Running agents' });
    assert.match(await list.getByRole('listitem').innerText(), /^<b>Codex<\/b>[^]*In workspace · runs a, b$/);
    host.kill('SIGKILL');
    await view.getByText('No agent is using Patchbay.').waitFor();
  });

  it("gives the editor's terminals the command, on the editor's storage", async () => {
    await editor.run(({ vscode }) => vscode.window.createTerminal().sendText('patchbay connect gemini --yes'));
    await shows('Gemini CLI', 'Connected');
  });

  it('installs the command for other terminals', async function () {
    // There it would go into the real user's folder.
    if (process.platform === 'win32') this.skip();
    const path = join(editor.profile.home, '.local', 'bin', 'patchbay');
    await button('Install It for Other Terminals').click();
    await until('the command', () => existsSync(path));
    await editor.notification('to your PATH').waitFor();
    assert.equal(spawnSync(path, ['--version'], { encoding: 'utf8' }).stdout.trim(), version);
  });
});
