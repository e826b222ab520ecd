import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const PASSWORD = 'canary-hunter2-hunter2';
const properties = { title: { type: 'string', description: 'Shown in the list' }, password: { type: 'string' } };
const TOOLS = [
  { name: 'add_note', description: 'Adds a note.', inputSchema: { type: 'object', properties, required: ['title'] } },
  {
    name: 'notes.tag',
    description: 'Tags a note.',
    inputSchema: { type: 'object', properties: { tags: { type: 'array' } } },
  },
  'echo',
];

describe('the workbench', () => {
  const notes = stdioServer({ tools: TOOLS });
  const config = (mcpServers: object) => ({ '.patchbay/mcp.json': { version: 3, mcpServers } });
  const editor = useEditor({ files: config({ notes: notes.entry }) });
  let view: FrameLocator;

  const button = (name: string | RegExp) => view.getByRole('button', { name, exact: true });
  const field = (name: string) => view.getByRole('textbox', { name, exact: true });
  const heading = (name: string) => view.getByRole('heading', { name, exact: true });
  const press = (key: string) => editor.page.keyboard.press(key);
  const type = (text: string) => editor.page.keyboard.type(text);
  const savedText = () => readFileSync(join(editor.workspace, '.patchbay', 'calls.json'), 'utf8');
  const holds = (name: string, text: string) =>
    until(`"${text}" in ${name}`, async () => (await field(name).inputValue()) === text);
  const received = async (amount: number) => {
    await until(`${amount} calls`, () => notes.calls().length === amount);
    return notes.calls().at(-1)?.params?.arguments;
  };
  const assertAccessible = async () => assert.deepEqual(await seriousViolations(view), []);

  async function tabTo(target: Locator, key = 'Tab') {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
      assert.ok(presses < 30, `${key} does not reach ${target}`);
      await press(key);
    }
  }

  it('opens from the palette, and runs and saves a call by keyboard', async () => {
    await editor.approveAll();
    await editor.server('notes', 'connected');
    await editor.command('workbench.action.closeSidebar');
    await editor.command('workbench.action.quickOpen', '>Patchbay: Open Workbench');
    await editor.quickInput.getByText('Patchbay: Open Workbench').first().waitFor();
    await press('Enter');
    await editor.quickInput.getByText('Connected').waitFor();
    await press('Enter');
    view = await editor.workbench();
    await tabTo(view.getByRole('option', { name: /^add_note/ }));
    await press('ArrowDown');
    await heading('notes.tag').waitFor();
    await press('Home');
    await tabTo(field('title'));
    await type('Milk');
    await tabTo(field('password'));
    await type(PASSWORD);
    await press('Control+Enter');
    assert.deepEqual(await received(1), { title: 'Milk', password: PASSWORD });
    await tabTo(button('Save As…'));
    await press('Enter');
    await tabTo(field('Name of the call'));
    await press('Enter');
    await view.getByText('Enter a name.').waitFor();
    await assertAccessible();
    await editor.screenshot('workbench-save');
    await type('Shopping');
    await press('Enter');
    await tabTo(button('Run Shopping'), 'Shift+Tab');
    await press('Enter');
    assert.deepEqual(await received(2), { title: 'Milk', password: PASSWORD });
    await holds('password', '[redacted]');
    assert.match(savedText(), /"Shopping"[^]*"Milk"/);
  });

  it('runs a chosen call after a restart, as it was saved, and keeps what is typed', async () => {
    await tabTo(view.getByRole('checkbox', { name: 'Run after each restart' }));
    await press('Space');
    await button(/after restarts/).waitFor();
    await field('title').fill('Eggs');
    await editor.command('patchbay.restart', 'notes');
    assert.deepEqual(await received(3), { title: 'Milk', password: PASSWORD });
    await holds('title', 'Eggs');
    await button('Update').click();
    await button('Update').waitFor({ state: 'detached' });
    await until('the update', () => savedText().includes('Eggs'));
    await button('Run').click();
    assert.deepEqual(await received(4), { title: 'Eggs', password: PASSWORD });
    await button('Rename Call').click();
    await field('Name of the call').fill('Groceries');
    await press('Enter');
    await heading('Groceries').waitFor();
    await button(/^Groceries Done/).waitFor();
  });

  it('puts its panes side by side when wide, and one under the other when narrow', async () => {
    const panes = ['.workbench-lists', '.try-form', '.try-outcome', '.workbench-trace'];
    const size = editor.page.viewportSize();
    const follow = (axis: 'x' | 'y', length: 'width' | 'height') =>
      until(`the panes to follow each other along ${axis}`, async () => {
        const boxes = await Promise.all(panes.map(async (pane) => (await view.locator(pane).boundingBox())!));
        return boxes.slice(1).every((box, index) => box[axis] >= boxes[index]![axis] + boxes[index]![length] - 1);
      });
    for (const theme of ['light', 'dark'] as const) {
      await editor.setTheme(theme);
      await view.locator(`body.vscode-${theme}`).waitFor();
      await editor.page.setViewportSize({ width: 480, height: 800 });
      await follow('y', 'height');
      await editor.screenshot(`workbench-narrow-${theme}`);
      await editor.page.setViewportSize({ width: 1440, height: 800 });
      await follow('x', 'width');
      await editor.screenshot(`workbench-wide-${theme}`);
      await assertAccessible();
    }
    await editor.page.setViewportSize({ width: 360, height: 800 });
    await follow('y', 'height');
    await until("the header's buttons to share a line", async () => {
      const [check, edit] = await Promise.all([button(/^Check/).boundingBox(), button('Edit').boundingBox()]);
      return edit!.x >= check!.x + check!.width;
    });
    await editor.screenshot('workbench-narrowest');
    await editor.page.setViewportSize({ width: 800, height: 800 });
    await button(/^Check/).click();
    await editor.screenshot('workbench-medium');
    if (size) await editor.page.setViewportSize(size);
  });

  it('reports what would break elsewhere, and follows the server', async () => {
    await button('Check: 2 errors, 0 warnings').click();
    await view.getByRole('list', { name: 'Findings' }).getByText('#/properties/tags').waitFor();
    await view.getByRole('row', { name: /^add_note \d+$/ }).waitFor();
    await assertAccessible();
    await editor.screenshot('workbench-check');
    notes.update({ tools: [{ ...(TOOLS[0] as object), outputSchema: { type: 'object', required: ['id'] } }] });
    await button('Check: Nothing found').waitFor();
  });

  it('comes back after a reload, where the saved call still has its credential', async () => {
    await button(/^Groceries/).click();
    await holds('title', 'Eggs');
    await editor.replacingHost(() => editor.command('workbench.action.reloadWindow'));
    view = await editor.workbench();
    await holds('title', 'Eggs');
    await button('Run Groceries').click();
    assert.deepEqual(await received(5), { title: 'Eggs', password: PASSWORD });
    assert.deepEqual(await editor.leaksOf(PASSWORD), []);
  });

  it("says in a saved call's row that its result breaks the output schema", async () => {
    await button(/^Groceries Breaks its schema/).waitFor();
    await assertAccessible();
    await editor.screenshot('workbench-breach');
  });

  it('follows a hand edit, which loses the credential and the place after restarts', async () => {
    editor.write({ '.patchbay/calls.json': savedText().replace('Eggs', 'Pulled') });
    await holds('title', 'Pulled');
    await view.getByText('no longer runs after restarts').waitFor();
    await button('Run Groceries').click();
    await view.getByText('Nothing was sent').waitFor();
    await editor.screenshot('workbench-pulled');
  });

  it('follows a rename, and waits out a removal, with its form', async () => {
    await field('title').fill('Draft');
    await button('Edit').click();
    const sidebar = await editor.sidebar();
    await sidebar.getByRole('textbox', { name: 'Name', exact: true }).fill('memo');
    await sidebar.getByRole('button', { name: 'Save', exact: true }).click();
    await heading('memo').waitFor();
    await editor.page.getByRole('tab', { name: /^Workbench: memo/ }).waitFor();
    await view.getByRole('group', { name: 'Saved arguments' }).getByText('Pulled').waitFor();
    await button(/^Approve/).click();
    await holds('title', 'Draft');
    editor.write(config({}));
    await heading('This server is gone').waitFor();
    await assertAccessible();
    editor.write(config({ memo: notes.entry }));
    await holds('title', 'Draft');
    await button('Delete Call').click();
    await editor.answerDialog('Delete');
    await heading('Saved calls').waitFor({ state: 'detached' });
    assert.doesNotMatch(savedText(), /Groceries/);
  });
});
