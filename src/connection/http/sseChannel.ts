import {
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  type FetchLike,
  type JSONRPCMessage,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import { Emitter } from '../../contracts/events';
import { stringifyExact } from '../../contracts/exactJson';
import type { RemoteLaunch } from '../../contracts/launch';
import { failure, type PatchbayError } from '../../contracts/problem';
import { requestUrlOf, serverPlaceOf } from '../../contracts/serverUrl';
import type { Channel, ChannelEvent, Guard, GuardedInit } from '../channel';
import { Deadline, waitAtMost } from '../deadline';
import { oversizeMessage } from '../oversize';
import { Decoder } from '../wire/decoder';
import type { Note } from '../wire/notes';
import type { Wiretap } from '../wire/wiretap';
import { Bodies } from './bodies';
import { endpointOf } from './endpoint';
import { excuseRefusal } from './status';

/** A server of the newer transport may open a stream too, and then says nothing on it. */
const ENDPOINT_SECONDS = 5;
const FAREWELL_WAIT_MS = 500;

/** The HTTP+SSE transport of 2024. Its session lives exactly as long as its one stream. */
export class SseChannel implements Channel {
  onclose?: Transport['onclose'];
  onmessage?: Transport['onmessage'];
  guardOf?: Channel['guardOf'];
  hasEndpoint = false;
  private readonly events = new Emitter<ChannelEvent>();
  readonly onEvent = this.events.event;
  private readonly transport: SSEClientTransport;
  private readonly place: string;
  /** The SDK reduces the reason why the stream did not open to a text. */
  private refusal?: unknown;
  /** By the SDK's body, which has its numbers rounded: `fetch` gets nothing else to tell one request from another. */
  private readonly sending = new Map<unknown, { readonly guard: Guard; readonly body: string }>();
  /** Of tasks, which would outlive the session. */
  private readonly cancellations = new Set<Promise<void>>();
  private readonly decoder: Decoder;
  private onOpen = (): void => undefined;
  private readonly opened = new Promise<void>((resolve) => (this.onOpen = resolve));

  constructor(
    launch: RemoteLaunch,
    fetch: FetchLike,
    private readonly note: Note,
    private readonly isGuess: boolean,
    tap?: Wiretap,
  ) {
    this.decoder = new Decoder(note, tap);
    const url = requestUrlOf(launch.url);
    const bodies = new Bodies(this.decoder, (data) => {
      const endpoint = endpointOf(data, url, note);
      // The SDK refuses it. This only words the reason.
      if (endpoint && endpoint.origin !== url.origin) this.refusal = foreignEndpoint(endpoint);
      return endpoint?.href;
    });
    this.place = serverPlaceOf(launch.url);
    this.transport = new SSEClientTransport(url, {
      requestInit: { headers: launch.headers },
      fetch: async (target, init) => {
        const { guard, body } = this.sending.get(init?.body) ?? { body: init?.body };
        const guarded: GuardedInit = {
          ...init,
          body,
          signal: guard?.signal ?? init?.signal,
          beforeSend: guard?.beforeSend,
        };
        try {
          const response = await rejectErrorStatus(await fetch(target, guarded));
          this.onOpen();
          return init?.method === 'POST' ? response : bodies.read(response);
        } catch (error) {
          this.refusal = error;
          throw error;
        }
      },
    });
    this.transport.onmessage = (message) => this.onmessage?.(bodies.redeem(message));
    this.transport.onclose = () => this.onclose?.();
  }

  async start(): Promise<void> {
    const starting = this.transport.start();
    const expired = (): Error => failure('protocol', `The event stream from ${this.place} names no endpoint.`);
    const inTime = (): Promise<void> =>
      new Deadline(ENDPOINT_SECONDS, expired).guard((signal) => abortable(starting, signal));
    await Promise.race([starting, ...(this.isGuess ? [this.opened.then(inTime)] : [])]).catch((error: unknown) => {
      throw this.refusal ?? error;
    });
    this.hasEndpoint = true;
    this.transport.onerror = (error) => {
      // Left alone, the SDK would open a new stream, and with it a session that nobody has initialized.
      if (error instanceof SseError) this.events.fire({ kind: 'lost', error: this.streamFailure(error) });
    };
  }

  send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    this.decoder.expectAnswerTo(message);
    const guard = 'method' in message && 'id' in message && this.guardOf?.(options?.relatedRequestId);
    if (!guard) return this.sendUnguarded(message);
    const key = JSON.stringify(message);
    this.sending.set(key, { guard, body: stringifyExact(message) });
    return this.transport.send(message).finally(() => this.sending.delete(key));
  }

  setProtocolVersion(version: string): void {
    this.transport.setProtocolVersion(version);
  }

  async close(): Promise<void> {
    if (this.cancellations.size > 0) await waitAtMost(FAREWELL_WAIT_MS, Promise.allSettled(this.cancellations));
    await this.transport.close();
  }

  private sendUnguarded(message: JSONRPCMessage): Promise<void> {
    const sent = this.transport.send(message);
    if ('method' in message && message.method === 'tasks/cancel') this.cancellations.add(sent);
    return sent
      .catch((error: unknown) => excuseRefusal(message, error, this.note))
      .finally(() => this.cancellations.delete(sent));
  }

  private streamFailure({ message }: SseError): PatchbayError {
    const oversize = oversizeMessage();
    if (message.includes(oversize.message)) return oversize;
    return failure('transport', `The event stream from ${this.place} ended.`, { action: 'restart' });
  }
}

function foreignEndpoint({ origin }: URL): PatchbayError {
  const cause = `The server wants its messages sent to ${origin}. Patchbay sends none to another origin, so that no credential goes astray.`;
  const advice =
    'If you trust it, put that origin in "url". Otherwise set the server\'s public address in its own settings.';
  return failure('config', `${cause} ${advice}`, { action: 'edit-config', field: 'url' });
}

async function rejectErrorStatus(response: Response): Promise<Response> {
  const { status, statusText } = response;
  if (status < 400) return response;
  const text = await response.text().catch(() => '');
  throw new SdkHttpError(SdkErrorCode.ClientHttpFailedToOpenStream, `HTTP ${status}`, { status, statusText, text });
}
