import type { Readable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { LIMITS } from '../../contracts/limits';
import type { Denial } from '../../contracts/sandbox';
import { clip } from '../../contracts/text';
import type { Debugging } from '../deadline';
import { saysKeyIsBad } from '../keys/refusal';
import type { Confinement } from '../sandbox/types';
import { LogRate } from '../serverLog';
import type { LinkOptions } from '../types';

/** Of a longer line only this much is kept for redaction. */
const LONGEST_LINE = 64 * 1024;
/** The end of such a line may be the start of a credential, which nothing would recognise. */
const LONGEST_CREDENTIAL = 16 * 1024;
/** More than the tail shows: a stack trace follows the line that names a refused file. */
const KEPT_LINES = 40;
const STACK_FRAME = /^\s+at /;
const SHOWN_FRAMES = 3;

/** Takes what a process says besides MCP to the log, in whole redacted lines, and keeps the last ones of stderr. */
export class ServerOutput {
  /** The last line that blamed a key, since a stack trace soon pushes it out of the tail. */
  complaint?: { readonly written: string; readonly shown: string; readonly at: number };
  /** That of the last process, if it was sandboxed. */
  confinement?: Pick<Confinement, 'explain'>;
  /** Likewise, if it has `dev.debug`. */
  debuggee?: Debugging & { withoutOwnWords(line: string): string };
  private lines: string[] = [];
  private shown?: readonly string[];
  private readonly rate: LogRate;

  constructor(
    private readonly options: Pick<LinkOptions, 'log' | 'redact' | 'keys'>,
    private readonly onStderr: () => void,
  ) {
    this.rate = new LogRate(options.log);
  }

  tail(): readonly string[] {
    return (this.shown ??= this.lines.slice(-LIMITS.stderrLines).map((line) => this.presentable(line)));
  }

  /** The tail with only the top of each stack trace, whose frames would push out the error itself. */
  lastError(): readonly string[] {
    const isDeepFrame = (at: number): boolean =>
      at >= SHOWN_FRAMES && this.lines.slice(at - SHOWN_FRAMES, at + 1).every((line) => STACK_FRAME.test(line));
    const lines = this.lines.filter((_line, at) => !isDeepFrame(at));
    return lines.slice(-LIMITS.stderrLines).map((line) => this.presentable(line));
  }

  /** What the sandbox has refused since a time of `performance.now`, and what the last lines point to. */
  denials(since: number): Denial[] {
    return this.confinement?.explain(this.lines.map((line) => clip(line, 500)).join('\n'), since) ?? [];
  }

  /** Drains a new process's stderr. Returns a function that takes in a last line that has no end. */
  follow(stderr: Readable): () => void {
    this.lines = [];
    this.shown = this.complaint = undefined;
    let partial = '';
    stderr.setEncoding('utf8').on('data', (chunk: string) => {
      const lines = (partial + chunk).split(/[\r\n]+/).map((line) => line.slice(0, LONGEST_LINE));
      partial = lines.pop() ?? '';
      this.add(lines);
    });
    return () => {
      this.add([partial]);
      partial = '';
    };
  }

  log(source: 'stdout' | 'stderr', line: string): void {
    if (!this.rate.admits()) return;
    const shown = this.presentable(line);
    this.options.log.info(`[${source}] ${shown}`);
    const written = stripVTControlCharacters(line.slice(0, LIMITS.stderrLineCharacters));
    if (saysKeyIsBad(written, this.options.keys ?? [])) this.complaint = { written, shown, at: performance.now() };
  }

  private add(lines: readonly string[]): void {
    const text = lines
      .map((line) => this.debuggee?.withoutOwnWords(line) ?? line)
      .filter((line) => line.trim() !== '')
      .map((line) => (line.length < LONGEST_LINE ? stripVTControlCharacters(line) : this.presentable(line)))
      .join('\n');
    if (text === '') return;
    // As one text, since a credential may be wrapped over lines.
    const written = this.options.redact(text).split('\n');
    for (const line of written) this.log('stderr', line);
    this.lines = [...this.lines, ...written].slice(-KEPT_LINES);
    this.shown = undefined;
    this.onStderr();
  }

  private presentable(line: string): string {
    const redacted = this.options.redact(stripVTControlCharacters(line.slice(0, LONGEST_LINE)));
    const safe = line.length < LONGEST_LINE ? redacted : `${redacted.slice(0, -LONGEST_CREDENTIAL)}…`;
    return clip(safe, LIMITS.stderrLineCharacters);
  }
}
