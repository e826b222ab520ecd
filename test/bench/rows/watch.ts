import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Editor } from '../../editor/support';
import { approveAndList, patchbayConfig, withEditor } from '../editor';
import { median, ms, type Figure, type Row } from '../figures';

const SAVES = 15;
const ALLOWANCE_MS = 300;
/** Lets what follows a restart, such as the editor's own listing, end before the next measurement. */
const PAUSE_MS = 500;
const sdk = (path: string) => pathToFileURL(require.resolve(`@modelcontextprotocol/sdk/server/${path}`)).href;

/** What else is in each server's code, and in its entry. */
const SERVERS = {
  plain: { what: 'a server', code: '', entry: {} },
  lingering: {
    what: 'one that outlives its stdin, with protocol `auto`',
    code: 'setInterval(() => {}, 1000);',
    entry: { protocol: 'auto' },
  },
};
type Id = keyof typeof SERVERS;

const fileOf = (id: string) => `${id}/server.mjs`;

function sourceOf(id: Id, tool: string): string {
  return `import { McpServer } from '${sdk('mcp.js')}';
import { StdioServerTransport } from '${sdk('stdio.js')}';
const server = new McpServer({ name: 'bench', version: '1' });
server.registerTool('${tool}', { description: 'Does nothing.' }, () => ({ content: [] }));
${SERVERS[id].code}
await server.connect(new StdioServerTransport());
`;
}

/** From the spawn until its list of tools, with the least that a client can do. */
function ownStart(editor: Editor, id: Id): Promise<number> {
  return editor.run(
    async ({ require }, node, file, cwd) => {
      const startedAt = performance.now();
      const child = require('node:child_process').spawn(node, [file], { cwd });
      const clientInfo = { name: 'bench', version: '1' };
      for (const message of [
        { id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } },
        { method: 'notifications/initialized' },
        { id: 2, method: 'tools/list' },
      ])
        child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
      for await (const line of require('node:readline').createInterface({ input: child.stdout })) {
        if (JSON.parse(line).id !== 2) continue;
        child.kill();
        return performance.now() - startedAt;
      }
      throw new Error('The server listed no tools.');
    },
    process.execPath,
    fileOf(id),
    editor.workspace,
  );
}

function saveToList(editor: Editor, id: Id, tool: string): Promise<number> {
  return editor.run(
    ({ require, patchbay }, path, text, name) =>
      new Promise<number>((resolve, reject) => {
        const savedAt = performance.now();
        const timer = setTimeout(() => reject(new Error(`${name} never came.`)), 60_000);
        const listener = patchbay.onDidChange(() => {
          if (!patchbay.tools().tools.some((each) => each.name === name)) return;
          resolve(performance.now() - savedAt);
          clearTimeout(timer);
          listener.dispose();
        });
        require('node:fs').writeFileSync(path, text);
      }),
    resolve(editor.workspace, fileOf(id)),
    sourceOf(id, tool),
    `mcp__${id}__${tool}`,
  );
}

async function measure(editor: Editor, id: Id, saves: number): Promise<Figure> {
  const pause = () => new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  const own: number[] = [];
  const watched: number[] = [];
  for (let save = 0; save < saves; save++) {
    await pause();
    own.push(await ownStart(editor, id));
    await pause();
    watched.push(await saveToList(editor, id, `tool_${save}`));
  }
  const added = median(watched) - median(own);
  return {
    what: `From a save to the new tools of ${SERVERS[id].what}, beyond its own start`,
    measured: `${ms(added)}: ${ms(median(watched))} against ${ms(median(own))}`,
    target: { text: `at most ${ALLOWANCE_MS} ms`, isMet: added <= ALLOWANCE_MS },
  };
}

export const watch: Row = ({ repeats }) => {
  const ids = Object.keys(SERVERS) as Id[];
  const entryOf = (id: Id) => ({
    ...{ command: process.execPath, args: [fileOf(id)], dev: { watch: `${id}/**` } },
    ...SERVERS[id].entry,
  });
  const files = {
    ...Object.fromEntries(ids.map((id) => [fileOf(id), sourceOf(id, 'first')])),
    ...patchbayConfig(Object.fromEntries(ids.map((id) => [id, entryOf(id)]))),
  };
  return withEditor({ files }, async (editor) => {
    await approveAndList(editor, SERVERS);
    await editor.sidebar();
    const figures: Figure[] = [];
    for (const id of ids) figures.push(await measure(editor, id, repeats(SAVES)));
    return figures;
  });
};
