import assert from 'node:assert/strict';
import type { FrameLocator } from 'playwright-core';
import { longestBlock, patchbayConfig, timedCall, withEditor } from '../editor';
import { ms, under, type Figure, type Row } from '../figures';

const MESSAGES = 10_000;
/** Each with the number of messages that it finds. */
const QUERIES = { 'customer7@': 1, notifications: MESSAGES, 'debug -retail': 0, 'warning example.com': MESSAGES / 10 };

/** Answers a call after as many log messages as it asks for, of about 300 bytes, 500 to each 50 ms. */
const SERVER = `
const send = (message) => process.stdout.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\\n');
require('node:readline').createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  for (let n = 0; method === 'tools/call' && n < params.arguments.count; n++) {
    const data = { id: n, name: 'Customer number ' + n, email: 'customer' + n + '@example.com', tags: ['new', 'retail'], note: 'Orders twice a month. '.repeat(5) };
    send({ method: 'notifications/message', params: { level: n % 10 ? 'debug' : 'warning', data } });
    if (n % 500 === 499) await new Promise((resolve) => setTimeout(resolve, 50));
  }
  send({ id, result: method === 'initialize'
    ? { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'db', version: '1' } }
    : { content: [], tools: [{ name: 'log', inputSchema: { type: 'object', properties: { count: { type: 'number' } } } }] } });
});`;

/** The browser reports no shorter task. */
const LONG_TASK_MS = 50;

/** The page's longest task during `work`. A timer would not do: the browser holds timers back while the user scrolls. */
async function longestTask(page: FrameLocator, work: () => Promise<unknown>): Promise<number> {
  const frame = await (await page.locator('body').elementHandle())!.ownerFrame();
  await frame!.evaluate(`window.tasks = [];
    window.observer = new PerformanceObserver((list) => tasks.push(...list.getEntries()));
    observer.observe({ type: 'longtask' })`);
  await work();
  return frame!.evaluate(`tasks.push(...observer.takeRecords());
    observer.disconnect();
    Math.max(${LONG_TASK_MS}, ...tasks.map(({ duration }) => duration))`);
}

function pageFigure(what: string, longest: number): Figure {
  return { ...under(what, longest, 100), ...(longest === LONG_TASK_MS && { measured: `at most ${LONG_TASK_MS} ms` }) };
}

export const trace: Row = ({ repeats }) => {
  // With no credential there would be less to search for.
  const db = { command: process.execPath, args: ['server.js'], env: { API_KEY: 'q7Lm+Zr4/Vx9+Tb2Kd8/Wn5Hs3Jf6A==' } };
  return withEditor({ files: { 'server.js': SERVER, ...patchbayConfig({ db }) } }, async (editor) => {
    await editor.approveAll();
    const tool = await editor.directTool('db', 'log');
    const log = () => timedCall(editor, tool, { count: MESSAGES });
    const untraced = await longestBlock(editor, log);

    const page = await editor.workbench('db');
    const pane = page.getByRole('region', { name: 'Trace' });
    const list = pane.getByRole('listbox', { name: 'Messages' });
    const filter = pane.getByRole('textbox', { name: 'Filter messages' });
    await filter.waitFor();
    // Not by role: working out roles would block the page more than the trace does.
    const amount = (start: string) => page.locator('.trace-amount', { hasText: new RegExp(`^${start}`) }).waitFor();
    const blocksOf = async (work: () => Promise<unknown>) => {
      let inPage = 0;
      const inHost = await longestBlock(editor, async () => (inPage = await longestTask(page, work)));
      return { inPage, inHost };
    };

    const block = () =>
      pane.evaluate(async () => {
        await new Promise((resolve) => setTimeout(resolve));
        for (const end = performance.now() + 120; performance.now() < end;);
        await new Promise((resolve) => setTimeout(resolve));
      });
    assert.ok((await longestTask(page, block)) > 100, 'This browser does not report long tasks.');

    const arriving = await blocksOf(() => log().then(() => amount('10,0')));
    const { keyboard, mouse } = editor.page;
    await list.hover();
    await list.focus();
    const scrolling = await blocksOf(async () => {
      for (let turn = 0; turn < repeats(100); turn++) await mouse.wheel(0, -3_000);
      for (const key of ['Home', ...Array<string>(repeats(50)).fill('PageDown'), 'End']) await keyboard.press(key);
    });
    await filter.focus();
    const filtering = await blocksOf(async () => {
      for (const [query, found] of Object.entries(QUERIES)) {
        await keyboard.type(query, { delay: 50 });
        await amount(`${found.toLocaleString('en-US')} of`);
        await keyboard.press('Escape');
        await amount('10,0\\d\\d messages');
      }
    });
    return [
      pageFigure('A trace of 10,000 messages: longest block of the page while scrolling', scrolling.inPage),
      pageFigure('The same while filtering', filtering.inPage),
      under('Longest block of the extension host during both', Math.max(scrolling.inHost, filtering.inHost), 100),
      pageFigure('Longest block of the page while they arrive', arriving.inPage),
      {
        what: 'The same of the extension host, against no trace',
        measured: `${ms(arriving.inHost)} against ${ms(untraced)}`,
      },
    ];
  });
};
