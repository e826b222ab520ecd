import type { RequestId, Transport } from '@modelcontextprotocol/client';
import type { Event } from '../contracts/events';
import type { PatchbayError } from '../contracts/problem';
import type { Debugging } from './deadline';

export type ChannelEvent =
  /** The process or the only stream is gone. */
  | { readonly kind: 'lost'; readonly error: PatchbayError }
  | { readonly kind: 'stray-output' }
  /** The stream on which a legacy HTTP server announces changes has ended, cannot be opened, or is open after a gap. */
  | { readonly kind: 'stream-ended' | 'stream-down' | 'stream-back' };

/** What decides, up to the last moment, whether a caller's request goes out. */
export interface Guard {
  readonly signal: AbortSignal;
  /** Stops the sending by throwing. */
  readonly beforeSend: () => void;
}

/** A layer of `fetch` that waits, or sends again, calls `beforeSend` first. */
export type GuardedInit = RequestInit & Partial<Pick<Guard, 'beforeSend'>>;

/** A transport that tells what the SDK's own keep to themselves. `close` resolves when nothing is left running. */
export interface Channel extends Transport {
  readonly onEvent: Event<ChannelEvent>;
  /** For a server with `dev.debug`. The `warning` says why it has no debugger. */
  readonly debuggee?: Debugging & { readonly warning?: string };
  /** The `relatedRequestId` of the request on whose stream the server sent its own request `id`. */
  originOf?(id: RequestId): RequestId | undefined;
  /** Set by the channel's user: the guard of the request with this `relatedRequestId`. */
  guardOf?: (id: RequestId | undefined) => Guard | undefined;
}
