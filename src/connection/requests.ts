import { LOG_LEVEL_META_KEY, ProtocolErrorCode } from '@modelcontextprotocol/client';
import { abortable } from '../contracts/async';
import { isRecord, omit } from '../contracts/json';
import { PatchbayError, problemOf } from '../contracts/problem';
import type { RawResult } from './client';
import { pauseWhileDebugged, waitAtMost } from './deadline';
import { Exchange } from './exchange';
import { Questions, tooManyQuestions } from './questions';
import type { ClientSession } from './clientSession';
import { handleIn, type TaskHandle } from './tasks/state';
import { cancelTask, Task, type Carrier } from './tasks/task';
import type { RequestOptions } from './types';

const INPUT_ROUNDS = 10;
/** They speak of this connection, and would mislead a caller that relays the result. */
const WIRE_FIELDS = ['resultType', 'ttlMs', 'cacheScope'];

/** Carries callers' requests to their end: deadlines, progress, cancellation, rounds of questions and tasks. */
export class Requests implements Carrier {
  hasServed = false;
  /** The modern era has no `logging/setLevel`: each request names the level. */
  logLevel?: unknown;
  readonly exchanges = new Map<unknown, Exchange>();
  readonly questions: Questions;

  constructor(
    readonly session: ClientSession,
    private readonly tasks: Set<Task>,
  ) {
    this.questions = new Questions(session, this.exchanges);
    session.channel.guardOf = (id) => this.exchanges.get(id);
    // The SDK's own handler forgets a token with the first answer, which for a task is only the beginning.
    session.client.setNotificationHandler('notifications/progress', ({ params: { progressToken, ...progress } }) =>
      this.exchanges.get(Number(progressToken))?.noteProgress(progress),
    );
    session.ended.addEventListener('abort', () => {
      const problem = problemOf(session.ended.reason);
      const message = `${problem.message} The request may have run, so it was not sent again.`;
      for (const exchange of this.exchanges.values()) {
        if (exchange.taskId === undefined) exchange.fail(new PatchbayError({ ...problem, message }));
      }
    });
  }

  /** A task counts too: it often ends with the session, which a failed health check would close. */
  get isBusy(): boolean {
    return this.exchanges.size > 0 || this.questions.hasOpen;
  }

  /** Those that earlier connections began. */
  takeOverTasks(): void {
    for (const task of this.tasks) task.moveTo(this);
    for (const exchange of this.exchanges.values()) pauseWhileDebugged(exchange, this.session.channel.debuggee);
  }

  wakeTask(id: unknown): void {
    for (const task of this.tasks) if (task.handle.id === id) task.wake();
  }

  async run(
    method: string,
    params: Record<string, unknown>,
    options: RequestOptions,
    headers?: Record<string, string>,
  ): Promise<RawResult> {
    const exchange = new Exchange(this.session, method, options);
    const debugging = pauseWhileDebugged(exchange, this.session.channel.debuggee);
    const asksForTask = method === 'tools/call' && 'task' in params;
    const send = (additions?: Record<string, unknown>): Promise<RawResult> => {
      if (additions) exchange.beforeSend();
      const sendUntil = (signal: AbortSignal): Promise<RawResult> =>
        this.session.send(
          method,
          { ...params, _meta: this.metaOf(params, exchange), ...additions },
          { signal, relatedRequestId: exchange.id, headers, beforeResend: exchange.beforeSend },
        );
      return asksForTask ? this.beginTask(sendUntil, exchange) : sendUntil(exchange.signal);
    };

    this.exchanges.set(exchange.id, exchange);
    try {
      let result = await send().catch(async (error: unknown) => {
        if (!(await this.visitRequiredUrls(error, exchange))) throw error;
        return send({});
      });
      for (let round = 1; result.resultType === 'input_required'; round++) {
        if (round > INPUT_ROUNDS) throw tooManyQuestions();
        const inputResponses = await this.questions.answerAll(result.inputRequests, exchange);
        result = await send({ inputResponses, requestState: result.requestState });
      }
      this.hasServed ||= exchange.isCall;
      const handle = handleIn(result, asksForTask);
      if (handle) result = await this.follow(handle, exchange, params);
      return omit(result, WIRE_FIELDS);
    } finally {
      this.exchanges.delete(exchange.id);
      exchange.finish();
      debugging.dispose();
    }
  }

  /** Only its id can cancel a task, so the request outlasts a caller who leaves before that has come. */
  private async beginTask(send: (signal: AbortSignal) => Promise<RawResult>, { signal }: Exchange): Promise<RawResult> {
    signal.throwIfAborted();
    const patience = new AbortController();
    const sending = send(patience.signal);
    try {
      return await abortable(sending, signal);
    } catch (error) {
      const cancelling = sending.then((late) => {
        const handle = handleIn(late, true);
        if (handle) cancelTask(this.session, handle.id);
      });
      void waitAtMost(this.session.options.timeouts().listSeconds * 1000, cancelling).then(() => patience.abort(error));
      throw error;
    }
  }

  private follow(handle: TaskHandle, exchange: Exchange, params: Record<string, unknown>): Promise<RawResult> {
    for (const earlier of this.tasks) earlier.yieldIdTo(handle);
    const task = new Task(handle, exchange, this);
    this.tasks.add(task);
    return task.result(isRecord(params.arguments) ? params.arguments : {}).finally(() => this.tasks.delete(task));
  }

  /** Always with a progress token: without one, a long call could not show that it is alive. */
  private metaOf({ _meta }: Record<string, unknown>, { id }: Exchange): Record<string, unknown> {
    const level = this.logLevel !== undefined && { [LOG_LEVEL_META_KEY]: this.logLevel };
    return { ...(isRecord(_meta) && _meta), ...level, progressToken: id };
  }

  /** A legacy server may refuse a request until the user has been to some pages. True if the user went to all. */
  private async visitRequiredUrls(error: unknown, exchange: Exchange): Promise<boolean> {
    const { rpc } = problemOf(error);
    const pages = rpc?.code === ProtocolErrorCode.UrlElicitationRequired && isRecord(rpc.data) && rpc.data.elicitations;
    if (!Array.isArray(pages) || pages.length === 0) return false;
    for (const params of pages as unknown[]) {
      const { action } = await this.questions.answer({ method: 'elicitation/create', params }, exchange);
      if (action !== 'accept') return false;
    }
    return true;
  }
}
