import assert from 'node:assert/strict';
import { until } from '../../editor/support';
import { builtInTool, patchbayConfig, timedCall, withEditor } from '../editor';
import { median, ms, ratio, type Row } from '../figures';

const WARM_UP_ROUNDS = 100;
const ROUNDS = 600;

/** Each path follows each of the others equally often. */
const ORDERS = [
  [0, 1, 2, 3],
  [0, 2, 1, 3],
  [1, 0, 3, 2],
];

const everything = {
  command: process.execPath,
  args: [require.resolve('@modelcontextprotocol/server-everything/dist/index.js')],
};

export const call: Row = ({ repeats }) => {
  const files = {
    '.vscode/mcp.json': { servers: { builtin: everything } },
    ...patchbayConfig({
      direct: { ...everything, exposure: 'direct' },
      searched: { ...everything, exposure: 'search' },
    }),
  };
  return withEditor({ files, settings: { 'patchbay.trustReadOnlyHints': true } }, async (editor) => {
    const builtIn = await builtInTool(editor, 'builtin', 'echo');
    await editor.approveAll();
    await editor.server('searched', 'connected');
    // The built-in client skips the confirmation of this read-only tool, so the other two paths do too.
    const granting = editor.command('patchbay.setPermission', 'searched');
    await editor.pick('Run without asking');
    await granting;
    const direct = await editor.directTool('direct', 'echo');
    await until('the search tools', async () => (await editor.toolNames()).includes('patchbay_call_tool'));

    const input = { message: 'hello' };
    const paths = [
      { name: builtIn, input, times: [] as number[] },
      { name: direct, input, times: [] as number[] },
      { name: 'patchbay_call_tool', input: { name: 'mcp__searched__echo', arguments: input }, times: [] as number[] },
      // The editor's own cost for any extension's tool: this one answers at once, and calls no server.
      { name: 'patchbay_find_tools', input: { query: 'mcp__searched__echo' }, times: [] as number[] },
    ];
    for (let round = -repeats(WARM_UP_ROUNDS); round < repeats(ROUNDS); round++) {
      for (const path of ORDERS.at(round % ORDERS.length)!.map((index) => paths[index]!)) {
        const { ms, text } = await timedCall(editor, path.name, path.input);
        assert.match(text, path === paths[3] ? /inputSchema/ : /^Echo: hello$/);
        if (round >= 0) path.times.push(ms);
      }
    }
    const [base, directMs, searchedMs, floor] = paths.map(({ times }) => median(times)) as [
      number,
      number,
      number,
      number,
    ];
    return [
      ratio("Median direct call, against the built-in client's", directMs, base, 1.5, ms),
      ratio("Median searched call, against the built-in client's", searchedMs, base, 1.2, ms),
      { what: 'A tool of the extension that calls no server', measured: `${ms(floor)}: ${(floor / base).toFixed(2)}×` },
    ];
  });
};
