import type { Severity } from '../../contracts/check';
import type { Log } from '../../contracts/ports';

/** Tells of a server's slip, and of how it was read, as the rest of a sentence about the server. Most are errors. */
export type Note = (slip: string, severity?: Severity) => void;

/** A server makes the same slip in every message, and one line is enough. */
export function notesTo(log: Log, noted = new Map<string, Severity>()): Note {
  return (slip, severity = 'error') => {
    if (noted.size < noted.set(slip, severity).size) log.warn(`The server ${slip}.`);
  };
}
