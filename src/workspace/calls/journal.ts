import { closeSync, constants, existsSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import type { CallRecord } from '../../contracts/activity';
import { CLOSED, createJournal, linesOf, MAX_RECORDS, newJournalPath } from './journalFiles';

const MAX_LINES = 4 * MAX_RECORDS;

/** This host's calls in one folder, and their file: a line for each start and each end, without arguments or results. */
export class Journal {
  /** Oldest first. They outlast a write that fails. */
  readonly records = new Map<string, CallRecord>();
  path?: string;
  private lines = 0;

  constructor(
    private readonly directory: string,
    private readonly onDrop: (id: string) => void,
  ) {}

  /** Synchronous, so that the line is with the system before the call is sent. */
  put(record: CallRecord): void {
    this.dropIfCleared();
    this.records.set(record.id, record);
    for (const { id, outcome } of this.records.values()) {
      if (this.records.size <= MAX_RECORDS) break;
      if (outcome !== 'running' && id !== record.id) this.drop(id);
    }
    if (this.path === undefined || this.lines >= MAX_LINES) this.rewrite();
    else this.append(this.path, record);
  }

  clear(): void {
    this.dropEnded();
    this.rewrite();
  }

  /** Clearing in another window deletes this host's file. */
  followClearing(): void {
    if (this.dropIfCleared()) this.rewrite();
  }

  close(): void {
    this.followClearing();
    if (this.path !== undefined) renameSync(this.path, newJournalPath(this.directory, CLOSED));
  }

  /** Closed after each line: macOS and Windows tell other windows nothing of a file that stays open. */
  private append(path: string, record: CallRecord): void {
    const { lines } = this;
    // If this fails it may leave half a line, so the next write starts afresh.
    this.lines = MAX_LINES;
    const descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND);
    try {
      writeFileSync(descriptor, linesOf([record]));
    } finally {
      closeSync(descriptor);
    }
    this.lines = lines + 1;
  }

  /** Under a new name, so that a reader always finds a whole file. */
  private rewrite(): void {
    const previous = this.path;
    const records = [...this.records.values()];
    this.path = records.length > 0 ? createJournal(this.directory, process.pid, records) : undefined;
    this.lines = records.length;
    if (previous !== undefined) rmSync(previous, { force: true });
  }

  private dropIfCleared(): boolean {
    if (this.path === undefined || existsSync(this.path)) return false;
    this.path = undefined;
    this.dropEnded();
    return true;
  }

  private dropEnded(): void {
    for (const { id, outcome } of this.records.values()) if (outcome !== 'running') this.drop(id);
  }

  private drop(id: string): void {
    this.records.delete(id);
    this.onDrop(id);
  }
}
