import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StoredDocument } from '../../../src/storage/document';
import { digest } from '../../../src/trust/digest';
import { createCore } from '../../../src/workspace/core';
import { examine } from '../../../src/workspace/servers/findings';
import { stdioServer, until } from '../../support/servers';
import { useWindows, type TestWindow } from '../../support/testWindow';

const tool = (name: string, argument: object, description = 'Reads.') => ({
  name,
  description,
  inputSchema: { type: 'object', properties: { argument } },
});
const SOUND = tool('sound', { type: 'string' });
const TOOLS = [SOUND, tool('sloppy', { type: 'str' }), tool('unusable', { $ref: '#/nowhere' })];

function fileOf(t: TestWindow, format: string): string {
  const folder = join(t.host.storageDirectory, 'servers');
  return join(
    folder,
    readdirSync(folder).find((name) => name.endsWith(`.${format}.json`))!,
  );
}

const stored = (t: TestWindow, format = 'tools') => JSON.parse(readFileSync(fileOf(t, format), 'utf8')).data;
const store = (t: TestWindow, format: string, data: unknown) =>
  writeFileSync(fileOf(t, format), JSON.stringify({ version: 1, data }));
const rowsOf = (t: TestWindow) => t.workspace.toolRows(t.key('a'));
const sloppyType = (t: TestWindow) =>
  (rowsOf(t).find(({ toolName }) => toolName === 'sloppy')!.definition!.inputSchema as any).properties.argument.type;

describe("what a saved list's review found", () => {
  const start = useWindows();
  const settings = { start: 'on-demand', idleSeconds: 0.05, toolChanges: 'hold' } as const;
  let serial = 0;

  async function listed(server = stdioServer({ tools: TOOLS })): Promise<TestWindow> {
    const t = await start({ servers: { a: server.entry }, settings });
    await t.state('a', 'idle');
    return t;
  }

  /** Under a new digest, since these windows are one process, which judges a list only once. */
  async function reopen(t: TestWindow, change = (findings: any): unknown => findings): Promise<TestWindow> {
    const next = await t.reopen(() => {
      const list = stored(t);
      store(t, 'tools', { ...list, digest: `digest-${++serial}`, findings: change(list.findings) });
    });
    await next.state('a', 'idle');
    return next;
  }

  it('gives the next window the same tools, repairs and refusals', async () => {
    const first = await listed();
    const rows = rowsOf(first);
    const t = await reopen(first);
    assert.deepEqual(stored(t).findings.sound, ['sound']);
    assert.deepEqual(rowsOf(t), rows);
    assert.deepEqual([t.toolNames().sort(), sloppyType(t)], [['mcp__a__sloppy', 'mcp__a__sound'], 'string']);
  });

  it('spares the repair of a schema that it calls sound', async () => {
    const t = await reopen(await listed(), (findings) => ({ ...findings, sound: ['sloppy'] }));
    assert.equal(sloppyType(t), 'str');
  });

  const OUTDATED = {
    "is another review's": (findings: any) => ({ ...findings, revision: 'other', sound: ['sloppy', 'unusable'] }),
    'is missing, as in the release': () => undefined,
  };
  for (const [what, change] of Object.entries(OUTDATED)) {
    it(`is found and saved again if it ${what}, with no start`, async () => {
      const server = stdioServer({ tools: TOOLS });
      const first = await listed(server);
      const rows = rowsOf(first);
      let expected: any;
      const starts = server.pids().length;
      const t = await reopen(first, (findings) => change((expected = findings)));
      assert.deepEqual(rowsOf(t), rows);
      await until(() => stored(t).findings?.revision === expected.revision);
      assert.deepEqual([stored(t).findings, stored(t).tools, server.pids().length], [expected, TOOLS, starts]);
    });
  }

  it('spares writing the text of a tool whose pin has the digest that it notes', async () => {
    const first = await listed();
    const list = stored(first);
    const pins = stored(first, 'pins').map(([name, text]: string[]) => [name, `${text} `]);
    const noted = {
      ...list,
      findings: { ...list.findings, definitions: pins.map(([, text]: string[]) => digest(text!)) },
    };
    assert.deepEqual((await examine(noted, pins)).texts, pins);
    assert.deepEqual((await examine(list, pins)).texts, stored(first, 'pins'));
  });

  it('is not saved by an agent, whose command may be of another build', async () => {
    const first = await listed();
    await first.core.dispose();
    store(first, 'tools', { ...stored(first), findings: undefined });
    const core = createCore(first.host);
    try {
      const agent = core.openWorkspace('agent');
      await agent.configure([first.scope, first.userScope], first.settings);
      await until(() => agent.snapshot().tools.length > 0);
    } finally {
      await core.dispose();
    }
    assert.equal(stored(first).findings, undefined);
  });

  it('goes on holding a changed tool, and holds one whose pin has changed or gone meanwhile', async () => {
    const server = stdioServer({ tools: [SOUND, tool('changed', {}), tool('repinned', {}), tool('unpinned', {})] });
    const first = await listed(server);
    server.update({ tools: [SOUND, tool('changed', {}, 'Sends.'), tool('repinned', {}), tool('unpinned', {})] });
    await first.call('a', 'sound');
    await until(() => stored(first).tools[1].description === 'Sends.');
    const t = await reopen(first, (findings) => {
      const [sound, changed] = stored(first, 'pins');
      store(first, 'pins', [sound, changed, ['repinned', changed[1].replace('Reads.', 'Wrote.')]]);
      return findings;
    });
    assert.deepEqual(t.toolNames(), ['mcp__a__sound']);
    const described = (text?: string) => text && JSON.parse(text).description;
    assert.deepEqual(
      t.workspace.trust
        .toolChanges(t.key('a'))
        .map(({ toolName, before, after }) => [toolName, described(before), described(after)]),
      [
        ['changed', 'Reads.', 'Sends.'],
        ['repinned', 'Wrote.', 'Reads.'],
        ['unpinned', undefined, 'Reads.'],
      ],
    );
  });

  const MEANWHILE = {
    replaced: (t: TestWindow) => store(t, 'tools', { ...stored(t), digest: 'newer' }),
    deleted: (t: TestWindow) => rmSync(fileOf(t, 'tools')),
  };
  for (const [what, change] of Object.entries(MEANWHILE)) {
    it(`is not saved over a list that another window has ${what} during the review`, async () => {
      const first = await listed();
      const path = fileOf(first, 'tools');
      const read = () => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
      let left: string | undefined = 'unchanged';
      const original = StoredDocument.prototype.read;
      try {
        const t = await first.reopen(() => {
          store(first, 'tools', { ...stored(first), findings: undefined });
          StoredDocument.prototype.read = async function () {
            const data = await original.call(this);
            if (this.path === path && left === 'unchanged') left = (change(first), read());
            return data;
          };
        });
        await until(() => t.toolNames().length > 0);
        await t.core.dispose();
      } finally {
        StoredDocument.prototype.read = original;
      }
      assert.equal(read(), left);
    });
  }
});
