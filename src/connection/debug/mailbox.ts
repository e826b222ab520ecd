import { mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';

const POLL_MS = 20;

const noteSchema = z.union([
  z.object({
    port: z.int().min(1).max(65_535),
    path: z
      .string()
      .regex(/^\/[\w-]+$/)
      .optional(),
  }),
  /** The path of the Python that lacks it. */
  z.object({ lacksDebugpy: z.string() }),
  z.object({ error: z.string() }),
]);

export type HookNote = z.infer<typeof noteSchema>;

/**
 * A private folder in which hooks say where they wait: stderr may be sent elsewhere by a script. It lasts only for the
 * start, and a hook that finds it gone does nothing, so what a running server starts is left alone.
 */
export class Mailbox {
  readonly path = mkdtempSync(join(tmpdir(), 'patchbay-debug-'));
  private readonly read = new Set<string>();
  private timer?: NodeJS.Timeout = setInterval(() => this.collect(this.path), POLL_MS).unref();

  constructor(private readonly onNote: (note: HookNote) => void) {}

  close(): void {
    if (!this.timer) return;
    clearInterval(this.timer);
    this.timer = undefined;
    // Moved first, so that no process posts after the last look and then waits for nobody.
    const moved = `${this.path}-closed`;
    const last = tried(() => (renameSync(this.path, moved), moved)) ?? this.path;
    this.collect(last);
    tried(() => rmSync(last, { recursive: true, force: true, maxRetries: 2 }));
  }

  private collect(folder: string): void {
    for (const name of tried(() => readdirSync(folder)) ?? []) {
      if (!name.endsWith('.json') || this.read.has(name)) continue;
      const note = tried(() => noteSchema.parse(JSON.parse(readFileSync(join(folder, name), 'utf8'))));
      if (!note) continue;
      this.read.add(name);
      this.onNote(note);
    }
  }
}

/** A virus scanner may hold a file for a moment, and a cleaner may take the folder. */
function tried<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
