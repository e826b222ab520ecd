import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const LEDGER_SOURCE = readFileSync(resolve(__dirname, '../fixtures/ledger.mjs'), 'utf8');
/** Where a project keeps its copy. */
export const LEDGER_SCRIPT = 'server/ledger.mjs';
export const LEDGER_SANDBOX = { write: ['${workspaceFolder}/ledger'] };

/** A call as the server received it. Its answer is the same, with the key. */
export interface Note {
  readonly text: string;
  readonly mode?: string;
  readonly edition: string;
  /** Differs for each process. */
  readonly instance: string;
  readonly cwd: string;
  readonly keyDigest: string;
  readonly isSandboxed: boolean;
}

/** The folder among the arguments lets `processesWith` find it. */
export function ledgerEntry(env: Record<string, string>) {
  return { command: process.execPath, args: [`\${workspaceFolder}/${LEDGER_SCRIPT}`], env };
}

export function notesIn(folder: string): Note[] {
  const path = join(folder, 'ledger', 'calls.jsonl');
  const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line) as Note);
}

export function digestOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}
