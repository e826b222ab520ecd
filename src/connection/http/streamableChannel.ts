import { randomUUID } from 'node:crypto';
import {
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type FetchLike,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  type StreamableHTTPClientTransportOptions,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { Emitter } from '../../contracts/events';
import { stringifyExact } from '../../contracts/exactJson';
import type { RemoteLaunch } from '../../contracts/launch';
import { failure } from '../../contracts/problem';
import { requestUrlOf, serverPlaceOf } from '../../contracts/serverUrl';
import type { Channel, ChannelEvent, GuardedInit } from '../channel';
import { waitAtMost } from '../deadline';
import { ownFailureIn } from '../errors';
import { Decoder } from '../wire/decoder';
import type { Note } from '../wire/notes';
import type { Wiretap } from '../wire/wiretap';
import { Bodies } from './bodies';
import { ChangeStream } from './changeStream';
import { excuseRefusal, ForgottenSession, isSameRefusal, isSessionRefusal, rpcErrorIn } from './status';

const FAREWELL_WAIT_MS = 500;
/** How long a request that nobody waits for may go on. Ending it early would cost the socket. */
const LINGER_MS = 5_000;
const NOTIFICATION_MS = 30_000;
const SESSION_CHECK_MS = 10_000;
const ANSWER_STATUSES = new Set([400, 404, 422, 500]);
/** These speak of the caller or the moment, and not of the transport. */
const NOT_FOR_NOW = new Set([401, 402, 403, 407, 408, 429]);
const ONLY_SSE = 'The server has only the SSE transport. Set "transport" to "sse".';
const NO_ANSWER = "The server's reply holds no answer to this request, which may have run. Report this to its author.";

type Leg = StreamableHTTPClientTransport;

/**
 * Streamable HTTP, with one SDK transport (a leg) for each message. Sharing one would hide which request a dying stream,
 * an oversize answer or a server's question belongs to, and would leave a cancelled request's stream open.
 */
export class StreamableChannel implements Channel {
  onclose?: Transport['onclose'];
  onmessage?: Transport['onmessage'];
  guardOf?: Channel['guardOf'];
  readonly hasPerRequestStream = true;
  sessionId?: string;
  private hasSpokenMcp = false;
  /** Of the answer to the latest request. */
  private status?: number;
  /** Of the latest request. */
  private method?: string;
  private readonly events = new Emitter<ChannelEvent>();
  readonly onEvent = this.events.event;
  private readonly url: URL;
  private protocolVersion?: string;
  /** By id, the function that ends each open request. */
  private readonly requests = new Map<unknown, () => void>();
  private readonly origins = new Map<unknown, RequestId | undefined>();
  private readonly notifying = new Set<Promise<void>>();
  private listener?: Leg;
  private changes?: ChangeStream;
  private closing?: Promise<void>;

  constructor(
    private readonly launch: RemoteLaunch,
    private readonly fetch: FetchLike,
    private readonly note: Note,
    private readonly tap?: Wiretap,
  ) {
    this.url = requestUrlOf(launch.url);
  }

  /** Whether all that the address has said so far could have come from a server that has only SSE. */
  get mayBeSse(): boolean {
    const { status } = this;
    if (this.hasSpokenMcp || status === undefined) return false;
    return status < 300 || (status >= 400 && status < 500 && !NOT_FOR_NOW.has(status));
  }

  /** Whether the server took the probe as one that has never heard of it might: with a crash, with nothing, or not at all. */
  failedAtProbe(error: unknown): boolean {
    const { status, method } = this;
    if (method !== 'server/discover' || (this.hasSpokenMcp && !(error instanceof SdkHttpError))) return false;
    if (status === undefined) return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
    return status < 300 || status === 500 || status === 501;
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  setProtocolVersion(version: string): void {
    this.protocolVersion = version;
  }

  originOf(id: RequestId): RequestId | undefined {
    return this.origins.get(id);
  }

  send(message: JSONRPCMessage, options: TransportSendOptions = {}): Promise<void> {
    if (this.closing) return Promise.reject(failure('transport', 'The connection to the server closed.'));
    if (!('method' in message)) return this.notify(message);
    if ('id' in message) {
      const answered = this.request(message, options);
      if (message.method === 'tasks/cancel') void this.sendBeforeClosing(answered);
      return answered;
    }
    if (message.method === 'notifications/initialized') return this.listen(message);
    const sent = this.notify(message);
    // At once: a request that still waits for a token must not go out after all.
    if (message.method === 'notifications/cancelled') this.requests.get(message.params?.requestId)?.();
    return sent;
  }

  close(): Promise<void> {
    return (this.closing ??= this.shutDown());
  }

  /** Settles when the request is over: the SDK fails a request whose sending rejects, however late. */
  private request(message: JSONRPCRequest, options: TransportSendOptions): Promise<void> {
    const { requestSignal, relatedRequestId, headers } = options;
    const isHandshake = message.method === 'initialize';
    this.method = message.method;
    const sessionId = isHandshake ? undefined : this.sessionId;
    const guard = this.guardOf?.(relatedRequestId);
    const decoder = new Decoder(this.note, this.tap);
    decoder.expectAnswerTo(message);
    let onEndpoint: (() => void) | undefined;
    const bodies = new Bodies(decoder, () => onEndpoint?.());
    let isPlainJson = false;
    const fetch: FetchLike = async (url, init) => {
      // The SDK's own body has its numbers rounded. A GET only resumes the stream of a request that has gone out.
      const own = init?.method === 'POST' && { body: stringifyExact(message), beforeSend: guard?.beforeSend };
      const guarded: GuardedInit = { ...init, ...own };
      this.status = undefined;
      const response = bodies.read(await this.fetch(url, guarded), this.changes?.isAbsent ?? true);
      this.status = response.status;
      isPlainJson = response.status !== 202 && /^application\/json\b/i.test(response.headers.get('content-type') ?? '');
      return response;
    };
    const leg = this.openLeg({ fetch, sessionId });
    return new Promise((resolve, reject: (error: unknown) => void) => {
      const asked: RequestId[] = [];
      let lastError: unknown;
      let linger: NodeJS.Timeout | undefined;
      const abort = (): void => end();
      const end = (error?: unknown): void => {
        clearTimeout(linger);
        requestSignal?.removeEventListener('abort', abort);
        this.requests.delete(message.id);
        for (const id of asked) this.origins.delete(id);
        void leg.close();
        if (error === undefined || linger) return resolve();
        this.tap?.unanswered(message.id, error);
        void this.requestFailure(error, message.id, sessionId, guard !== undefined).then(reject);
      };
      if (!this.hasSpokenMcp)
        onEndpoint = () => end(failure('protocol', ONLY_SSE, { action: 'edit-config', field: 'transport' }));
      this.requests.set(message.id, abort);
      requestSignal?.addEventListener('abort', abort);

      leg.onmessage = (ticket) => {
        const received = bodies.redeem(ticket);
        // An error in the body of this very POST is its answer, whatever id the server gave it.
        const incoming = isPlainJson && 'error' in received ? { ...received, id: message.id } : received;
        if (isHandshake) this.sessionId = leg.sessionId;
        if ('method' in incoming && 'id' in incoming) {
          asked.push(incoming.id);
          this.origins.set(incoming.id, relatedRequestId);
        } else if (!('method' in incoming) && String(incoming.id) === String(message.id)) {
          linger ??= setTimeout(abort, LINGER_MS).unref();
        }
        this.receive(incoming);
      };
      leg.onerror = (error) => {
        lastError = error;
        // Resuming the stream would only bring the same oversize message again.
        if (ownFailureIn(error)?.problem.kind === 'protocol') end(error);
      };
      const onRequestStreamEnd = (): void => end(this.streamFailure(lastError));
      leg.send(message, { headers, onRequestStreamEnd }).then(() => {
        // After plain JSON nothing more comes, and no stream will end.
        if (linger) end();
        else if (isPlainJson) end(failure('protocol', NO_ANSWER));
      }, end);
    });
  }

  private streamFailure(lastError: unknown): unknown {
    if (lastError instanceof SyntaxError || (lastError instanceof Error && lastError.name === 'ZodError'))
      return lastError;
    return failure(
      'transport',
      `The stream from ${serverPlaceOf(this.launch.url)} ended before the answer came. The request may have run, so it was not sent again.`,
    );
  }

  private async requestFailure(
    error: unknown,
    id: RequestId,
    sessionId: string | undefined,
    isCallers: boolean,
  ): Promise<unknown> {
    if (sessionId !== undefined && isSessionRefusal(error, id)) {
      // A tool that has run can answer in the very same words, but only a lost session refuses a listing alike.
      if (!isCallers || isSameRefusal(error, await this.refusalOfListing(sessionId))) return new ForgottenSession();
    }
    const rpc = rpcErrorIn(error);
    // An SSE server may word its "not here" as an error too, but it knows no id to put in it.
    const isWrongAddress = rpc?.id !== id && (this.status === 404 || this.status === 405);
    if (rpc?.code === ProtocolErrorCode.MethodNotFound || (rpc && !isWrongAddress)) this.hasSpokenMcp = true;
    // Some servers put a status on an ordinary error. Until the era is known, the SDK has to see that status.
    const isAnswer = rpc?.id === id && error instanceof SdkHttpError && ANSWER_STATUSES.has(error.status);
    return isAnswer && this.protocolVersion !== undefined ? new ProtocolError(rpc.code, rpc.message) : error;
  }

  private async refusalOfListing(sessionId: string): Promise<unknown> {
    const bodies = new Bodies(new Decoder(this.note, this.tap));
    const leg = this.openLeg({ sessionId, fetch: async (url, init) => bodies.read(await this.fetch(url, init)) });
    let refusal: unknown;
    const sent = leg.send({ jsonrpc: '2.0', id: randomUUID(), method: 'tools/list' });
    await waitAtMost(
      SESSION_CHECK_MS,
      sent.catch((error: unknown) => (refusal = error)),
    );
    void leg.close();
    return refusal;
  }

  private notify(message: JSONRPCMessage): Promise<void> {
    const leg = this.openLeg();
    const sent = leg.send(message);
    void this.sendBeforeClosing(sent).then(() => leg.close());
    return sent;
  }

  private async sendBeforeClosing(sent: Promise<void>): Promise<void> {
    const over = waitAtMost(NOTIFICATION_MS, sent);
    this.notifying.add(over);
    await over;
    this.notifying.delete(over);
  }

  /** The leg that sends `notifications/initialized` goes on to open the stream of changes, and keeps it open. */
  private async listen(message: JSONRPCMessage): Promise<void> {
    const bodies = new Bodies(new Decoder(this.note, this.tap));
    const fetch: FetchLike = async (url, init) => bodies.read(await this.fetch(url, init));
    const stream = new ChangeStream(fetch, (event) => {
      if (this.listener === leg) this.events.fire(event);
    });
    const leg = this.openLeg(stream.transportOptions);
    leg.onmessage = (ticket) => this.receive(bodies.redeem(ticket));
    void this.listener?.close();
    this.listener = leg;
    this.changes = stream;
    await leg.send(message).catch((error: unknown) => excuseRefusal(message, error, this.note));
    await stream.opening();
  }

  private openLeg(overrides: StreamableHTTPClientTransportOptions = {}): Leg {
    const { fetch, sessionId, protocolVersion } = this;
    const requestInit = { headers: this.launch.headers };
    const leg = new StreamableHTTPClientTransport(this.url, {
      fetch,
      sessionId,
      protocolVersion,
      requestInit,
      ...overrides,
    });
    void leg.start();
    return leg;
  }

  private receive(message: JSONRPCMessage): void {
    this.hasSpokenMcp = true;
    this.onmessage?.(message);
  }

  private async shutDown(): Promise<void> {
    void this.listener?.close();
    const open = [...this.requests.values()];
    const farewell = this.openLeg();
    // Cancellations go first: once the session has ended, the server would refuse them.
    const goodbye = waitAtMost(FAREWELL_WAIT_MS, Promise.all(this.notifying)).then(() => {
      for (const end of open) end();
      return farewell.terminateSession();
    });
    void waitAtMost(LINGER_MS, goodbye).then(() => farewell.close());
    await waitAtMost(FAREWELL_WAIT_MS, goodbye);
    this.onclose?.();
  }
}
