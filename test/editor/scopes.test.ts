import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { stdioServer } from '../support/servers';
import { until, useEditor, writeFiles, type EditorWindow } from './support';

const config = (servers: object) => ({ version: 3, mcpServers: servers });

describe('scopes', () => {
  const [first, second, personal] = [0, 1, 2].map(() => stdioServer({ tools: ['echo'] }));
  const withSecret = { env: { TOKEN: '${secret:token}' } };
  const editor = useEditor({
    folders: {
      api: { '.patchbay/mcp.json': config({ db: { ...first.entry, ...withSecret } }) },
      web: { '.patchbay/mcp.json': config({ db: { ...second.entry, ...withSecret } }) },
    },
  });
  let other: EditorWindow;

  const inScope = (name: string, id: string, state: string, window: EditorWindow = editor) =>
    until(`${id} of ${name} to be ${state}`, async () =>
      (await window.servers()).find(
        (server) => server.scope.name === name && server.id === id && server.state === state,
      ),
    );

  async function approveWithSecret(key: string) {
    const approving = editor.command('patchbay.approve', key);
    await editor.answerDialog('Approve');
    await editor.enter('a long enough value', 'token');
    await approving;
  }

  it('gives two folders that use one id their own approval, secret and tool names', async () => {
    await approveWithSecret((await inScope('api', 'db', 'needs-approval')).key);
    const api = await inScope('api', 'db', 'connected');
    const web = await inScope('web', 'db', 'needs-approval');
    assert.deepEqual([web.secrets[0].isSet, second.pids()], [false, []]);
    assert.match(`${api.label} ${web.label}`, /api.*web/);

    await approveWithSecret(web.key);
    await inScope('web', 'db', 'connected');
    const names = await editor.run(({ patchbay }) => patchbay.tools().tools.map(({ name }) => name));
    assert.match(names.sort().join(' '), /^mcp__\S*api\S* mcp__\S*web\S*$/);
  });

  it("shadows the user's server visibly, with neither its secret nor its approval", async () => {
    const notes = { ...personal.entry, ...withSecret };
    writeFiles(editor.storage, { 'mcp.json': config({ notes }) });
    await approveWithSecret((await inScope('User', 'notes', 'needs-approval')).key);
    await inScope('User', 'notes', 'connected');

    editor.write({ '.patchbay/mcp.json': config({ notes }) });
    await inScope('User', 'notes', 'shadowed');
    assert.equal((await inScope('api', 'notes', 'needs-approval')).secrets[0].isSet, false);
    await until('the shadowed server to end', () => personal.running().length === 0);
    await (await editor.sidebar()).getByText('Shadowed').first().waitFor();
  });

  it('says which machine runs the servers of a remote workspace', async () => {
    const isRemote = await editor.run(({ vscode }) => vscode.env.remoteName !== undefined);
    const where = (await editor.sidebar()).getByText(`Servers run on ${hostname()}.`);
    assert.equal(await where.count(), isRemote ? 1 : 0);
  });

  it('keeps two windows on one folder in step, and loses no edit', async () => {
    other = await editor.openWindow(editor.workspace);
    await inScope('User', 'notes', 'shadowed', other);
    const addFive = (window: EditorWindow, prefix: string) =>
      window.run(async ({ patchbay }, prefix) => {
        const added: string[] = [];
        for (let n = 0; n < 5; n++)
          added.push(...(await patchbay.importServers(`"${prefix}${n}": { "command": "x" }`)).added);
        return added;
      }, prefix);
    const added = (await Promise.all([addFive(editor, 'left'), addFive(other, 'right')])).flat();
    assert.equal(added.length, 10);
    const saved = JSON.parse(readFileSync(join(editor.workspace, '.patchbay', 'mcp.json'), 'utf8'));
    assert.deepEqual(Object.keys(saved.mcpServers).sort(), [...added, 'notes'].sort());

    await editor.server('right4');
    await other.command('patchbay.disable', 'right4');
    await editor.server('right4', 'disabled');
    await editor.closeWindow(other);
  });

  it("serves the user's file, and imports into it, in a window with no folder", async () => {
    await editor.replacingHost(() => editor.command('workbench.action.closeFolder'));
    await until("only the user's server", async () => (await editor.servers()).map(({ id }) => id).join() === 'notes');
    const { added } = await editor.run(({ patchbay }) => patchbay.importServers('files-mcp --root ${workspaceFolder}'));
    assert.deepEqual(added, ['files']);
    const { scope, problem } = await editor.server('files', 'failed');
    assert.equal(scope.configPath, join(editor.storage, 'mcp.json'));
    assert.match(problem!.message, /\$\{workspaceFolder\}.*no folder is open/);
  });
});
