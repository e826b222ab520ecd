import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator } from 'playwright-core';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const MARKUP = '<img src=x onerror=alert(1)> [quit](command:workbench.action.quit)';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
const TOOLS = [
  {
    name: 'book_room',
    description: 'Books a meeting room. It sends everyone an invitation.',
    inputSchema: {
      type: 'object',
      properties: {
        title: { type: 'string', description: 'What the meeting is about' },
        minutes: { type: 'integer', default: 30 },
        size: { enum: ['small', 'large'] },
        guests: { type: 'array', items: { type: 'string' } },
        password: { type: 'string' },
      },
      required: ['title'],
    },
  },
  {
    name: 'floor_plan',
    description: 'Draws the floor.',
    inputSchema: { type: 'object', properties: { marks: { type: 'array' } } },
    result: { content: [{ type: 'image', mimeType: 'image/png', data: PIXEL }], structuredContent: { rooms: 4 } },
  },
  { name: MARKUP, description: MARKUP, result: { content: [{ type: 'text', text: MARKUP }], isError: true } },
  { name: 'broken', inputSchema: { properties: { a: { $ref: 'elsewhere.json' } } } },
  'slow',
];

describe('the Tools, Try and Activity views', () => {
  const rooms = stdioServer({ tools: TOOLS });
  const huge = stdioServer({ tools: [], toolCount: 10_000 });
  const editor = useEditor({
    files: { '.patchbay/mcp.json': { version: 3, mcpServers: { rooms: rooms.entry, huge: huge.entry } } },
  });
  let view: FrameLocator;

  const button = (name: string | RegExp) => view.getByRole('button', { name, exact: true });
  const field = (name: string) => view.getByRole('textbox', { name, exact: true });
  const tab = (name: string) => view.getByRole('tab', { name, exact: true });
  const block = (name: string) => view.getByRole('group', { name, exact: true });
  const rowsOf = (name: string) => view.getByRole('list', { name, exact: true }).locator('> li');
  const untilRows = (name: string, amount: number) =>
    until(`${amount} rows`, async () => (await rowsOf(name).count()) === amount);
  const config = () => JSON.parse(readFileSync(join(editor.workspace, '.patchbay', 'mcp.json'), 'utf8')).mcpServers;
  const offered = async (id: string) => (await editor.server(id)).toolCount;
  const assertAccessible = async () => assert.deepEqual(await seriousViolations(view), []);
  const assertNoMarkup = async () => assert.equal(await view.locator('a, img[src="x"]').count(), 0);
  /** The second click goes from a page inside the tab to its top. */
  const showTab = (name: string) => tab(name).click({ clickCount: 2 });

  async function tryTool(name: string) {
    await showTab('Tools');
    await button(`Try ${name}`).click();
  }

  it('starts with empty states that lead on', async () => {
    view = await editor.sidebar();
    await tab('Activity').click();
    await button('Try a Tool').click();
    await view.getByText('No tools yet').waitFor();
    await editor.approveAll();
  });

  it('shows what tools cost, and what search saves', async () => {
    await view.getByText(/^4 direct tools\D+\d+ tokens/).waitFor();
    await view.getByText(/^10,000 tools behind search.* tokens saved/).waitFor();
  });

  it('opens a server to its tools, their parameters and why one is withheld', async () => {
    await button(/^rooms/).click();
    await view.getByText('Its input schema refers to "elsewhere.json"').waitFor();
    await button(/^book_room.*tokens/).click();
    await view.getByText('What the meeting is about').waitFor();
    await view.getByText('mcp__rooms__book_room').waitFor();
    await view.getByText(MARKUP, { exact: true }).waitFor();
    await assertNoMarkup();
    await assertAccessible();
  });

  it('switches one tool, and all of them', async () => {
    await view.getByRole('switch', { name: 'Offer book_room' }).click();
    await view.getByRole('switch', { name: 'Offer book_room', checked: false }).waitFor();
    assert.deepEqual(config().rooms.excludeTools, ['book_room']);
    await button('All Off: rooms').click();
    await until('no tool', async () => (await offered('rooms')) === 0);
    await button('All On: rooms').click();
    await until('all tools', async () => (await offered('rooms')) === 4);
    assert.equal(config().rooms.excludeTools, undefined);
  });

  it('searches 10,000 tools across servers, a page at a time', async () => {
    await field('Search tools').fill('huge tool_');
    await button('Show more (9,950 left)').click();
    await untilRows('Tools', 100);
    await field('Search tools').fill('invitation');
    await untilRows('Tools', 1);
    await button('Try book_room of rooms').waitFor();
    await button('Clear search').click();
  });

  it('runs a tool from its form, with errors at the field first', async () => {
    await tryTool('book_room');
    await field('minutes').fill('1.5');
    await button('Run').click();
    await view.getByText('Enter a value.').waitFor();
    await view.getByText('Enter a whole number').waitFor();
    assert.deepEqual(rooms.calls(), []);

    await field('title').fill('Planning');
    await field('minutes').fill('45');
    await field('guests').fill('ann\nbo');
    await view.getByRole('combobox', { name: 'size' }).selectOption('large');
    await button('Run').click();
    const { arguments: sent } = JSON.parse(await block('Text for the model').innerText());
    assert.deepEqual(sent, { title: 'Planning', minutes: 45, size: 'large', guests: ['ann', 'bo'] });
    await assertAccessible();
  });

  it('keeps the form and the JSON in step, also after leaving the view', async () => {
    await tab('JSON').click();
    assert.equal(JSON.parse(await field('Arguments as JSON').inputValue()).minutes, 45);
    await field('Arguments as JSON').fill('{"title": "Retro", "extra": 1}');
    await tab('Form').click();
    assert.equal(await field('extra').inputValue(), '1');
    await tab('JSON').click();
    await field('Arguments as JSON').fill('{"title": "Retro", "password": "s3cret-value-123"}');
    await tab('Form').click();
    await tryTool('book_room');
    assert.equal(await field('title').inputValue(), 'Retro');
    await button('Run').click();
    await block('Result text').getByText('Retro').waitFor();
  });

  it('shows images, data and raw JSON beside what a model gets', async () => {
    await tryTool('floor_plan');
    await button('Run').click();
    assert.equal(await block('Structured content').innerText(), '{\n  "rooms": 4\n}');
    assert.equal(await block('Text for the model').innerText(), '{"rooms":4}');
    await until('the image', () =>
      view
        .getByRole('img')
        .first()
        .evaluate((image: any) => image.naturalWidth === 1),
    );
    await tab('Raw JSON').click();
    assert.equal(JSON.parse(await block('Result as JSON').innerText()).content[0].mimeType, 'image/png');
  });

  it("shows a tool's error, and its markup as text", async () => {
    await tryTool(MARKUP);
    await button('Run').click();
    await view.getByRole('status').getByText('The tool reported an error').waitFor();
    assert.equal(await block('Result text').innerText(), MARKUP);
    await assertNoMarkup();
  });

  it('shows progress and the running call, and cancels it on the wire', async () => {
    await tryTool('slow');
    await tab('JSON').click();
    await field('Arguments as JSON').fill('{"progressMs": 100}');
    await button('Run').click();
    await view.getByRole('status').getByText(/\(\d+/).waitFor();
    await tab('Activity').click();
    await button(/^slow.*Running · rooms · Sidebar/).waitFor();
    await tab('Tools').click();
    await button('Cancel').click();
    await view.getByText('Cancelled.').waitFor();
    await until('the cancellation', () => rooms.events('cancelled').length === 1);
  });

  it('lists and filters the calls', async () => {
    await tab('Activity').click();
    await untilRows('Calls', 5);
    await assertNoMarkup();
    await view.getByRole('combobox', { name: 'Outcome' }).selectOption('Cancelled');
    await untilRows('Calls', 1);
    await view.getByRole('combobox', { name: 'Outcome' }).selectOption('All outcomes');
    await field('Filter calls').fill('book');
    await untilRows('Calls', 2);
  });

  it('copies a call and runs it again', async () => {
    await button(/^book_room/)
      .last()
      .click();
    await block('Arguments').getByText('Planning').waitFor();
    await assertAccessible();
    await button('Copy Call').click();
    const copied = await until('the copy', () => editor.run(({ vscode }) => vscode.env.clipboard.readText()));
    assert.deepEqual([JSON.parse(copied).tool, JSON.parse(copied).arguments.minutes], ['book_room', 45]);

    await button('Run Again').click();
    await block('Result text').getByText('Planning').waitFor();
    assert.deepEqual(rooms.calls().at(-1)?.params?.arguments, rooms.calls()[0]?.params?.arguments);
  });

  it('warns above 80 direct tools', async () => {
    await showTab('Tools');
    editor.write({
      '.patchbay/mcp.json': { version: 3, mcpServers: { rooms: { ...rooms.entry, exposure: 'direct' } } },
    });
    rooms.update({ toolCount: 77 });
    await view.getByText('81 tools are offered directly').waitFor();
  });

  it('shows a call that a crash cut off as "outcome unknown"', async () => {
    await tryTool('slow');
    await button('Run').click();
    await until('the call', () => rooms.calls().at(-1)?.params?.name === 'slow');
    const hostPid = await editor.run(() => process.pid);
    process.kill(hostPid, 'SIGKILL');
    await editor.reload();
    view = await editor.sidebar();
    await tab('Activity').click();
    await button(/^slow.*Outcome unknown/).click();
    await view.getByText('The tool may have run').waitFor();
  });

  it("shows a server's log messages and an error's data with their calls, as text", async () => {
    const talker = { ...stdioServer().entry, exposure: 'search' };
    editor.write({ '.patchbay/mcp.json': { version: 3, mcpServers: { talker } } });
    await editor.approveAll();
    await editor.server('talker', 'connected');
    const calls = {
      control: { notify: { method: 'notifications/message', params: { level: 'warning', data: MARKUP } }, times: 2 },
      result: { error: { code: -32050, message: 'Over quota', data: { retryAfter: 30, note: MARKUP } } },
    };
    for (const [tool, label] of [
      ['control', 'Logged during the call'],
      ['result', 'Error data'],
    ] as const) {
      const input = { name: `mcp__talker__${tool}`, arguments: calls[tool] };
      await Promise.allSettled([editor.invokeTool('patchbay_call_tool', input)]);
      await button(new RegExp(`^${tool}.*talker`)).click();
      await block(label).getByText(MARKUP).scrollIntoViewIfNeeded();
      await assertNoMarkup();
      await assertAccessible();
      await editor.screenshot(`activity-${tool}`);
    }
  });
});
