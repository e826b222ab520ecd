import {
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
  type ElicitRequestParams,
  type ElicitResult,
  type InputRequiredResult,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { abortable } from '../contracts/async';
import type { Disposable } from '../contracts/events';
import { failure } from '../contracts/problem';
import { GATEWAY_LIMITS } from './limits';
import { newSecret } from './secrets';

const QUESTION = 'question';

/** What work needs in order to outlive the request that began it. */
export interface Pausable {
  readonly signal: AbortSignal;
  readonly elicit: (params: ElicitRequestParams, signal: AbortSignal) => Promise<ElicitResult>;
  readonly currentContext: () => ServerContext;
}

interface Question {
  readonly params: ElicitRequestParams;
  readonly answer: (result: ElicitResult) => void;
}

/** Work that runs once, across as many rounds as it has questions. */
class Run {
  readonly controller = new AbortController();
  private readonly questions: Question[] = [];
  private onQuestion?: () => void;
  private readonly outcome: Promise<unknown>;

  constructor(
    private context: ServerContext,
    work: (pausable: Pausable) => Promise<unknown>,
  ) {
    this.outcome = work({
      signal: this.controller.signal,
      currentContext: () => this.context,
      elicit: (params, signal) =>
        abortable(
          new Promise<ElicitResult>((answer) => {
            this.questions.push({ params, answer });
            this.onQuestion?.();
          }),
          signal,
        ),
    });
    // It can fail between two rounds; the next round reports that.
    this.outcome.catch(() => undefined);
  }

  /** Serves one round: until the work ends, or has a question. */
  async next(context: ServerContext): Promise<{ result: unknown } | { question: Question }> {
    this.context = context;
    const { signal } = context.mcpReq;
    const cancel = (): void => this.controller.abort(signal.reason);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.onQuestion = () => {
          const question = this.questions.shift();
          if (!question) return;
          this.onQuestion = undefined;
          resolve({ question });
        };
        this.outcome.then((result) => resolve({ result }), reject);
        this.onQuestion();
      });
    } finally {
      signal.removeEventListener('abort', cancel);
    }
  }
}

interface Paused {
  readonly run: Run;
  readonly request: string;
  readonly question: Question;
  readonly expiry: NodeJS.Timeout;
}

/**
 * A 2026-07-28 client answers a question by repeating its request. The call upstream is still running then and must
 * not be sent twice, so it waits here, and the repeated request joins it.
 */
export class PausedRequests implements Disposable {
  private readonly paused = new Map<string, Paused>();

  async serve<T>(
    context: ServerContext,
    subject: string,
    work: (pausable: Pausable) => Promise<T>,
  ): Promise<T | InputRequiredResult> {
    const request = `${context.mcpReq.method} ${subject}`;
    const state = context.mcpReq.requestState<string>();
    const run = state === undefined ? new Run(context, work) : this.resume(state, request, context);
    const step = await run.next(context);
    return 'result' in step ? (step.result as T) : this.pause(run, request, step.question);
  }

  dispose(): void {
    for (const state of [...this.paused.keys()]) this.abandon(state);
  }

  private pause(run: Run, request: string, question: Question): InputRequiredResult {
    const requestState = newSecret();
    const expiry = setTimeout(() => this.abandon(requestState), GATEWAY_LIMITS.answerMs).unref();
    this.paused.set(requestState, { run, request, question, expiry });
    const inputRequests = { [QUESTION]: { method: 'elicitation/create' as const, params: question.params } };
    return { resultType: 'input_required', inputRequests, requestState };
  }

  private resume(state: string, request: string, context: ServerContext): Run {
    const paused = this.paused.get(state);
    if (paused?.request !== request) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'The request that asked this question is over. It may have run in part; check before you send it again.',
      );
    }
    clearTimeout(paused.expiry);
    this.paused.delete(state);
    const answer = context.mcpReq.inputResponses?.[QUESTION];
    paused.question.answer(isSpecType.ElicitResult(answer) ? (answer as ElicitResult) : { action: 'cancel' });
    return paused.run;
  }

  private abandon(state: string): void {
    const paused = this.paused.get(state);
    this.paused.delete(state);
    clearTimeout(paused?.expiry);
    paused?.run.controller.abort(failure('cancelled', 'The client did not answer the question.'));
  }
}
