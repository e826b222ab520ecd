import type { Duplex, Readable, Writable } from 'node:stream';
import { Conversation, errorFor, type Message } from './conversation';
import { lineOf } from './greeting';
import { onLine } from './lines';
import { FAREWELL, parseRecord } from './protocol';

/** How long after a window has gone requests wait for it to come back. */
const RELOAD_MS = 45_000;
const RETRY_MS = 250;
const SLOW_RETRY_MS = 2_000;
const PARSE_ERROR = -32700;
const MAY_HAVE_RUN = 'The request may have run, and was not sent again.';
const INTERRUPTED = `The VS Code window froze, closed or reloaded during this request. ${MAY_HAVE_RUN}`;

export type Dialled =
  | { readonly socket: Duplex }
  /** `mayPass` is for what a reload of the editor causes. */
  | { readonly reason: string; readonly mayPass: boolean };

export interface Dialler {
  dial(): Promise<Dialled>;
  /** Whether dialling again would reach a host that can do more. */
  readonly hasBetterHost?: boolean;
}

export interface Streams {
  readonly stdin: Readable;
  readonly stdout: Writable;
  readonly stderr: Writable;
}

/** Joins an agent's stdio to a host, and to the next one when that has gone. */
export class Bridge {
  private readonly conversation = new Conversation();
  private socket?: Duplex;
  /** From the agent, while there is no window. */
  private waiting: Message[] = [];
  private isDialling = false;
  private lostAt?: number;
  private retry?: NodeJS.Timeout;
  private lastReason?: string;

  constructor(
    private readonly dialler: Dialler,
    private readonly streams: Streams,
  ) {
    onLine(streams.stdin, (line) => {
      const message = parseRecord(line);
      this.moveIfBetter();
      if (message) this.receive(message);
      else send(streams.stdout, [errorFor(null, 'Send one JSON-RPC message on each line.', PARSE_ERROR)]);
    });
    void this.dial();
  }

  /** Whether an answer is still to come without a further word from the agent. */
  get owesAnswers(): boolean {
    return this.waiting.some(({ id }) => id !== undefined) || this.conversation.owesAnswers;
  }

  /** Leaves its host for a better one, unless a request or a question is open. */
  moveIfBetter(): void {
    const { socket } = this;
    if (!socket || !this.conversation.isQuiet || !this.dialler.hasBetterHost) return;
    this.socket = undefined;
    socket.destroy();
    void this.dial();
  }

  private receive(message: Message): void {
    if (this.socket) return send(this.socket, this.conversation.fromAgent(message));
    if (message.method === 'notifications/cancelled') {
      this.waiting = this.waiting.filter(({ id }) => id !== message.params?.requestId);
    }
    this.waiting.push(message);
    void this.dial();
  }

  private async dial(): Promise<void> {
    if (this.isDialling || this.socket) return;
    clearTimeout(this.retry);
    this.isDialling = true;
    const dialled = await this.dialler.dial();
    this.isDialling = false;
    if ('socket' in dialled) return this.attach(dialled.socket);
    const isReloading = dialled.mayPass && this.lostAt !== undefined && performance.now() - this.lostAt < RELOAD_MS;
    if (!isReloading) this.refuseWaiting(dialled.reason);
    // An agent that has been connected should hear when its tools are back, without having to ask.
    if (this.lostAt !== undefined)
      this.retry = setTimeout(() => void this.dial(), isReloading ? RETRY_MS : SLOW_RETRY_MS);
  }

  private attach(socket: Duplex): void {
    this.socket = socket;
    this.lastReason = undefined;
    let reason = INTERRUPTED;
    onLine(socket, (line) => {
      const message = parseRecord(line) as Message | undefined;
      if (message?.method === FAREWELL) reason = `${String(message.params?.reason)} ${MAY_HAVE_RUN}`;
      else if (message && this.socket === socket) send(this.streams.stdout, this.conversation.fromWindow(message));
    });
    socket.once('close', () => {
      if (this.socket !== socket) return;
      this.socket = undefined;
      this.lostAt = performance.now();
      send(this.streams.stdout, this.conversation.interrupt(reason));
      this.retry = setTimeout(() => void this.dial(), RETRY_MS);
    });
    send(socket, this.conversation.resume());
    for (const message of this.waiting.splice(0)) this.receive(message);
  }

  private refuseWaiting(reason: string): void {
    if (reason !== this.lastReason) this.streams.stderr.write(`Patchbay: ${reason}\n`);
    this.lastReason = reason;
    for (const message of this.waiting.splice(0)) this.conversation.fromAgent(message);
    send(this.streams.stdout, this.conversation.interrupt(reason));
  }
}

function send(output: Writable, messages: readonly Message[]): void {
  for (const message of messages) output.write(lineOf({ jsonrpc: '2.0', ...message }));
}
