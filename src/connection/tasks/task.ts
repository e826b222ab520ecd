import { setTimeout as delay } from 'node:timers/promises';
import { ProtocolErrorCode } from '@modelcontextprotocol/client';
import { abortable, withDeadline } from '../../contracts/async';
import { isRecord } from '../../contracts/json';
import { LIMITS } from '../../contracts/limits';
import { messageOf, problemOf } from '../../contracts/problem';
import { backoffMs } from '../backoff';
import type { RawResult } from '../client';
import type { ClientSession } from '../clientSession';
import { Deadline, timedOut } from '../deadline';
import type { Exchange } from '../exchange';
import type { Questions } from '../questions';
import { inlineResult, taskFailure, taskGone, taskOutOfReach } from './outcome';
import { stateIn, withoutRelatedTask, type TaskHandle, type TaskState } from './state';

const DEFAULT_POLL_MS = 1_000;
/** For an answer that may be a passing fault or the last word, such as an internal error or a proxy's 404. */
const DOUBTFUL_TRIES = 4;

/** What a task needs of the connection that it is followed on. */
export interface Carrier {
  readonly session: ClientSession;
  readonly questions: Questions;
  readonly exchanges: Map<unknown, Exchange>;
}

/** Follows a call that the server runs as a task to its end, on whichever connection its link has. */
export class Task {
  private readonly over = new AbortController();
  private readonly answered = new Set<string>();
  private isServing = false;
  private isOnServer = true;
  private ring?: () => void;
  private alarm = this.newAlarm();
  private deliver?: (result: RawResult) => void;

  constructor(
    readonly handle: TaskHandle,
    private readonly exchange: Exchange,
    private carrier: Carrier,
  ) {
    exchange.taskId = handle.id;
  }

  async result(args: Record<string, unknown>): Promise<RawResult> {
    const { signal } = this.exchange;
    const delivered = new Promise<RawResult>((resolve) => (this.deliver = resolve));
    // Within the abort, since a link that stops closes its connection right after.
    const cancel = (): void => {
      if (this.isOnServer) cancelTask(this.carrier.session, this.handle.id);
    };
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    try {
      return withoutRelatedTask(await abortable(Promise.race([delivered, this.follow(args)]), signal));
    } catch (error) {
      this.exchange.fail(error);
      throw error;
    } finally {
      signal.removeEventListener('abort', cancel);
      this.over.abort(new Error('The task has ended.'));
      this.wake();
      this.carrier.exchanges.delete(this.exchange.id);
    }
  }

  moveTo(carrier: Carrier): void {
    this.carrier.exchanges.delete(this.exchange.id);
    this.carrier = carrier;
    carrier.exchanges.set(this.exchange.id, this.exchange);
    this.wake();
  }

  /** Brings the next poll forward. */
  wake(): void {
    this.ring?.();
  }

  /** For when no further connection will come. */
  abandon(reason: unknown): void {
    this.exchange.fail(taskOutOfReach(reason));
  }

  /** A restarted server that counts its tasks from one would otherwise hand this caller another's result. */
  yieldIdTo({ id, createdAt }: TaskHandle): void {
    if (id !== this.handle.id || createdAt === this.handle.createdAt) return;
    this.isOnServer = false;
    this.exchange.fail(taskGone('It has given its id to a new task.'));
  }

  private async follow(args: Record<string, unknown>): Promise<RawResult> {
    let state: TaskState = this.handle;
    // A handle has no questions and no result, whatever its status.
    if (state.status !== 'working') state = await this.poll();
    while (state.status !== 'completed' && state.status !== 'failed' && state.status !== 'cancelled') {
      // A status that cannot be read might be an end, so it does not keep the call alive.
      if (state.status) this.exchange.noteSignOfLife();
      this.exchange.noteStatus(state.message);
      if (state.status === 'input_required') void this.serve(state);
      await this.rest(state.pollMs ?? DEFAULT_POLL_MS);
      state = await this.poll();
    }
    this.isOnServer = false;
    this.exchange.noteSignOfLife();
    const { isModern, options } = this.carrier.session;
    if (state.status === 'cancelled') throw taskFailure(state, options);
    if (isModern) return inlineResult(state, options, args);
    return this.persist('tasks/result').catch((error: unknown) => {
      throw state.status === 'failed' ? taskFailure(state, options, error) : taskOutOfReach(error);
    });
  }

  private async poll(): Promise<TaskState> {
    try {
      const answer = await this.persist('tasks/get');
      this.over.signal.throwIfAborted();
      return stateIn(answer);
    } catch (error) {
      if (problemOf(error).rpc?.code !== ProtocolErrorCode.InvalidParams) throw taskOutOfReach(error);
      this.isOnServer = false;
      throw taskGone(messageOf(error));
    }
  }

  /** Runs beside the polls, so that a question closes when its task ends. */
  private async serve({ inputRequests }: TaskState): Promise<void> {
    if (this.isServing) return;
    this.isServing = true;
    await (this.carrier.session.isModern ? this.answerInline(inputRequests) : this.listenForQuestions());
    this.isServing = false;
  }

  private async answerInline(requests: unknown): Promise<void> {
    const fresh = Object.entries(isRecord(requests) ? requests : {}).filter(([key]) => !this.answered.has(key));
    if (fresh.length === 0) return;
    for (const [key] of fresh) this.answered.add(key);
    try {
      const inputResponses = await this.carrier.questions.answerAll(Object.fromEntries(fresh), this.exchange);
      await this.persist('tasks/update', { inputResponses });
      this.wake();
    } catch (error) {
      this.exchange.fail(error);
    }
  }

  /** In 2025-11-25 the questions come while `tasks/result` is open. If it fails, the next poll tells what to do. */
  private async listenForQuestions(): Promise<void> {
    const { exchange, handle, over } = this;
    const options = { signal: over.signal, relatedRequestId: exchange.id, beforeResend: exchange.beforeSend };
    await this.carrier.session.send('tasks/result', { taskId: handle.id }, options).then(this.deliver, () => undefined);
  }

  /** These requests run nothing, so they are repeated until the server is back or the call's deadline ends it. */
  private async persist(method: string, params?: RawResult): Promise<RawResult> {
    for (let tries = 1, doubts = 0; ; tries++) {
      this.over.signal.throwIfAborted();
      const { session } = this.carrier;
      try {
        return await this.ask(session, method, params, tries);
      } catch (error) {
        this.over.signal.throwIfAborted();
        const { kind, rpc, message } = problemOf(error);
        const isDoubtful = kind === 'protocol' && (rpc?.code === ProtocolErrorCode.InternalError || !rpc);
        const isAway = session.ended.aborted || kind === 'transport' || kind === 'timeout';
        // An error that a failed task has stored is the same each time.
        const mayPass = isDoubtful && (this.isOnServer || !rpc) && ++doubts < DOUBTFUL_TRIES;
        if (!isAway && !mayPass) throw error;
        if (tries === 1) session.options.log.warn(`Patchbay will ask again about a running task. ${message}`);
        this.exchange.noteStatus('Waiting for the server to answer again');
        await this.rest(backoffMs(tries));
      }
    }
  }

  /** Each try may take longer, since the answer may hold a large result. */
  private ask(
    session: ClientSession,
    method: string,
    params: RawResult | undefined,
    tries: number,
  ): Promise<RawResult> {
    const seconds = session.options.timeouts().listSeconds * tries;
    const expired = (): Error => timedOut(`The server did not answer ${method}`, seconds, 'listSeconds');
    const beforeResend = this.exchange.beforeSend;
    const deadline = new Deadline(seconds, expired).unlessDebugged(session.channel.debuggee);
    return deadline.guard((signal) =>
      session.send(method, { ...params, taskId: this.handle.id }, { signal, beforeResend }),
    );
  }

  private async rest(wantedMs: number): Promise<void> {
    this.over.signal.throwIfAborted();
    const { callSeconds } = this.carrier.session.options.timeouts();
    const ms = Math.min(wantedMs, LIMITS.longestTaskPollMs, (callSeconds * 1000) / 2);
    const { alarm } = this;
    const [hasRung] = await Promise.all([withDeadline(alarm, ms, () => false), delay(LIMITS.shortestTaskPollMs)]);
    if (hasRung && alarm === this.alarm) this.alarm = this.newAlarm();
  }

  private newAlarm(): Promise<boolean> {
    return new Promise((resolve) => (this.ring = () => resolve(true)));
  }
}

/** Nobody waits for the outcome, and the request may outlast the session's end by a moment. */
export function cancelTask(session: ClientSession, taskId: string): void {
  const { log } = session.options;
  if (!session.isModern && !session.capabilities.tasks?.cancel) {
    return log.warn('The server cannot cancel tasks, so one goes on that nobody waits for.');
  }
  session.ask('tasks/cancel', { taskId }, new AbortController().signal).catch((error: unknown) => {
    if (!session.ended.aborted) log.warn(`A task could not be cancelled, and may go on. ${messageOf(error)}`);
  });
}
