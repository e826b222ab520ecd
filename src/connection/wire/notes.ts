import type { Log } from '../../contracts/ports';

/** Tells of a server's slip, and of how it was read, as the rest of a sentence about the server. */
export type Note = (slip: string) => void;

/** A server makes the same slip in every message, and one line is enough. */
export function notesTo(log: Log, noted = new Set<string>()): Note {
  return (slip) => {
    if (noted.size < noted.add(slip).size) log.warn(`The server ${slip}.`);
  };
}
