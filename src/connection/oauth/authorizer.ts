import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import type { RemoteLaunch } from '../../contracts/launch';
import { failure, type PatchbayError } from '../../contracts/problem';
import type { Challenge } from './discovery';
import { reasonOf, signInNeeded } from './errors';
import { isDue, type Tokens } from './grant';
import type { GrantKeeper } from './keeper';
import type { GrantStore } from './store';
import type { OAuthSessionOptions } from './types';

export function hasAuthorizationHeader({ headers }: RemoteLaunch): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

/** Puts the token on the server's requests, and turns its refusals into a refresh or a problem. It opens no browser. */
export class Authorizer {
  /** For the next sign-in. */
  challenge: Challenge | undefined;

  constructor(
    private readonly store: GrantStore,
    private readonly keeper: GrantKeeper,
    private readonly options: OAuthSessionOptions,
  ) {}

  wrap(fetch: FetchLike): FetchLike {
    const { launch } = this.options;
    return async (url, init = {}) => {
      if (!isServer(new URL(url), new URL(launch.url))) return fetch(url, init);
      if (hasAuthorizationHeader(launch)) return refusedHeader(await fetch(url, init));
      const send = (tokens: Tokens | undefined): Promise<Response> => {
        const headers = new Headers(init.headers);
        if (tokens) headers.set('authorization', `Bearer ${tokens.access}`);
        return fetch(url, { ...init, headers });
      };
      return this.sendWithToken(send, init.signal ?? undefined);
    };
  }

  private async sendWithToken(
    send: (tokens: Tokens | undefined) => Promise<Response>,
    signal?: AbortSignal,
  ): Promise<Response> {
    const held = this.store.current?.tokens;
    const early = held?.refresh && isDue(held) ? this.keeper.renew(held) : undefined;
    // If that renewal fails, the old token may still be good.
    if (early) await abortable(Promise.allSettled([early]), signal);
    const tokens = this.store.current?.tokens;
    let response = await send(tokens);
    if (response.status === 401) {
      await this.noteRefusal(response);
      await early;
      // A 401 means that the request did not run, so it may be sent once more.
      const renewed = await abortable(this.keeper.renew(tokens), signal);
      if (!renewed) throw this.unauthorized(response, tokens);
      response = await send(renewed);
      if (response.status === 401) {
        await this.noteRefusal(response);
        throw signInNeeded('The server no longer accepts this sign-in. Sign in again.');
      }
    }
    if (response.status === 403) await this.checkScope(response);
    return response;
  }

  private async noteRefusal(response: Response): Promise<void> {
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
    this.challenge = { ...this.challenge, resourceMetadataUrl, scope };
    await discard(response);
  }

  private unauthorized(response: Response, refused: Tokens | undefined): PatchbayError {
    if (refused) return signInNeeded('The sign-in has expired. Sign in again.');
    const { oauth, headers } = this.options.launch;
    if (oauth || this.challenge?.resourceMetadataUrl) return signInNeeded('This server needs you to sign in.');
    const advice = Object.keys(headers).length > 0 ? 'check the key in its "headers"' : 'give it a key in "headers"';
    return failure(
      'sign-in',
      `The server answered HTTP ${response.status}. Sign in or, if it takes an API key, ${advice}.`,
      { action: 'sign-in' },
      { action: 'edit-config', field: 'headers' },
    );
  }

  private async checkScope(response: Response): Promise<void> {
    const { error, scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
    if (error !== 'insufficient_scope') return;
    await discard(response);
    this.challenge = {
      scope: this.challenge?.scope,
      resourceMetadataUrl: resourceMetadataUrl ?? this.challenge?.resourceMetadataUrl,
      stepUpScope: computeScopeUnion(this.challenge?.stepUpScope, scope),
    };
    const grant = this.store.current;
    const wanted = scope ? ` (${reasonOf(scope, this.options.redact)})` : '';
    if (!grant?.tokens || isStrictScopeSuperset(scope, grant.scope)) {
      throw signInNeeded(`The server needs more access for this${wanted}. Sign in again to grant it.`);
    }
    // The same sign-in again would change nothing, so this is not reported as a need for one.
    throw failure(
      'protocol',
      `The server denies access${wanted}, and names no scope that this sign-in lacks. ` +
        'Check what the account may do, or set "oauth.scopes" and sign in again.',
      { action: 'edit-config', field: 'oauth' },
      { action: 'sign-in' },
    );
  }
}

/** The server's origin, or its upgrade to HTTPS, which the transport follows as a redirect. */
function isServer(url: URL, server: URL): boolean {
  return url.origin === server.origin || (url.protocol === 'https:' && url.host === server.host);
}

async function refusedHeader(response: Response): Promise<Response> {
  if (response.status !== 401) return response;
  await discard(response);
  throw failure(
    'sign-in',
    'The server refused the configured Authorization header (HTTP 401). Check that credential, ' +
      'or remove the header to sign in with OAuth.',
    { action: 'edit-config', field: 'headers' },
  );
}

async function discard({ body }: Response): Promise<void> {
  await body?.cancel().catch(() => undefined);
}
