import { isRecord } from '../../contracts/json';
import { messageOf } from '../../contracts/problem';
import type { Direction } from '../../contracts/trace';
import { isAnswer } from './envelope';
import type { Recorder, Tracer, Traffic } from './traffic';

let wires = 0;

/** Tells the trace of the messages of one process or HTTP session, within which their ids are unique. */
export class Wiretap {
  private readonly wire = ++wires;

  constructor(
    private readonly tracer?: Tracer,
    private readonly isProbe?: boolean,
  ) {}

  get recorder(): Recorder | undefined {
    return this.tracer?.();
  }

  sent(message: unknown, text: string): void {
    this.recorder?.record(this.describe('sent', message, Buffer.byteLength(text)));
  }

  /** An answer that is not JSON, as it came. */
  unreadable(id: unknown, text: string): void {
    this.recorder?.record({ ...this.failureOf(id), kind: 'response', body: text, bytes: Buffer.byteLength(text) });
  }

  /** Says why a request gets no answer, unless the trace has one. */
  unanswered(id: unknown, cause: unknown): void {
    const { recorder } = this;
    if (!recorder?.isOpen(this.exchangeOf('sent', id))) return;
    recorder.record({ ...this.failureOf(id), kind: 'event', direction: undefined, body: messageOf(cause) });
  }

  /** `answered` is the request that an answer without an id is taken for. */
  describe(direction: Direction, body: unknown, bytes: number, answered?: unknown): Traffic {
    const fields = isRecord(body) ? body : {};
    const { id = null, error, result } = fields;
    const common = { direction, body, bytes, isProbe: this.isProbe };
    if (!isAnswer(fields)) {
      if (id === null) return { ...common, kind: 'notification' };
      return { ...common, kind: 'request', opens: this.exchangeOf(direction, id) };
    }
    return {
      ...common,
      kind: 'response',
      closes: this.exchangeOf(direction === 'sent' ? 'received' : 'sent', id ?? answered),
      isError: isRecord(result) ? result.isError === true : Boolean(error),
    };
  }

  private failureOf(id: unknown): Partial<Traffic> {
    return { direction: 'received', closes: this.exchangeOf('sent', id), isError: true, isProbe: this.isProbe };
  }

  /** Some servers quote an id. */
  private exchangeOf(asked: Direction, id: unknown): string {
    return `${this.wire} ${asked} ${typeof id === 'string' || typeof id === 'number' ? id : ''}`;
  }
}
