import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { startWindow } from '../../support/testWindow';
import { median, under, type Row } from '../figures';

const WARM_UP_ROUNDS = 200;
const ROUNDS = 1000;

const everything = {
  command: process.execPath,
  args: [require.resolve('@modelcontextprotocol/server-everything/dist/index.js')],
};

export const ownShare: Row = async ({ repeats }) => {
  const env = { API_KEY: 'a-credential-to-mask-0123456789' };
  const window = await startWindow({ servers: { everything: { ...everything, env } } });
  const bare = new Client({ name: 'bare', version: '1' });
  try {
    await bare.connect(new StdioClientTransport({ ...everything, stderr: 'ignore' }));
    const args = { message: 'hello' };
    const paths = [
      { times: [] as number[], call: () => window.call('everything', 'echo', args) },
      { times: [] as number[], call: () => bare.callTool({ name: 'echo', arguments: args }) },
    ];
    for (let round = -repeats(WARM_UP_ROUNDS); round < repeats(ROUNDS); round++) {
      for (const { times, call } of paths) {
        const startedAt = performance.now();
        const answer = await call();
        if (round >= 0) times.push(performance.now() - startedAt);
        assert.match(JSON.stringify(answer), /Echo: hello/);
      }
    }
    const [through, straight] = paths.map(({ times }) => median(times)) as [number, number];
    return [under("Patchbay's own share of the median call", through - straight, 1)];
  } finally {
    await Promise.all([bare.close(), window.dispose()]);
  }
};
