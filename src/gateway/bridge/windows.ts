import { readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { windowSchema } from '../../contracts/stored';
import { contains, counterpart, realPath } from '../../storage/realPath';
import { worktreeOf } from '../../storage/worktree';
import { LOOPBACK } from '../loopback';
import { isSameSecret } from '../secrets';
import type { Dialled } from './bridge';
import { lineOf, readGreeting } from './greeting';
import { BRIDGE_FILES, BRIDGE_VERSION, parseRecord, proofOf, type Hello, type WindowRecord } from './protocol';

export interface Candidate {
  readonly window: WindowRecord;
  /** The real path of its deepest folder that holds the working folder, or a worktree's place in its main checkout. */
  readonly folder?: string;
}

/** The deepest folder first, with a worktree before its main checkout, and then the newest window. */
export function windowsFor(directory: string, workingFolder: string): Candidate[] {
  const own = realPath(workingFolder);
  const { root, checkout } = worktreeOf(own) ?? {};
  const inCheckout = root && checkout ? counterpart(own, root, checkout) : own;
  const depthOf = (folder: string): number => {
    if (root && contains(root, folder) && contains(folder, own)) return 1e6 + folder.length;
    const isInCheckout = checkout !== undefined && contains(checkout, folder);
    return contains(folder, isInCheckout ? inCheckout : own) ? folder.length : 0;
  };
  return readWindows(join(directory, BRIDGE_FILES.windows))
    .map((window) => {
      const [folder = ''] = window.folders.map(realPath).sort((a, b) => depthOf(b) - depthOf(a));
      const depth = folder ? depthOf(folder) : 0;
      return { window, depth, folder: depth > 0 ? folder : undefined };
    })
    .sort((a, b) => b.depth - a.depth || b.window.startedAt - a.window.startedAt);
}

/** `undefined` when no window of ours answers there, and `unproven` when whatever answers does not take the key. */
export async function greet(
  { port, nonce }: WindowRecord,
  key: string,
  hello: Hello,
  waitMs: number,
): Promise<Dialled | 'unproven' | undefined> {
  const socket = connect({ port, host: LOOPBACK, noDelay: true });
  // `close` follows every error.
  socket.on('error', () => undefined);
  socket.write(lineOf({ ...hello, proof: proofOf('bridge', key, nonce) }));
  const welcome = await readGreeting(socket, waitMs);
  const isOurs = isSameSecret(String(welcome?.proof), proofOf('window', key, nonce));
  const refusal = welcome?.refusal;
  if (isOurs && typeof refusal !== 'string') return { socket };
  socket.destroy();
  if (isOurs) return { reason: String(refusal), mayPass: false };
  return typeof refusal === 'string' ? 'unproven' : undefined;
}

export function readStored(path: string): unknown {
  try {
    const stored = parseRecord(readFileSync(path, 'utf8'));
    return stored?.version === BRIDGE_VERSION ? stored.data : undefined;
  } catch {
    return undefined;
  }
}

function readWindows(directory: string): WindowRecord[] {
  try {
    return readdirSync(directory)
      .map((name) => readStored(join(directory, name)))
      .flatMap((record) => windowSchema.safeParse(record).data ?? []);
  } catch {
    return [];
  }
}
