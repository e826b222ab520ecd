import { Emitter } from '../../contracts/events';
import type { Objections, QuestionReply, WaitingQuestion, WaitingQuestions } from '../../contracts/messages/questions';
import { failure } from '../../contracts/problem';

const MAX_WAITING = 20;

/** What a reply comes to: the server's answer, or why the question goes on waiting. */
export type Verdict<Answer> = { readonly answer: Answer } | { readonly objections: Objections };
export type Judge<Answer> = (reply: QuestionReply) => Verdict<Answer> | Promise<Verdict<Answer>>;

interface Entry {
  question: WaitingQuestion;
  isSeen: boolean;
  readonly take: (reply: QuestionReply) => Promise<Objections>;
}

/** The questions that wait for the user. One leaves only with its answer, or when its signal withdraws it. */
export class Inbox {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly entries = new Map<string, Entry>();
  private wanted: WaitingQuestions['wanted'];

  get waiting(): WaitingQuestions {
    return { questions: [...this.entries.values()].map(({ question }) => question), wanted: this.wanted };
  }

  get unseen(): WaitingQuestion[] {
    return [...this.entries.values()].flatMap(({ question, isSeen }) => (isSeen ? [] : [question]));
  }

  async ask<Answer>(question: WaitingQuestion, signal: AbortSignal, judge: Judge<Answer>): Promise<Answer> {
    signal.throwIfAborted();
    const { id, server, serverKey } = question;
    if (this.waiting.questions.filter((each) => each.serverKey === serverKey).length >= MAX_WAITING)
      throw failure('protocol', `${server} already has ${MAX_WAITING} questions waiting for an answer.`);
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        signal.removeEventListener('abort', withdraw);
        if (this.entries.delete(id)) this.changes.fire();
      };
      const withdraw = (): void => (leave(), reject(signal.reason as Error));
      const take = async (reply: QuestionReply): Promise<Objections> => {
        const verdict = await judge(reply);
        if ('objections' in verdict) return verdict.objections;
        leave();
        resolve(verdict.answer);
        return [];
      };
      signal.addEventListener('abort', withdraw);
      this.entries.set(id, { question, isSeen: false, take });
      this.changes.fire();
    });
  }

  async reply(id: string, reply: QuestionReply): Promise<Objections> {
    const entry = this.entries.get(id);
    if (!entry) throw failure('unavailable', 'The server is no longer waiting for that answer.');
    return entry.take(reply);
  }

  revise(id: string, body: WaitingQuestion['body']): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    entry.question = { ...entry.question, body };
    this.changes.fire();
  }

  /** Has the form of this question shown, or else of the oldest. */
  want(id?: string): void {
    const { questions } = this.waiting;
    const question = questions.find((each) => each.id === id) ?? questions[0];
    if (!question) return;
    this.wanted = { id: question.id, times: (this.wanted?.times ?? 0) + 1 };
    this.changes.fire();
  }

  markSeen(): void {
    if (this.unseen.length === 0) return;
    for (const entry of this.entries.values()) entry.isSeen = true;
    this.changes.fire();
  }
}
