import type { Writable } from 'node:stream';

const BEHIND_BYTES = 1024 * 1024;
const EXPENDABLE = new Set(['notifications/progress', 'notifications/message']);

/** The client reads more slowly than we write. */
export function isBehind(output: Writable): boolean {
  return output.writableLength > BEHIND_BYTES;
}

/** A server can send these without end, and a client that is behind can do without them. */
export function isExpendable(method: string): boolean {
  return EXPENDABLE.has(method);
}
