import assert from 'node:assert/strict';
import { until } from '../../editor/support';
import { builtInTool, patchbayConfig, timedCall, withEditor } from '../editor';
import { median, ms, ratio, type Row } from '../figures';

const WARM_UP_ROUNDS = 100;
const ROUNDS = 600;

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
  return withEditor({ files }, async (editor) => {
    const builtIn = await builtInTool(editor, 'builtin', 'echo');
    await editor.approveAll();
    await editor.server('searched', 'connected');
    const direct = await editor.directTool('direct', 'echo');
    await until('the search tools', async () => (await editor.toolNames()).includes('patchbay_call_tool'));

    const input = { message: 'hello' };
    const paths = [
      { name: builtIn, input, times: [] as number[] },
      { name: direct, input, times: [] as number[] },
      { name: 'patchbay_call_tool', input: { name: 'mcp__searched__echo', arguments: input }, times: [] as number[] },
    ];
    for (let round = -repeats(WARM_UP_ROUNDS); round < repeats(ROUNDS); round++) {
      // Each path follows each of the others equally often.
      for (const path of round % 2 ? paths : [paths[0]!, paths[2]!, paths[1]!]) {
        const { ms, text } = await timedCall(editor, path.name, path.input);
        assert.equal(text, 'Echo: hello');
        if (round >= 0) path.times.push(ms);
      }
    }
    const [base, directMs, searchedMs] = paths.map(({ times }) => median(times)) as [number, number, number];
    return [
      ratio("Median direct call, against the built-in client's", directMs, base, 1.5, ms),
      ratio("Median searched call, against the built-in client's", searchedMs, base, 1.2, ms),
    ];
  });
};
