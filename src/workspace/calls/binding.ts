import { withErrorData } from '../../connection/serverLog';
import type { Connection, RequestOptions } from '../../connection/types';
import { abortable } from '../../contracts/async';
import type { Disposable } from '../../contracts/events';
import type { QuestionOrigin } from '../../contracts/messages/questions';
import {
  asksForSignIn,
  failure,
  METHOD_NOT_FOUND,
  PatchbayError,
  problemOf,
  type Problem,
} from '../../contracts/problem';
import { clip } from '../../contracts/text';
import { redactJson } from '../../trust/redaction';
import type { Instance } from '../../pool/instance';
import type { WorkspaceServer } from '../servers/server';
import type { Caller } from '../types';

const MAX_MESSAGE_CHARACTERS = 4000;
const MAX_PROGRESS_CHARACTERS = 1000;

const NOT_READY: Problem = { kind: 'unavailable', message: 'It is starting with a new configuration. Try again.' };

/** Ties one request to the lease and the connection that its server had when it arrived, or that a save will bring. */
export class Binding {
  private connection?: Connection;
  private use?: Disposable;
  private wasSent = false;

  constructor(
    private readonly server: WorkspaceServer,
    readonly instance: Instance,
    private readonly caller: Caller,
    /** Aborts when the caller cancels or the server may no longer run. */
    readonly signal: AbortSignal,
  ) {
    if (instance.connection && !instance.awaitsNewCode) this.bind(instance.connection);
  }

  dispose(): void {
    this.use?.dispose();
  }

  /** Call it after every wait. */
  check(): void {
    this.signal.throwIfAborted();
    if (this.connection && this.connection !== this.instance.connection) {
      throw failure('unavailable', 'It lost its connection before the request was sent. Try again.');
    }
  }

  /** Starts the server if need be. */
  async connect(): Promise<Connection> {
    this.server.wasUsed = true;
    await this.settle();
    const connection = this.connection ?? this.bind(await this.instance.connect(this.signal));
    await abortable(this.server.tools.caughtUp(), this.signal);
    await this.settle();
    return connection;
  }

  /** Waits out a change that has been noticed and not yet judged. */
  async settle(): Promise<void> {
    const { assessor } = this.server;
    while (assessor.pending) await abortable(assessor.pending, this.signal);
    this.check();
  }

  /** Ask for them just before the request is sent. */
  requestOptions(checkMore?: () => void, call?: QuestionOrigin['call']): RequestOptions {
    const { server, caller, signal } = this;
    this.wasSent = true;
    return {
      signal,
      answerer: server.answerer(caller, call),
      onProgress: ({ progress, total, message }) =>
        caller.onProgress?.({
          progress,
          ...(total !== undefined && { total }),
          ...(message !== undefined && {
            message: clip(server.masks.redactDiagnostics(message), MAX_PROGRESS_CHARACTERS),
          }),
        }),
      beforeResend: () => {
        this.check();
        checkMore?.();
      },
    };
  }

  /** A caller that hears only why its server has stopped would repeat a call that has run. */
  cutOffBy(reason: Problem): Problem {
    if (!this.wasSent) return reason;
    return { ...reason, message: `${reason.message} The request may have run, so it was not sent again.` };
  }

  /** From here on, a save does not restart the server under this request. */
  private bind(connection: Connection): Connection {
    this.use ??= this.instance.restarter?.use();
    return (this.connection = connection);
  }
}

/** Runs `work` bound to the server. What it throws is safe to show, starts with `subject`, and says who ended it. */
export async function withBinding<T>(
  server: WorkspaceServer,
  caller: Caller,
  subject: string,
  work: (binding: Binding) => Promise<T>,
): Promise<T> {
  const fail = (problem: Problem): PatchbayError => {
    if (caller.signal?.aborted) return failure('cancelled', `${subject} was cancelled.`);
    const safe = redactJson(problem, server.masks.redactDiagnostics);
    const message = clip(`${server.masks.redact(subject)} failed. ${safe.message}`, MAX_MESSAGE_CHARACTERS);
    return new PatchbayError({ ...safe, kind: problem.kind === 'cancelled' ? 'unavailable' : problem.kind, message });
  };
  const { lease, availability } = server;
  if (!lease || caller.signal?.aborted)
    throw fail(availability.kind === 'barred' ? availability.barrier.problem : NOT_READY);
  const { instance } = lease;
  // Not `AbortSignal.any`: on a long-lived signal, older Node keeps every dependent one alive.
  const either = new AbortController();
  const sources = [lease.ended, caller.signal];
  const abort = (): void => either.abort(sources.find((source) => source?.aborted)?.reason);
  for (const source of sources) source?.addEventListener('abort', abort);
  const hold = instance.hold();
  const binding = new Binding(server, instance, caller, either.signal);
  try {
    return await work(binding);
  } catch (error) {
    const problem = lease.ended.aborted ? binding.cutOffBy(problemOf(lease.ended.reason)) : problemOf(error);
    if (asksForSignIn(problem) && instance.connection) instance.signIn.noteProblem(problem);
    const failed = fail(problem);
    const { rpc } = failed.problem;
    // Clients ask every server for what few of them have.
    if (rpc && (rpc.code !== METHOD_NOT_FOUND || rpc.data !== undefined))
      server.log.error(withErrorData(failed.problem));
    throw failed;
  } finally {
    binding.dispose();
    hold.dispose();
    for (const source of sources) source?.removeEventListener('abort', abort);
  }
}
