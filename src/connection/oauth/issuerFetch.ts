import type { FetchLike } from '@modelcontextprotocol/client';
import type { RemoteLaunch } from '../../contracts/launch';
import { isRecord, parseJsonOrUndefined } from '../../contracts/json';
import { failure } from '../../contracts/problem';
import { requestUrlOf, SOCKET_ORIGIN, socketOf } from '../../contracts/serverUrl';
import { count } from '../../contracts/text';
import { Deadline } from '../deadline';
import { createFetch, readBounded } from '../http/fetch';
import type { Tracer } from '../wire/traffic';
import { isSecureUrl, placeOf } from './secureUrl';
import { traceRequest } from './tracedSteps';

const ANSWER_MIB = 1;

export interface Patience {
  readonly requestSeconds: number;
  readonly signal?: AbortSignal;
}

interface IssuerFetchOptions extends Patience {
  /** Approved by the user, so its own metadata may be read over plain HTTP. */
  readonly serverUrl: string;
  readonly trace?: Tracer;
}

/** Reaches both the server, which may be on a socket, and its issuer. */
export function createSignInFetch({ url, ca }: RemoteLaunch): FetchLike {
  const [network, server] = [createFetch({ ca: ca?.pem }), createFetch({ ca: ca?.pem, socket: socketOf(url) })];
  return (address, init) => (new URL(address).origin === SOCKET_ORIGIN ? server : network)(address, init);
}

/**
 * The fetch for metadata, registration and tokens. It knows nothing of the server's configured headers, has a deadline
 * and a size limit, and throws for a passing failure, so that no such answer is read as a verdict on the tokens.
 */
export function issuerFetch(fetch: FetchLike, { serverUrl, trace, ...patience }: IssuerFetchOptions): FetchLike {
  return async (address, init = {}) => {
    const url = new URL(address);
    const isRead = (init.method ?? 'GET') === 'GET';
    if (!(isRead && url.origin === requestUrlOf(serverUrl).origin)) requireSecure(url);
    const step = traceRequest(trace, url, init);
    const { status, headers, body } = await answeredInTime(url, patience, async (stop) => {
      const response = await fetch(url, { ...init, signal: stop });
      const body = await readBounded(response, ANSWER_MIB, `${url.origin} answered a sign-in request with`);
      return { status: response.status, headers: response.headers, body };
    }).catch((error: unknown) => {
      step?.failed(error);
      throw error;
    });
    step?.answered(status, body);
    // Discovery takes a proxy's 502 as "not at this path", and tries the next.
    if (status === 429 || (status >= 500 && !(isRead && status === 502))) {
      throw failure('transport', `${url.origin} answered HTTP ${status} to a sign-in request. Try again later.`);
    }
    return new Response(body.length > 0 ? body : null, { status, headers });
  };
}

/** For the SDK, which requires fields that only a sign-in with a redirect has. `read` gets each document as it came. */
export function withDefaults(
  fetch: FetchLike,
  defaults: object,
  read?: (document: Record<string, unknown>) => void,
): FetchLike {
  return async (address, init) => {
    const response = await fetch(address, init);
    const document = response.ok ? parseJsonOrUndefined(await response.clone().text()) : undefined;
    if (!isRecord(document)) return response;
    read?.(document);
    return Response.json({ ...defaults, ...document });
  };
}

export function answeredInTime<T>(
  { origin }: Pick<URL, 'origin'>,
  { requestSeconds, signal }: Patience,
  request: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const late = (): Error =>
    failure('timeout', `${origin} did not answer within ${count(requestSeconds, 'second')}. Try again.`);
  return new Deadline(requestSeconds, late, signal).guard(request);
}

export function requireSecure(url: URL): void {
  if (isSecureUrl(url)) return;
  throw failure(
    'protocol',
    `The server wants to sign in at ${placeOf(url)}, but sign-in needs HTTPS (HTTP on loopback only). Tell its operator.`,
  );
}
