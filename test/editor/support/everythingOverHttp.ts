import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { socketIn } from './host';

/** The published server-everything over HTTP, behind a front that lets only this `Authorization` header through. */
export async function startEverythingOverHttp(authorization: string) {
  const folder = mkdtempSync(join(tmpdir(), 'pb-everything-'));
  // Given a port, it would listen on every interface.
  const socketPath = socketIn(folder);
  const entry = require.resolve('@modelcontextprotocol/server-everything/dist/index.js');
  const child = spawn(process.execPath, [entry, 'streamableHttp'], {
    env: { PORT: socketPath, SystemRoot: process.env.SystemRoot },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  for await (const line of createInterface({ input: child.stderr })) if (line.includes('listening')) break;
  child.stderr.resume();

  const requests = { admitted: 0, refused: 0 };
  const front = createServer((incoming, outgoing) => {
    const isAdmitted = incoming.headers.authorization === authorization;
    requests[isAdmitted ? 'admitted' : 'refused']++;
    if (!isAdmitted) return void outgoing.writeHead(403).end();
    const { method, url: path, headers } = incoming;
    const upstream = request({ socketPath, method, path, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    upstream.on('error', () => outgoing.destroy());
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(front.address() as AddressInfo).port}/mcp`,
    requests,
    stop() {
      front.close().closeAllConnections();
      child.kill('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
