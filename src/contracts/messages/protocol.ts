import * as z from 'zod';
import type { Difference } from '../difference';
import type { Problem } from '../problem';

/** One thing that the webview may ask of the host. The host checks `params`; `types` exists only for the compiler. */
export interface Message<Schema extends z.ZodType = z.ZodType, Result = unknown, Push = unknown> {
  readonly params: Schema;
  readonly types?: { readonly result: Result; readonly push: Push };
}

export type MessageTable = Readonly<Record<string, Message>>;
export type ResultOf<M extends Message> = NonNullable<M['types']>['result'];
export type PushOf<M extends Message> = NonNullable<M['types']>['push'];

interface MessageBuilder<Schema extends z.ZodType> {
  /** Answers once, and may push progress before that. */
  returns<Result = void, Push = never>(): Message<Schema, Result, Push>;
  /** Pushes a value now and after each change, until it is cancelled. */
  streams<Push>(): Message<Schema, void, Push>;
}

export function takes<Schema extends z.ZodType>(params: Schema): MessageBuilder<Schema> {
  return { returns: () => ({ params }), streams: () => ({ params }) };
}

export const toHost = z.discriminatedUnion('kind', [
  // A page has loaded: whatever an earlier page asked for is void.
  z.object({ kind: z.literal('ready') }),
  z.object({ kind: z.literal('request'), id: z.string(), name: z.string(), params: z.unknown() }),
  z.object({ kind: z.literal('cancel'), id: z.string() }),
]);

export type ToHost = z.infer<typeof toHost>;

export type Reply =
  /** Against the request's last push. */
  | { readonly kind: 'push'; readonly id: string; readonly difference: Difference }
  | { readonly kind: 'result'; readonly id: string; readonly value: unknown }
  | { readonly kind: 'error'; readonly id: string; readonly problem: Problem };
