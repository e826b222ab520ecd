import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { imageBlock, png } from '../support/images';
import { stdioServer } from '../support/servers';
import { until, useEditor } from './support';
import { seriousViolations } from './support/accessibility';

const MARKUP = '<img src=x onerror=alert(1)>';
const [string, integer] = [{ type: 'string' }, { type: 'integer' }];
const object = (properties: object, required: string[] = []) => ({ type: 'object', properties, required });
const listOf = (items: object) => ({ type: 'array', items });
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_item, index) => make(index));

const PLAN = {
  name: 'plan',
  description: 'Plans a trip.',
  inputSchema: {
    ...object(
      {
        pace: { enum: ['slow', 'fast'], default: 'fast' },
        traveller: { type: ['string', 'integer'], description: 'A name, or a customer number' },
        days: listOf({ enum: ['mon', 'tue', 'wed'] }),
        budget: object({ most: { ...integer, minimum: 1 }, note: { type: ['string', 'null'] } }, ['most']),
        stops: listOf({ $ref: '#/$defs/stop' }),
        labels: { type: 'object', additionalProperties: string },
      },
      ['pace'],
    ),
    $defs: { stop: object({ city: string, detours: listOf({ $ref: '#/$defs/stop' }) }, ['city']) },
  },
};
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="90" height="40" onload="top.ran=1"><script>top.ran=1</script><circle cx="45" cy="20" r="15"/></svg>`;
const group = object(Object.fromEntries(times(50, (at) => [`f${at}`, string])));
const TOOLS = [
  PLAN,
  {
    name: 'report',
    inputSchema: object({}),
    outputSchema: object({ rows: listOf(object({ id: integer })) }),
    result: {
      content: [],
      structuredContent: { rows: times(60, (id) => ({ id: id === 2 ? 'two' : id, title: MARKUP, tags: ['a', 'b'] })) },
    },
  },
  {
    name: 'draw',
    inputSchema: object({}),
    result: { content: [imageBlock(Buffer.from(SVG), 'image/svg+xml'), ...times(6, () => imageBlock(png(30, 20)))] },
  },
  {
    name: 'vast',
    inputSchema: object(
      Object.fromEntries(times(18, (at) => [`g${at}`, group])),
      times(18, (at) => `g${at}`),
    ),
  },
  'slow',
];

describe("a tool's form and result", () => {
  const trips = stdioServer({ tools: TOOLS });
  const editor = useEditor({ files: { '.patchbay/mcp.json': { version: 3, mcpServers: { trips: trips.entry } } } });
  const errors: string[] = [];
  let view: FrameLocator;

  const button = (name: string | RegExp) => view.getByRole('button', { name, exact: true });
  const field = (name: string) => view.getByRole('textbox', { name, exact: true });
  const choice = (name: string) => view.getByRole('combobox', { name, exact: true });
  const tab = (name: string) => view.getByRole('tab', { name, exact: true });
  const assertAccessible = async () => assert.deepEqual(await seriousViolations(view), []);
  const untilFocused = (name: string) =>
    until(`the focus in ${name}`, () => field(name).evaluate((element: any) => element.matches(':focus')));

  async function tryTool(name: string) {
    await tab('Tools').click({ clickCount: 2 });
    await field('Search tools').fill(name);
    await button(`Try ${name} of trips`).click();
  }

  /** Resolves to the arguments that the server got. */
  async function run() {
    const earlier = trips.calls().length;
    await button('Run').click();
    const { params } = await until('the call', () => trips.calls()[earlier]);
    await view.getByRole('status').getByText(/^Done/).waitFor();
    return params?.arguments;
  }

  it('is filled in by keyboard, down into lists, maps and references', async () => {
    const { page } = editor;
    page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
    page.on(
      'console',
      (message) => message.type() === 'error' && errors.push(`${message.text()} ${message.location().url}`),
    );
    await editor.approveAll();
    view = await editor.sidebar();
    await tryTool('plan');
    assert.deepEqual(await run(), { pace: 'fast' });

    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await choice('Type of traveller').selectOption('Whole number');
    await field('traveller').fill('42');
    await press('Tab', 'Space', 'Tab', 'Tab', 'Space', 'Tab', 'Enter');
    await untilFocused('budget.most');
    await press('9', 'Tab', 'Shift+Tab', 'Enter');
    await untilFocused('budget.note');
    await press('Tab', 'Enter');
    await untilFocused('stops[0].city');
    await press('A', 'Enter', 'B', 'Tab', 'Enter');
    await untilFocused('stops[0].detours[0].city');
    await button('Add Member to labels').press('Enter');
    await untilFocused('Name of labels[""]');
    await page.keyboard.type('kind');
    await field('labels.kind').fill('work');
    await button('Run').click();
    await view.getByText('Correct stops[0].detours[0].city first.').waitFor();
    await assertAccessible();
    await editor.screenshot('form-fault', 'sidebar');
    await button('Remove stops[0].detours[0]').press('Enter');
    assert.deepEqual(await run(), {
      pace: 'fast',
      traveller: 42,
      days: ['mon', 'wed'],
      budget: { most: 9, note: null },
      stops: [{ city: 'A\nB' }],
      labels: { kind: 'work' },
    });
  });

  it('loses nothing between its tabs, or when a restart changes the schema', async () => {
    await field('budget.most').fill('9e');
    await tab('JSON').click();
    await view.getByText('This is not JSON').waitFor();
    const json = await field('Arguments as JSON').inputValue();
    await field('Arguments as JSON').fill(json.replace('9e', '10, "extra": true'));
    await tab('Form').click();
    assert.equal(await choice('budget.extra').inputValue(), 'true');
    const before = await run();

    trips.update({
      tools: [{ ...PLAN, inputSchema: object({ traveller: string, seats: integer }) }, ...TOOLS.slice(1)],
    });
    await editor.command('patchbay.restart', (await editor.server('trips')).key);
    await field('seats').fill('2');
    await view.getByText('The schema does not take this value.').waitFor();
    await tab('JSON').click();
    assert.deepEqual(JSON.parse(await field('Arguments as JSON').inputValue()), { ...(before as object), seats: 2 });
    trips.update({ tools: TOOLS });
  });

  it('draws few controls for a vast schema, and the others on request', async () => {
    await tryTool('vast');
    await field('g0.f0').waitFor();
    assert.ok((await view.locator('vscode-text-area').count()) <= 200);
    await button('g17 (required)').click();
    await field('g17.f49').fill('last');
    assert.deepEqual(((await run()) as any).g17, { f49: 'last' });
  });

  it('shows every image, runs nothing in an SVG, and says which a model would not get', async () => {
    await tryTool('draw');
    await run();
    for (const number of [1, 7]) {
      const image = view.getByRole('img', { name: `Image ${number} of 7` });
      await image.scrollIntoViewIfNeeded();
      await until('the image', () => image.evaluate((element: any) => element.naturalWidth > 0));
    }
    assert.equal(await view.getByText('A model does not get this image').count(), 3);
    assert.equal(await view.getByRole('region', { name: 'What a model gets' }).getByRole('img').count(), 4);
    assert.equal(await editor.page.evaluate('window.ran'), undefined);
    await assertAccessible();
    await editor.screenshot('form-images', 'sidebar');
  });

  it('runs a call again while another call of its tool is running', async () => {
    await tryTool('slow');
    await field('ms').fill('1');
    await run();
    await field('ms').fill('');
    await button('Run').click();
    await until('the endless call', () => trips.calls().filter(({ params }) => params?.name === 'slow').length === 2);
    await tab('Activity').click();
    await button(/^slow.*Done/).click();
    await button('Run Again').click();
    await view.getByRole('status').getByText(/^Done/).waitFor();
    assert.deepEqual(
      trips
        .calls()
        .slice(-3)
        .map(({ params }) => params?.arguments),
      [{ ms: 1 }, {}, { ms: 1 }],
    );
    await tab('Activity').click();
    await button(/^slow.*Running/).waitFor();
    assert.deepEqual(trips.events('cancelled'), []);
  });

  it('flags a result that breaks its schema and shows its rows, in the sidebar and the workbench', async () => {
    const check = async () => {
      await run();
      await view.getByText('structuredContent.rows[2].id: Its type is "string"').waitFor();
      await tab('Table').click();
      const table = view.getByRole('table', { name: 'Rows of rows' });
      assert.deepEqual(await table.getByRole('columnheader').allInnerTexts(), ['#', 'id', 'title', 'tags']);
      assert.deepEqual(await table.getByRole('row').nth(3).getByRole('cell').allInnerTexts(), [
        'two',
        MARKUP,
        '["a","b"]',
      ]);
      await button('Show more (10 left)').click();
      await table.getByRole('rowheader', { name: '59' }).waitFor();
      await assertAccessible();
    };
    await tryTool('report');
    await check();
    view = await editor.workbench('trips');
    await view.getByRole('option', { name: /^report/ }).click();
    await check();
    await editor.screenshot('form-table');
  });

  it('has raised no error in either page', () => {
    assert.deepEqual(
      errors.filter((error) => /classList|webview\.js/.test(error)),
      [],
    );
  });
});
