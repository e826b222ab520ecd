import { randomUUID } from 'node:crypto';
import { extractWWWAuthenticateParams, type FetchLike } from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import { parseExact } from '../../contracts/exactJson';
import { messageOf } from '../../contracts/problem';
import { isMessage } from '../wire/envelope';
import type { Recorder, Traffic } from '../wire/traffic';
import type { Wiretap } from '../wire/wiretap';

const REFUSAL_WAIT_MS = 500;
const REFUSAL_BYTES = 1024 * 1024;
/** No other header is traced: any may hold a credential or a session's id. */
const TELLING_HEADERS = ['content-type', 'retry-after'];

/**
 * Traces what goes out over HTTP, its status, and a refusal's body. It lies under the sign-in, so that it sees each
 * sending. The messages in other bodies are traced by their decoder.
 */
export function tappedFetch(fetch: FetchLike, tap: Wiretap): FetchLike {
  const traced = async (recorder: Recorder, url: URL, init: RequestInit = {}): Promise<Response> => {
    const request = requestOf(tap, url, init);
    const id = recorder.record(request);
    const failed = { closes: request.opens, isError: true };
    const response = await fetch(url, init).catch((error: unknown) => {
      if (!init.signal?.aborted) tap.recorder?.record({ ...failed, kind: 'event', body: messageOf(error) });
      throw error;
    });
    const { status, headers } = response;
    recorder.noteStatus(id, status);
    // A server need offer neither a stream of changes nor the ending of a session.
    if (response.ok || (status === 405 && request.kind === 'http')) return response;

    const [copy, body = null] = response.body?.tee() ?? [];
    const text = copy ? await wholeText(copy) : '';
    const json = text && parseExact(text);
    const told = TELLING_HEADERS.flatMap((name) => (headers.has(name) ? [[name, headers.get(name)] as const] : []));
    // As one text, it would be taken for a bearer token and masked.
    const { resourceMetadataUrl, ...rest } = extractWWWAuthenticateParams(response);
    const challenge = headers.has('www-authenticate')
      ? { ...rest, resource_metadata: resourceMetadataUrl?.href }
      : undefined;
    tap.recorder?.record({
      ...{ ...failed, status, direction: 'received', isError: status >= 400 },
      // The cookie jar, which has them masked, sees this answer only after the trace.
      secrets: headers.getSetCookie().flatMap((cookie) => /^[^=;]*=([^;]{16,})/.exec(cookie)?.[1] ?? []),
      bytes: text === undefined ? undefined : Buffer.byteLength(text),
      ...(isMessage(json)
        ? { kind: 'response', body: json }
        : { kind: 'http', body: { status, headers: Object.fromEntries(told), challenge, body: json ?? text } }),
    });
    return Object.defineProperty(new Response(body, { status, headers }), 'url', { value: response.url });
  };
  return (url, init) => {
    const { recorder } = tap;
    return recorder ? traced(recorder, new URL(url), init) : fetch(url, init);
  };
}

function requestOf(tap: Wiretap, { origin, pathname }: URL, { method = 'GET', body }: RequestInit): Traffic {
  if (typeof body === 'string')
    return { opens: randomUUID(), ...tap.describe('sent', parseExact(body), Buffer.byteLength(body)) };
  const request = { method, url: origin + pathname };
  return { kind: 'http', direction: 'sent', title: `${method} ${pathname}`, body: request, opens: randomUUID() };
}

/** Nothing if it is slow or long: a part of it could end in a part of a credential, which no mask would find. */
async function wholeText(body: ReadableStream<Uint8Array>): Promise<string | undefined> {
  let bytes = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, controller) =>
      (bytes += chunk.length) > REFUSAL_BYTES ? controller.error() : controller.enqueue(chunk),
  });
  const signal = AbortSignal.timeout(REFUSAL_WAIT_MS);
  // The cancelling of one half of a teed stream waits for the other half, and so would this.
  const reading = new Response(body.pipeThrough(bounded, { signal })).text();
  return abortable(reading, signal).catch(() => undefined);
}
