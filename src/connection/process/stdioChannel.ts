import { once } from 'node:events';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { Emitter } from '../../contracts/events';
import { stringifyExact } from '../../contracts/exactJson';
import type { StdioLaunch, SandboxPolicy } from '../../contracts/launch';
import { failure, PatchbayError, type Problem } from '../../contracts/problem';
import type { Channel, ChannelEvent } from '../channel';
import { waitAtMost } from '../deadline';
import type { Debuggee } from '../debug/debuggee';
import type { Confinement } from '../sandbox/types';
import type { Workload } from '../sandbox/workload';
import type { LinkOptions } from '../types';
import { Decoder } from '../wire/decoder';
import { refusalOf } from '../wire/envelope';
import type { Note } from '../wire/notes';
import { Wiretap } from '../wire/wiretap';
import { exitProblem, spawnFailure, withProcessHints } from './diagnose';
import { MessageReader } from './messageReader';
import type { ServerOutput } from './output';
import { ProcessTree, type Exit, type Program } from './tree';

/** A descendant may hold the pipes open for ever, so the last output is awaited only this long. */
const LAST_OUTPUT_MS = 200;
const EXIT_AFTER_PIPES_MS = 2_000;
/** Its author is waiting for the next process, and SIGTERM still leaves it time to tidy up. */
const WATCHED_STDIN_GRACE_MS = 50;

interface StdioParams extends Program {
  readonly launch: StdioLaunch;
  readonly options: LinkOptions;
  readonly output: ServerOutput;
  readonly note: Note;
  /** What a probe says besides MCP is not logged: the real process will say it again. */
  readonly isProbe?: boolean;
  readonly debuggee?: Debuggee;
}

/** MCP over a child's stdio, with the whole process tree owned. */
export class StdioChannel implements Channel {
  onclose?: Transport['onclose'];
  onmessage?: Transport['onmessage'];
  private readonly events = new Emitter<ChannelEvent>();
  readonly onEvent = this.events.event;
  /** With `pid`, the public shape of the SDK's stdio transport, by which it knows that silence means an old server. */
  readonly stderr = null;
  readonly debuggee?: Debuggee;
  private tree?: ProcessTree;
  private confining?: Promise<Confinement>;
  private workload?: Workload;
  private hasAnswered = false;
  private isClosed = false;
  private readonly decoder: Decoder;
  private readonly tap: Wiretap;

  constructor(private readonly params: StdioParams) {
    this.tap = new Wiretap(params.options.trace, params.isProbe);
    this.decoder = new Decoder(params.note, this.tap);
    this.debuggee = params.debuggee;
    this.debuggee?.onDidFail((problem) => this.lose(problem));
  }

  get pid(): number | null {
    return this.tree?.child.pid ?? null;
  }

  async start(): Promise<void> {
    if (this.isClosed) throw failure('unavailable', 'The server was stopped.');
    const { command, options, launch } = this.params;
    const program = this.debuggee ? await this.debuggee.prepare(this.params, launch) : this.params;
    if (this.isClosed) throw failure('unavailable', 'The server was stopped.');
    const confinement = launch.sandbox && (await (this.confining = this.confine(launch.sandbox)));
    if (this.isClosed) throw failure('unavailable', 'The server was stopped.');
    try {
      this.tree = new ProcessTree(confinement?.program ?? program, options.host.storageDirectory);
      await once(this.tree.child, 'spawn');
    } catch (error) {
      throw spawnFailure(error, command, options.host);
    }
    void this.watch(this.tree);
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.decoder.expectAnswerTo(message);
    this.workload?.noteSent(message);
    const line = stringifyExact(message);
    this.tap.sent(message, line);
    // A broken pipe is reported once, with the exit that caused it.
    if (this.tree?.child.stdin.writable) this.tree.child.stdin.write(`${line}\n`);
    return Promise.resolve();
  }

  async close(): Promise<void> {
    if (!this.isClosed) {
      this.isClosed = true;
      this.onclose?.();
    }
    if (this.debuggee) await this.debuggee.end();
    await this.tree?.end(this.params.launch.dev?.watch && WATCHED_STDIN_GRACE_MS);
    await this.confining?.then(
      (confinement) => confinement.dispose(),
      () => undefined,
    );
  }

  private async confine(policy: SandboxPolicy): Promise<Confinement> {
    const { command, args, cwd, env, launch, options, output } = this.params;
    const [{ confine }, { Workload }] = await Promise.all([
      import('../sandbox/confine'),
      import('../sandbox/workload'),
    ]);
    const workload = (this.workload = new Workload());
    const { host, privateHome, onDenial, warn } = options;
    if (!privateHome) throw failure('sandbox', 'It has no private home, so it was not started.');
    const restart = (path: string): void =>
      this.lose({ kind: 'transport', message: `${path} has changed, so the server restarts with a new sandbox.` });
    return (output.confinement = await confine(
      { command, args, cwd, env },
      {
        ...{ policy, host, privateHome, onDenial, warn, ownEnv: launch.env },
        isBusy: () => workload.isBusy,
        onOutdated: (path) => workload.whenIdle(() => restart(path)),
      },
    ));
  }

  private async watch({ child, exited, recorded }: ProcessTree): Promise<void> {
    const { launch, options, output, isProbe } = this.params;
    const reader = this.createReader();
    child.stdout.on('data', (chunk: Buffer) => {
      reader.push(chunk);
      if (!reader.backlog) return;
      child.stdout.pause();
      void reader.backlog.finally(() => child.stdout.resume());
    });
    // It starts meanwhile, and is not used before it has an owner on disk.
    child.stdout.pause();
    void recorded.then(() => child.stdout.resume());
    const flushStderr = isProbe ? undefined : output.follow(child.stderr);
    child.stderr.resume().on('close', () => flushStderr?.());

    let exit: Exit | undefined;
    const hasExited = exited.then((outcome) => (exit = outcome));
    const drained = new Promise((resolve) => child.once('close', resolve));
    const pipeBroke = new Promise((resolve) => {
      child.stdout.once('close', resolve);
      child.stdin.once('error', resolve);
    });
    await Promise.race([hasExited, pipeBroke]);
    await waitAtMost(EXIT_AFTER_PIPES_MS, hasExited);
    await reader.backlog;
    await waitAtMost(LAST_OUTPUT_MS, drained);
    reader.end();
    await reader.backlog;
    flushStderr?.();
    this.lose(withProcessHints(exitProblem(exit, this.hasAnswered, options.host), launch, { options, output }));
  }

  private createReader(): MessageReader {
    return new MessageReader(
      {
        message: (message) => {
          this.tree?.noteActivity();
          this.hasAnswered = true;
          this.debuggee?.noteAnswer();
          if (!this.isClosed) this.onmessage?.(message);
          this.workload?.noteReceived(message);
        },
        stray: (text) => {
          if (this.params.isProbe) return;
          this.params.output.log('stdout', text);
          this.events.fire({ kind: 'stray-output' });
        },
        refused: (data, id) => {
          this.tap.unanswered(id, data);
          if (id === undefined) this.lose({ ...data.problem, kind: 'transport' });
          else this.onmessage?.(refusalOf(data, id));
        },
      },
      this.decoder,
    );
  }

  private lose(problem: Problem): void {
    if (this.isClosed) return;
    this.events.fire({ kind: 'lost', error: new PatchbayError(problem) });
    void this.close();
  }
}
