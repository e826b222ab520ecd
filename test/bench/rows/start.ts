import assert from 'node:assert/strict';
import { devDependencies } from '../../../package.json';
import { until, type Editor } from '../../editor/support';
import { NpmRegistry } from '../../support/npmRegistry';
import { isRunning } from '../../support/servers';
import { builtInId, builtInTool, patchbayConfig, timedCall, withEditor } from '../editor';
import { median, megabytes, ms, ratio, type Figure, type Row } from '../figures';
import { descendantsOf } from '../processes';

const PACKAGE = '@modelcontextprotocol/server-memory';
const LAUNCHES = 7;

/** Calls a tool of a stopped server, and weighs every process that this started. */
async function launch(editor: Editor, tool: string, stop: () => Promise<unknown>) {
  const hostPid = await editor.run(() => process.pid);
  const before = new Set(descendantsOf(hostPid).map(({ pid }) => pid));
  const { ms, text } = await timedCall(editor, tool, {});
  const started = descendantsOf(hostPid).filter(({ pid }) => !before.has(pid));
  const server = started.filter(({ command }) => command.includes('server-memory'));
  assert.match(text, /"entities"/);
  assert.ok(server.length > 0, 'The call started no server.');
  await stop();
  await until('the server to end', () => !server.some(({ pid }) => isRunning(pid)));
  return { ms, bytes: started.reduce((sum, { residentBytes }) => sum + residentBytes, 0) };
}

async function compare(editor: Editor, launches: number): Promise<Figure[]> {
  const stopBuiltIn = () => editor.command('workbench.mcp.stopServer', builtInId('builtin'));
  const stopPatchbay = () => editor.server('pinned', 'idle');
  const builtIn = await builtInTool(editor, 'builtin', 'read_graph');
  await stopBuiltIn();
  await editor.approveAll();
  const direct = await editor.directTool('pinned', 'read_graph');
  await stopPatchbay();

  const theirs: { ms: number; bytes: number }[] = [];
  const ours: typeof theirs = [];
  for (let round = 0; round < launches; round++) {
    theirs.push(await launch(editor, builtIn, stopBuiltIn));
    ours.push(await launch(editor, direct, stopPatchbay));
  }
  const medians = (key: 'ms' | 'bytes') =>
    [median(ours.map((each) => each[key])), median(theirs.map((each) => each[key]))] as const;
  return [
    ratio("Start of a pinned npm server, against the built-in client's", ...medians('ms'), 0.5, ms),
    ratio("Its memory, against the built-in client's", ...medians('bytes'), 0.5, megabytes),
  ];
}

export const start: Row = async ({ repeats }) => {
  if (process.platform === 'win32') return [{ what: 'Start and memory', measured: 'skipped: it needs `ps`' }];
  const registry = await new NpmRegistry().start();
  try {
    assert.ok(registry.mirror(PACKAGE), `npm's cache no longer holds ${PACKAGE}. Run "npm ci" first.`);
    const entry = { command: 'npx', args: ['-y', `${PACKAGE}@${devDependencies[PACKAGE]}`] };
    const options = {
      files: {
        '.vscode/mcp.json': { servers: { builtin: entry } },
        ...patchbayConfig({ pinned: { ...entry, start: 'on-demand', exposure: 'direct' } }),
      },
      homeFiles: { '.npmrc': registry.npmrc('~/.npm') },
      settings: { 'patchbay.idleSeconds': 2 },
    };
    return await withEditor(options, (editor) => compare(editor, repeats(LAUNCHES)));
  } finally {
    await registry.stop();
  }
};
