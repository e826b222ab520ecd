import { setMaxListeners } from 'node:events';
import type {
  PriorDiscovery,
  RequestOptions,
  ServerCapabilities,
  VersionNegotiationOptions,
} from '@modelcontextprotocol/client';
import { abortable } from '../contracts/async';
import { Emitter } from '../contracts/events';
import { canonicalJson, isRecord } from '../contracts/json';
import { failure } from '../contracts/problem';
import type { Channel } from './channel';
import { LenientClient, type RawResult } from './client';
import { Deadline, LONGEST_TIMER_MS, timedOut } from './deadline';
import { explain } from './errors';
import { ForgottenSession } from './http/status';
import type { LinkOptions } from './types';

export interface SendOptions extends RequestOptions {
  readonly signal: AbortSignal;
  /** Present for a caller's request, as opposed to Patchbay's own. */
  readonly beforeResend?: () => void;
}

/** One client on one channel: sends requests, renews a forgotten HTTP session, and knows why it ended. */
export class ClientSession {
  readonly client: LenientClient;
  private readonly controller = new AbortController();
  /** Its reason is a `PatchbayError`. */
  readonly ended = this.controller.signal;
  private readonly renewed = new Emitter();
  readonly onDidRenew = this.renewed.event;
  private readonly doubted = new Emitter();
  /** Something failed in a way that a dead server would explain. */
  readonly onDoubt = this.doubted.event;
  private renewal?: Promise<void>;
  private renewals = 0;
  private answeredSinceRenewal = true;
  private closing?: Promise<void>;

  constructor(
    readonly channel: Channel,
    negotiation: VersionNegotiationOptions,
    readonly options: LinkOptions,
  ) {
    setMaxListeners(0, this.ended);
    this.client = new LenientClient(options, negotiation);
    channel.onEvent((event) => {
      if (event.kind === 'lost') void this.close(event.error);
      if (event.kind === 'stream-ended') this.doubt();
    });
  }

  get isModern(): boolean {
    return this.client.getProtocolEra() === 'modern';
  }

  get capabilities(): ServerCapabilities {
    return this.client.getServerCapabilities() ?? {};
  }

  /** The SDK heeds no signal during a probe or while it waits for an SSE endpoint, hence the races. */
  async handshake(signal: AbortSignal, prior?: PriorDiscovery): Promise<void> {
    signal.throwIfAborted();
    const connecting = this.client.connect(this.channel, { timeout: LONGEST_TIMER_MS, prior });
    await abortable(abortable(connecting, this.ended), signal);
  }

  /** Rejects with the signal's reason, or with a `PatchbayError`. */
  async send(method: string, params: Record<string, unknown> | undefined, options: SendOptions): Promise<RawResult> {
    const { signal, beforeResend } = options;
    try {
      if (this.renewal) {
        await abortable(this.renewal, signal);
        beforeResend?.();
      }
      const { renewals } = this;
      try {
        return await this.sendOnce(method, params, options);
      } catch (error) {
        // A renewal causes requests of Patchbay's own, which must not cause the next one.
        if (!(error instanceof ForgottenSession) || !(beforeResend || this.answeredSinceRenewal)) throw error;
      }
      if (renewals === this.renewals) this.renewal = this.renew();
      if (this.renewal) await abortable(this.renewal, signal);
      beforeResend?.();
      return await this.sendOnce(method, params, options);
    } catch (error) {
      signal.throwIfAborted();
      this.ended.throwIfAborted();
      const explained = explain(error, this.options, beforeResend && argumentsIn(params));
      if (!explained.problem.rpc) this.doubt();
      throw explained;
    }
  }

  /** For what should be quick. It also ends with the session, unless it follows another signal. */
  listDeadline(what: string, signal = this.ended): Deadline {
    const { listSeconds } = this.options.timeouts();
    const deadline = new Deadline(listSeconds, () => timedOut(what, listSeconds, 'listSeconds'), signal);
    return deadline.unlessDebugged(this.channel.debuggee);
  }

  ask(method: string, params?: Record<string, unknown>, parent?: AbortSignal): Promise<RawResult> {
    const deadline = this.listDeadline(`The server did not answer ${method}`, parent);
    return deadline.guard((signal) => this.send(method, params, { signal }));
  }

  doubt(): void {
    this.doubted.fire();
  }

  /** Requests under way fail with `reason`, and are cancelled on the wire before the channel goes. */
  close(reason: unknown): Promise<void> {
    if (!this.closing) {
      this.closing = Promise.resolve().then(() => this.channel.close());
      const cause = explain(reason, this.options);
      this.controller.abort(cause);
      const isError = cause.problem.kind !== 'unavailable';
      this.options.trace?.()?.record({ kind: 'event', title: 'Connection closed', body: cause.message, isError });
    }
    return this.closing;
  }

  private async sendOnce(method: string, params: RawResult | undefined, options: SendOptions): Promise<RawResult> {
    this.ended.throwIfAborted();
    const result = await this.client.requestRaw(method, params, options);
    this.answeredSinceRenewal = true;
    return result;
  }

  /** Initializes again on the same client, so that calls still running on the old session can finish. */
  private async renew(): Promise<void> {
    const { client, options } = this;
    const { connectSeconds } = options.timeouts();
    const expired = (): Error => timedOut('The server did not start a new session', connectSeconds, 'connectSeconds');
    const protocolVersion = client.getNegotiatedProtocolVersion();
    const params = { protocolVersion, capabilities: options.capabilities, clientInfo: client.info };
    this.renewals++;
    this.answeredSinceRenewal = false;
    options.log.info('The server has forgotten its session. Starting a new one.');
    try {
      await new Deadline(connectSeconds, expired, this.ended).guard(async (signal) => {
        const request = client.request({ method: 'initialize', params }, { signal, timeout: LONGEST_TIMER_MS });
        const result = await abortable(request, signal);
        const isSame = canonicalJson(result.capabilities) === canonicalJson(this.capabilities);
        if (!isSame || result.protocolVersion !== protocolVersion) {
          throw failure('transport', 'The server came back as another version. Try again once it has reconnected.');
        }
        await abortable(client.notification({ method: 'notifications/initialized' }), signal);
      });
      this.renewal = undefined;
      this.renewed.fire();
    } catch (error) {
      void this.close(error);
    }
  }
}

function argumentsIn(params: Record<string, unknown> = {}): Record<string, unknown> {
  return isRecord(params.arguments) ? params.arguments : params;
}
