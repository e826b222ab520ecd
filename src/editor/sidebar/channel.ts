import * as z from 'zod';
import { differenceOf } from '../../contracts/difference';
import type { Event } from '../../contracts/events';
import {
  toHost,
  type Message,
  type MessageTable,
  type PushOf,
  type Reply,
  type ResultOf,
} from '../../contracts/messages/protocol';
import type { Log } from '../../contracts/ports';
import { failure, problemOf } from '../../contracts/problem';

export interface Call<Push> {
  /** Aborts when the webview cancels, reloads or closes. */
  readonly signal: AbortSignal;
  /** Sends what differs from the last value, if anything does. A pushed value must never be changed in place. */
  readonly push: (value: Push) => void;
}

type Handler<M extends Message> = (
  params: z.output<M['params']>,
  call: Call<PushOf<M>>,
) => ResultOf<M> | PromiseLike<ResultOf<M>>;

export type Handlers<Table extends MessageTable> = { readonly [Name in keyof Table]: Handler<Table[Name]> };

export interface ChannelHost {
  readonly log: Log;
  post(reply: Reply): void;
  onReady(): void;
}

/** The host's end: checks each message from the webview, runs its handler, and turns any failure into a problem. */
export class Channel<Table extends MessageTable> {
  private readonly running = new Map<string, AbortController>();

  constructor(
    private readonly table: Table,
    private readonly handlers: Handlers<Table>,
    private readonly host: ChannelHost,
  ) {}

  receive(data: unknown): void {
    const { data: message } = toHost.safeParse(data);
    switch (message?.kind) {
      case 'ready':
        this.cancelAll();
        return this.host.onReady();
      case 'request':
        return void this.answer(message.id, message.name, message.params);
      case 'cancel':
        return this.cancel(message.id);
      case undefined:
        return this.host.log.warn('The sidebar sent a malformed message, which was ignored.');
    }
  }

  cancelAll(): void {
    for (const id of this.running.keys()) this.cancel(id);
  }

  private cancel(id: string): void {
    this.running.get(id)?.abort(failure('cancelled', 'Cancelled.'));
    this.running.delete(id);
  }

  private async answer(id: string, name: string, params: unknown): Promise<void> {
    const controller = new AbortController();
    this.running.set(id, controller);
    const reply = (message: Reply): void => {
      if (this.running.get(id) === controller) this.host.post(message);
    };
    let pushed: unknown;
    const push = (value: unknown): void => {
      const difference = differenceOf(pushed, value);
      pushed = value;
      if (difference) reply({ kind: 'push', id, difference });
    };
    try {
      reply({ kind: 'result', id, value: await this.run(name, params, { signal: controller.signal, push }) });
    } catch (error) {
      const problem = problemOf(error);
      if (problem.kind === 'internal') this.host.log.error(`Sidebar: ${problem.message}`);
      reply({ kind: 'error', id, problem });
    } finally {
      this.running.delete(id);
    }
  }

  private run(name: string, params: unknown, call: Call<unknown>): unknown {
    const message = Object.hasOwn(this.table, name) ? this.table[name] : undefined;
    if (!message) throw failure('internal', 'The sidebar made an unknown request. Reload the window.');
    const checked = message.params.safeParse(params);
    if (!checked.success) throw failure('internal', `${name} was refused: ${z.prettifyError(checked.error)}`);
    return (this.handlers[name] as Handler<Message>)(checked.data, call);
  }
}

const PUSH_INTERVAL_MS = 50;

/** Answers a stream: pushes what `read` gives now and after each event. Bursts coalesce. */
export async function live<Value>(
  { signal, push }: Call<Value>,
  events: readonly Event<unknown>[],
  read: () => Value | Promise<Value>,
): Promise<void> {
  let wake = (): void => undefined;
  const subscriptions = events.map((event) => event(() => wake()));
  signal.addEventListener('abort', () => wake(), { once: true });
  try {
    while (!signal.aborted) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      push(await read());
      await Promise.all([changed, new Promise((resolve) => setTimeout(resolve, PUSH_INTERVAL_MS))]);
    }
  } finally {
    for (const subscription of subscriptions) subscription.dispose();
  }
}
