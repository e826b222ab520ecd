import { abortable } from '../contracts/async';
import { Emitter } from '../contracts/events';
import { failure, PatchbayError, problemOf, type Problem } from '../contracts/problem';
import type { Denial } from '../contracts/sandbox';
import { backoffMs, STABLE_MS } from './backoff';
import type { LiveConnection } from './connection';
import { ServerOutput } from './process/output';
import type { Task } from './tasks/task';
import { withErrorData } from './serverLog';
import type { Connection, LinkOptions, LinkState } from './types';

const CRASH_LOOP_FAILURES = 5;

/** One unchanging launch, kept connected: it outlives its connections, and makes one attempt at a time. */
export class Link {
  state: LinkState = { kind: 'stopped' };
  /** A save will restart it, so a crash is not tried again. */
  isWatched = false;
  private readonly changed = new Emitter();
  /** For the state, the listing, the warnings, and stderr while starting. */
  readonly onDidChange = this.changed.event;
  private readonly output: ServerOutput;
  private readonly tasks = new Set<Task>();
  private attempt?: { readonly controller: AbortController; readonly result: Promise<Connection> };
  private live?: LiveConnection;
  /** Resolves when every earlier attempt and connection has left nothing running. */
  private cleanup: Promise<unknown> = Promise.resolve();
  private retryTimer?: NodeJS.Timeout;
  private failures = 0;
  private hasConnected = false;
  private spoken?: string;

  constructor(private readonly options: LinkOptions) {
    this.output = new ServerOutput(options, () => {
      if (this.state.kind === 'starting') this.changed.fire();
    });
  }

  /** The last process's last lines, redacted and bounded. */
  get stderr(): readonly string[] {
    return this.output.tail();
  }

  get isDebugged(): boolean {
    const isRunning = this.state.kind === 'starting' || this.state.kind === 'connected';
    return isRunning && this.output.debuggee?.isAttached === true;
  }

  /** What its sandbox has refused since a time of `performance.now`, and what this error text points to. */
  explainDenials(errorText: string, since: number): Denial[] {
    return this.output.confinement?.explain(errorText, since) ?? [];
  }

  /** The live connection; else joins the attempt under way or makes one now. The signal ends only this wait. */
  async connect(signal?: AbortSignal): Promise<Connection> {
    signal?.throwIfAborted();
    return this.live ?? abortable(this.attempt?.result ?? this.begin(), signal);
  }

  /** The state is `stopped` at once. Resolves, never rejecting, when nothing runs any more. `connect` may follow. */
  async stop(): Promise<void> {
    this.end(failure('unavailable', 'The server was stopped.'));
    const { cleanup } = this;
    if (this.state.kind !== 'stopped') this.setState({ kind: 'stopped' });
    await cleanup;
  }

  /** Ends what runs and goes straight to `starting`. `between` runs while nothing else does, and must not reject. */
  restart(between: () => Promise<unknown>): Promise<Connection> {
    this.end(failure('unavailable', 'The server was restarted, since its files have changed.'));
    this.cleanup = this.cleanup.then(between);
    return this.begin();
  }

  private end(reason: PatchbayError): void {
    const { attempt, live } = this;
    clearTimeout(this.retryTimer);
    this.attempt = this.live = undefined;
    this.failures = 0;
    attempt?.controller.abort(reason);
    for (const task of this.tasks) task.abandon(reason);
    if (live) this.cleanup = live.close(reason);
  }

  private begin(): Promise<Connection> {
    clearTimeout(this.retryTimer);
    const controller = new AbortController();
    const running = this.cleanup.then(() => this.run(controller.signal));
    const result = abortable(running, controller.signal);
    this.cleanup = Promise.allSettled([running, result]).then(() => undefined);
    this.attempt = { controller, result };
    this.setState({ kind: 'starting', step: 'Starting' });
    return result;
  }

  private async run(signal: AbortSignal): Promise<Connection> {
    let connection: LiveConnection | undefined;
    try {
      const { openConnection } = await import('./open');
      signal.throwIfAborted();
      connection = await openConnection({
        options: this.options,
        signal,
        output: this.output,
        slips: new Map(),
        tasks: this.tasks,
        spoken: this.isWatched ? this.spoken : undefined,
        report: (step) => {
          if (!signal.aborted) this.setState({ kind: 'starting', step });
        },
      });
      signal.throwIfAborted();
      connection.ended.throwIfAborted();
    } catch (error) {
      await connection?.close(error);
      signal.throwIfAborted();
      const problem = problemOf(error);
      throw new PatchbayError(this.recover({ ...problem, message: this.options.redact(problem.message) }));
    }
    this.adopt(connection);
    return connection;
  }

  private adopt(connection: LiveConnection): void {
    const connectedAt = performance.now();
    this.attempt = undefined;
    this.live = connection;
    this.hasConnected = true;
    this.spoken = connection.protocolVersion;
    connection.onDidChange(() => {
      if (this.live === connection) this.changed.fire();
    });
    connection.ended.addEventListener('abort', () => {
      if (this.live !== connection) return;
      if (connection.hasServed || performance.now() - connectedAt >= STABLE_MS) this.failures = 0;
      this.cleanup = connection.close(connection.ended.reason);
      this.recover(problemOf(connection.ended.reason));
    });
    this.options.log.info(`Connected with protocol ${connection.protocolVersion}.`);
    this.setState({ kind: 'connected', connection });
  }

  /** Schedules the next try or gives up, and returns the problem as it is shown. */
  private recover(cause: Problem): Problem {
    this.attempt = this.live = this.spoken = undefined;
    this.failures++;
    const isLocal = this.options.launch.kind === 'stdio';
    // A remote server that once worked may answer anything while it is being deployed.
    const mayPass = isPassing(cause) || (!isLocal && this.hasConnected && cause.kind === 'protocol');
    const isCrashLoop = mayPass && isLocal && this.failures >= CRASH_LOOP_FAILURES;
    const awaitsSave = this.isWatched && isLocal && isOwnFault(cause);
    const problem = awaitsSave
      ? untilSaved({ ...cause, stderr: this.output.lastError() })
      : isCrashLoop
        ? crashLoop(cause, this.failures)
        : cause;
    const retries = mayPass && !isCrashLoop && !awaitsSave;
    if (retries) this.retryTimer = setTimeout(() => void this.begin(), backoffMs(this.failures)).unref();
    else for (const task of this.tasks) task.abandon(new PatchbayError(problem));
    this.options.log.error(withErrorData(problem));
    this.setState({ kind: retries ? 'retrying' : 'failed', problem });
    return problem;
  }

  private setState(state: LinkState): void {
    this.state = state;
    this.changed.fire();
  }
}

/** Whether trying again can help without the user. Only a program that ran and exited has `stderr`. */
function isPassing({ kind, fixes = [], stderr }: Problem): boolean {
  if (fixes.some(({ action }) => action === 'install' || action === 'pick-ca-file')) return false;
  return kind === 'transport' || kind === 'timeout' || (kind === 'spawn' && stderr !== undefined);
}

/** Its code ran and failed, as opposed to a missing program, or a sandbox that has to be renewed. */
function isOwnFault({ kind, stderr }: Problem): boolean {
  return stderr !== undefined && ['spawn', 'transport', 'timeout', 'protocol'].includes(kind);
}

function untilSaved(cause: Problem): Problem {
  return { ...givenUp(cause, 'It starts again at the next save.'), awaitsSave: true };
}

function crashLoop(cause: Problem, failures: number): Problem {
  return givenUp(cause, `It failed ${failures} times in a row, so Patchbay has stopped restarting it.`);
}

function givenUp(cause: Problem, note: string): Problem {
  const others = (cause.fixes ?? []).filter(({ action }) => action !== 'restart');
  return { ...cause, message: `${cause.message} ${note}`, fixes: [...others, { action: 'restart' }] };
}
