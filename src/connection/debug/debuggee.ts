import { withDeadline } from '../../contracts/async';
import { Emitter } from '../../contracts/events';
import type { DebugOptions, StdioLaunch } from '../../contracts/launch';
import { messageOf, type Problem } from '../../contracts/problem';
import type { ReportStep } from '../../contracts/status';
import { clip } from '../../contracts/text';
import { waitAtMost, type Debugging } from '../deadline';
import type { Program } from '../process/tree';
import type { LinkOptions } from '../types';
import { hookVariables } from './hooks';
import { Mailbox, type HookNote } from './mailbox';
import type { DebugTarget } from './types';

const ATTACH_SECONDS = 45;
/** A debugger whose process vanishes while it attaches shows the user an error. */
const LAST_ATTACH_MS = 3_000;
const CAUSE_CHARACTERS = 500;
const INSPECTOR_LINE =
  /(Debugger (listening|ending) on ws:\S+|Debugger attached\.|Waiting for the debugger to disconnect\.\.\.|For help, see: https:\/\/nodejs\.org\/\S+)$/;

const SANDBOXED =
  'No debugger can reach into its sandbox. To debug it, set "sandbox": false in its entry, or in .patchbay/mcp.local.json.';
const NOTHING_WAITED = {
  node: 'Its command started no Node program that heeds NODE_OPTIONS. Check "dev.debug.type", and that no script replaces that variable.',
  debugpy:
    'Its command started no Python script or module that heeds PYTHONPATH. Check "dev.debug.type", and that it uses none of -c, -E, -I and -S.',
};

/** One start of a server that has `dev.debug`. Where no debugger can be had, it runs without, and `warning` says why. */
export class Debuggee implements Debugging {
  private readonly changed = new Emitter();
  readonly onDidChange = this.changed.event;
  private readonly failed = new Emitter<Problem>();
  /** A process waits for a debugger that will not come. */
  readonly onDidFail = this.failed.event;
  private readonly ending = new AbortController();
  private readonly attaching = new Set<Promise<void>>();
  private readonly attached = new Set<DebugTarget>();
  private mailbox?: Mailbox;
  private obstacle?: string;
  private hasWaited = false;
  private isStarting = true;
  private isEnding = false;

  constructor(
    private readonly debug: DebugOptions,
    private readonly options: LinkOptions,
    private readonly report: ReportStep,
  ) {}

  /** Also while it attaches, which has a deadline of its own. */
  get isAttached(): boolean {
    return this.attached.size > 0 || this.attaching.size > 0;
  }

  get warning(): string | undefined {
    return this.obstacle && !this.hasWaited ? `It runs without a debugger. ${this.obstacle}` : undefined;
  }

  /** The program as it is to be started. */
  async prepare(program: Program, { sandbox }: StdioLaunch): Promise<Program> {
    const { host, log } = this.options;
    if (!host.debugger) {
      log.info('It runs without a debugger, since no editor window runs it.');
      return program;
    }
    try {
      if (sandbox) throw new Error(SANDBOXED);
      const { library } = await withDeadline(host.debugger.prepare(this.debug.type), ATTACH_SECONDS * 1000, tooLate);
      const variables = await hookVariables(this.debug, program, { storageDirectory: host.storageDirectory, library });
      if (this.isEnding) return program;
      this.mailbox = new Mailbox((note) => this.hear(note));
      return { ...program, env: { ...program.env, ...variables, PATCHBAY_DEBUG_MAILBOX: this.mailbox.path } };
    } catch (error) {
      this.obstacle = messageOf(error);
      return program;
    }
  }

  /** The server's process has spoken, so no later one is the server. */
  noteAnswer(): void {
    if (!this.isStarting) return;
    this.isStarting = false;
    this.mailbox?.close();
    if (this.mailbox) this.obstacle ??= NOTHING_WAITED[this.debug.type];
    this.changed.fire();
  }

  /** Such lines would push a crash's cause out of sight, and one holds the address that lets anybody attach. */
  withoutOwnWords(line: string): string {
    return this.mailbox ? line.replace(INSPECTOR_LINE, '') : line;
  }

  /** Before the process is ended: one that is paused, or that a debugger holds at its exit, would have to be killed. */
  async end(): Promise<void> {
    this.isEnding = true;
    this.mailbox?.close();
    await waitAtMost(LAST_ATTACH_MS, Promise.all(this.attaching));
    this.ending.abort();
    this.attached.clear();
    this.attaching.clear();
    this.changed.fire();
  }

  private hear(note: HookNote): void {
    if (this.isEnding) return;
    if ('port' in note) return this.attach({ ...note, type: this.debug.type, server: this.options.key });
    if ('error' in note) this.obstacle = `The debugger's port could not be opened: ${this.cause(note.error)}`;
    else if ('debugpyPath' in this.debug)
      this.obstacle = `${this.debug.debugpyPath} is not debugpy's program. Correct "dev.debug.debugpyPath".`;
    else
      this.obstacle = `${this.cause(note.lacksDebugpy)} has no debugpy. Install it there ("pip install debugpy" or "uv add --dev debugpy"), or set "dev.debug.debugpyPath", and reconnect.`;
  }

  private attach(target: DebugTarget): void {
    const { host, log } = this.options;
    const { signal } = this.ending;
    const onChange = (isAttached: boolean): void => {
      if (signal.aborted || isAttached === this.attached.has(target)) return;
      this.attached[isAttached ? 'add' : 'delete'](target);
      log.info(isAttached ? 'A debugger has attached, so no deadline applies.' : 'The debugger has detached.');
      this.announce();
    };
    const attaching = withDeadline(
      Promise.resolve(host.debugger?.attach(target, signal, onChange)),
      ATTACH_SECONDS * 1000,
      tooLate,
    )
      .catch((error: unknown) =>
        this.failed.fire({
          kind: 'config',
          message: `The debugger could not attach: ${this.cause(messageOf(error))} Reconnect to try again, or remove "dev.debug" to run without.`,
          fixes: [{ action: 'restart' }, { action: 'edit-config', field: 'dev' }],
        }),
      )
      .finally(() => {
        this.attaching.delete(attaching);
        this.announce();
      });
    this.hasWaited = true;
    this.attaching.add(attaching);
    this.announce();
  }

  private announce(): void {
    if (this.isStarting && !this.isEnding) {
      const unattached = this.isAttached ? 'Attaching the debugger' : 'Starting the server';
      this.report(this.attached.size > 0 ? 'Starting under the debugger' : unattached);
    }
    this.changed.fire();
  }

  private cause(text: string): string {
    return clip(this.options.redact(text), CAUSE_CHARACTERS);
  }
}

function tooLate(): never {
  throw new Error(`The editor's debugger did not answer within ${ATTACH_SECONDS} seconds.`);
}
