import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { authoredEntry, MAIN, Project, sourceOf } from '../fixtures/authoredServer';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const search = (description: string, properties: object) => ({
  description,
  inputSchema: { type: 'object', properties: { query: { type: 'string' }, ...properties }, required: ['query'] },
});
const FIRST = { search: search('Finds a note by its title.', {}), legacy: 'Does it the old way.' };
const SECOND = {
  search: search('Finds notes by title or text.', { limit: { type: 'integer' } }),
  archive: 'Archives.',
};

describe('a watched server in the editor', () => {
  const editor = useEditor({
    files: {
      [MAIN]: sourceOf({ tools: FIRST }),
      '.patchbay/mcp.json': { version: 3, include: ['.cursor/mcp.json'], mcpServers: {} },
      '.cursor/mcp.json': { mcpServers: { notes: authoredEntry() } },
    },
    settings: { 'patchbay.toolChanges': 'hold' },
  });
  let view: FrameLocator;
  let workbench: FrameLocator;
  const row = () => view.getByRole('listitem', { name: 'notes', exact: true });
  const tab = (name: string) => view.getByRole('tab', { name, exact: true });
  const modelTool = (name: string) =>
    until(`${name} in lm.tools`, async () => (await editor.toolNames()).find((each) => each.endsWith(`notes_${name}`)));

  async function photograph(name: string) {
    for (const [theme, width] of [
      ['light', 220],
      ['dark', 420],
    ] as const) {
      await editor.setTheme(theme);
      await editor.setSidebarWidth(width);
      await view.locator(`body.vscode-${theme}`).waitFor();
      assert.deepEqual(await seriousViolations(view), []);
      await editor.screenshot(`${name}-${theme}`);
    }
  }

  it('brings a save to the model, the sidebar and the workbench with no click and no alarm', async () => {
    assert.match((await editor.approveAll()).join(), /Watches/);
    await editor.directTool('notes', 'search');
    view = await editor.sidebar();
    await tab('Tools').click();
    workbench = await editor.workbench('notes');

    await editor.run(
      async ({ vscode }, name, text) => {
        const uri = vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0]!.uri, name);
        const document = await vscode.workspace.openTextDocument(uri);
        const edit = new vscode.WorkspaceEdit();
        edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), text);
        await vscode.workspace.applyEdit(edit);
        await document.save();
      },
      MAIN,
      sourceOf({ tools: SECOND, version: 'v2' }),
    );
    assert.equal((await editor.invokeTool(await modelTool('archive'))).text, 'v2');
    await editor.workbench('notes');
    await workbench.getByRole('option', { name: /^archive/ }).waitFor();
    for (const page of [view, workbench]) {
      await page.getByText('1 added, 1 changed, 1 removed').waitFor();
      await page.getByRole('group', { name: 'Input schema of search' }).getByText('"limit"').waitFor();
    }
    assert.equal((await editor.server('notes')).changedTools, 0);
    assert.deepEqual(await seriousViolations(workbench), []);
    await photograph('watch-own-change');
  });

  it('shows each change that no save is behind, and accepts it by keyboard', async () => {
    const tool = await modelTool('search');
    for (const word of ['First', 'Second']) {
      const run = `tools[1].description = "${word}."; send({ method: "notifications/tools/list_changed" })`;
      await editor.invokeTool(tool, { query: '', run });
      await view.getByRole('list', { name: 'Changes to review' }).locator('ins', { hasText: word }).waitFor();
      await view.getByText('withheld until you accept').waitFor();
      await workbench.getByText('withheld until you accept').waitFor();
      assert.equal(await workbench.getByText('new or changed').count(), 1);
      if (word === 'First') await photograph('watch-review');
      await view.getByRole('button', { name: word === 'First' ? 'Accept All' : 'Accept archive' }).press('Enter');
      await until('the tool to return', async () => (await editor.server('notes')).toolCount === 2);
      await view.locator('.tool-changes:focus').waitFor({ state: 'attached' });
    }
  });

  it('shows a crash in its row until the next save', async () => {
    const project = new Project(editor.workspace);
    await tab('Servers').click();
    project.save({ tools: SECOND, prelude: 'notDefinedYet();' });
    await row().getByText('Failed, waits for a save').waitFor();
    await row().getByText('notDefinedYet is not defined').waitFor();
    await photograph('watch-crash');
    project.save({ tools: SECOND });
    await row().getByText('Connected').waitFor();
  });
});
