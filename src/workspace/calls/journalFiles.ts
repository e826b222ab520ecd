// A folder's calls on disk. Each host appends to a file of its own, so no call waits for a lock.
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CallRecord } from '../../contracts/activity';
import type { Scope } from '../../contracts/identity';
import { parseJsonOrUndefined } from '../../contracts/json';
import { checkStored } from '../../storage/document';
import { hasEnded } from '../../storage/writer';
import { digest } from '../../trust/digest';

export const MAX_RECORDS = 500;
/** In place of the writer's process id, once it has closed the file. */
export const CLOSED = 0;
/** The format's version, then the writer's process id. */
const FILE_NAME = /^v1\.(\d+)\.[\w-]+\.jsonl$/;
const MAX_ENDED_FILES = 10;

export interface JournalFile {
  readonly path: string;
  /** Its host has closed or crashed. */
  readonly isEnded: boolean;
}

/** A worktree shares its checkout's, and windows without a folder share one. */
export function journalDirectory(storageDirectory: string, folder: Scope | undefined): string {
  return join(storageDirectory, 'activity', digest((folder?.checkout ?? folder)?.id ?? ''));
}

export function newJournalPath(directory: string, writer: number): string {
  return join(directory, `v1.${writer}.${randomUUID()}.jsonl`);
}

export function linesOf(records: readonly CallRecord[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

export function createJournal(directory: string, writer: number, records: readonly CallRecord[]): string {
  const path = newJournalPath(directory, writer);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, linesOf(records), { mode: 0o600 });
  } catch (error) {
    rmSync(path, { force: true });
    throw error;
  }
  return path;
}

export async function listJournals(directory: string): Promise<JournalFile[]> {
  return (await readdir(directory).catch(() => [])).flatMap((name) => {
    const writer = Number(FILE_NAME.exec(name)?.[1] ?? NaN);
    return Number.isNaN(writer) ? [] : { path: join(directory, name), isEnded: writer === CLOSED || hasEnded(writer) };
  });
}

/** Leaves out a line that is damaged, or still being written. */
export async function readJournal({ path, isEnded }: JournalFile): Promise<CallRecord[]> {
  const records = new Map<string, CallRecord>();
  for (const line of (await readFile(path, 'utf8')).split('\n')) {
    const { data: record } = await checkStored('call', 1, parseJsonOrUndefined(line));
    if (!record) continue;
    records.set(record.id, isEnded && record.outcome === 'running' ? { ...record, outcome: 'unknown' } : record);
  }
  return [...records.values()];
}

/** The last calls, each once, oldest first. A call that still runs is always among them. */
export function latest(records: readonly CallRecord[]): CallRecord[] {
  const byId = new Map<string, CallRecord>();
  for (const record of records)
    if ((byId.get(record.id)?.outcome ?? 'running') === 'running') byId.set(record.id, record);
  const now = Date.now();
  // A call from the future was made before the clock was set back, and must not crowd out the ones since.
  const place = ({ startedAt }: CallRecord): number => (startedAt > now ? startedAt - now : startedAt);
  return [...byId.values()]
    .sort((a, b) => place(a) - place(b))
    .filter(({ outcome }, index) => outcome === 'running' || index >= byId.size - MAX_RECORDS);
}

/** Makes one file of those whose hosts have ended, once they pile up. */
export async function compactJournals(directory: string): Promise<void> {
  const ended = (await listJournals(directory)).filter(({ isEnded }) => isEnded);
  if (ended.length <= MAX_ENDED_FILES) return;
  const read = await Promise.all(ended.map(readJournal)).catch(() => undefined);
  // Another host has compacted or cleared them meanwhile.
  if (!read || !ended.every(({ path }) => existsSync(path))) return;
  createJournal(directory, CLOSED, latest(read.flat()));
  for (const { path } of ended) rmSync(path, { force: true });
}

/** Those of running hosts too, which learn from it that the history was cleared. */
export function deleteJournals(directory: string): void {
  const names = existsSync(directory) ? readdirSync(directory) : [];
  for (const name of names) if (FILE_NAME.test(name)) rmSync(join(directory, name), { force: true });
}
