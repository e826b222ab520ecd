import assert from 'node:assert/strict';
import { until } from '../../editor/support';
import { isRunning } from '../../support/servers';
import { builtInId, builtInTool, patchbayConfig, timedCall, withEditor } from '../editor';
import { median, megabytes, ms, ratio, type Row } from '../figures';
import { descendantsOf } from '../processes';

const LAUNCHES = 7;

export const start: Row = async ({ repeats }) => {
  if (process.platform === 'win32') return [{ what: 'Start and memory', measured: 'skipped: it needs `ps`' }];
  const { spec, npmrc } = JSON.parse(process.env.PATCHBAY_BENCH_NPM!);
  const entry = { command: 'npx', args: ['-y', spec] };
  const options = {
    files: {
      '.vscode/mcp.json': { servers: { builtin: entry } },
      ...patchbayConfig({ pinned: { ...entry, start: 'on-demand', exposure: 'direct' } }),
    },
    homeFiles: { '.npmrc': npmrc },
    settings: { 'patchbay.idleSeconds': 1 },
  };

  return withEditor(options, async (editor) => {
    const hostPid = await editor.run(() => process.pid);
    const stopBuiltIn = () => editor.command('workbench.mcp.stopServer', builtInId('builtin'));
    const stopPatchbay = () => editor.server('pinned', 'idle');
    const builtIn = await builtInTool(editor, 'builtin', 'read_graph');
    await editor.approveAll();
    const direct = await editor.directTool('pinned', 'read_graph');
    await Promise.all([stopBuiltIn(), stopPatchbay()]);

    /** Calls a tool of a stopped server, and weighs every process that this started. */
    async function launch(tool: string, stop: () => Promise<unknown>) {
      const before = new Set(descendantsOf(hostPid).map(({ pid }) => pid));
      const { ms, text } = await timedCall(editor, tool, {});
      const started = descendantsOf(hostPid).filter(({ pid }) => !before.has(pid));
      assert.match(text, /"entities"/);
      assert.ok(started.length > 0, 'The server was running already.');
      await stop();
      await until(
        'the server to end',
        () => !started.some(({ pid, command }) => /server-memory/.test(command) && isRunning(pid)),
      );
      return { ms, bytes: started.reduce((sum, { residentBytes }) => sum + residentBytes, 0) };
    }

    const theirs: { ms: number; bytes: number }[] = [];
    const ours: typeof theirs = [];
    for (let round = 0; round < repeats(LAUNCHES); round++) {
      theirs.push(await launch(builtIn, stopBuiltIn));
      ours.push(await launch(direct, stopPatchbay));
    }
    const medians = (key: 'ms' | 'bytes') =>
      [median(ours.map((l) => l[key])), median(theirs.map((l) => l[key]))] as const;
    return [
      ratio("Start of a pinned npm server, against the built-in client's", ...medians('ms'), 0.5, ms),
      ratio("Its memory, against the built-in client's", ...medians('bytes'), 0.5, megabytes),
    ];
  });
};
