import { createHash } from 'node:crypto';
import { extractWWWAuthenticateParams, OAuthError, type FetchLike } from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import { Emitter } from '../../contracts/events';
import type { KeySource } from '../../contracts/launch';
import { failure, PatchbayError, type Fix } from '../../contracts/problem';
import { serverPlaceOf } from '../../contracts/serverUrl';
import type { StoredDocument } from '../../storage/document';
import { Unauthorized } from '../http/status';
import { replacing } from '../keys/refusal';
import { answerOf, discard, withBearer, type Send } from './bearer';
import { discover, type Challenge } from './discovery';
import { cancellation, isPassingRefusal, reasonOf } from './errors';
import { isDue, type Client, type Tokens } from './grant';
import { createSignInFetch, issuerFetch } from './issuerFetch';
import { TokenEndpoint } from './tokenEndpoint';
import { DEADLINES, type OAuthSessionOptions, type SignInSession } from './types';

const EDIT_OAUTH: Fix = { action: 'edit-config', field: 'oauth' };

interface ServiceOptions extends Pick<OAuthSessionOptions, 'launch' | 'log' | 'redact' | 'onCredential' | 'trace'> {
  readonly keys?: readonly KeySource[];
  readonly issuers: StoredDocument<'issuers'>;
}

/** The client credentials grant. The secret can always get another token, so each window keeps its own, in memory. */
export class ServiceSession implements SignInSession {
  readonly signedIn = false;
  readonly signInId = undefined;
  readonly onDidChange = new Emitter().event;
  private readonly ending = new AbortController();
  private readonly fetch: FetchLike;
  private challenge: Challenge = {};
  private tokens?: Tokens;
  private renewal?: Promise<Tokens>;
  private source?: { readonly endpoint: TokenEndpoint; readonly scope?: string };

  constructor(private readonly options: ServiceOptions) {
    const { url: serverUrl } = options.launch;
    const patience = { requestSeconds: DEADLINES.requestSeconds, signal: this.ending.signal };
    this.fetch = issuerFetch(createSignInFetch(options.launch), { serverUrl, trace: options.trace, ...patience });
  }

  readonly authorize = (fetch: FetchLike): FetchLike =>
    withBearer(fetch, this.options.launch.url, (send, { method, signal }) =>
      method === 'DELETE' ? send(this.tokens) : this.sendWithToken(send, signal ?? undefined),
    );

  signIn(): Promise<void> {
    const message =
      'This server signs in by itself, with its client secret. To sign in as yourself, remove "oauth.grantType".';
    return Promise.reject(failure('config', message, EDIT_OAUTH));
  }

  dispose(): void {
    this.ending.abort(cancellation());
  }

  /** The first request goes without a token: its refusal says where to get one. */
  private async sendWithToken(send: Send, signal?: AbortSignal): Promise<Response> {
    const early = this.tokens && isDue(this.tokens) ? this.renew(this.tokens) : undefined;
    // If that renewal fails, the old token may still be good.
    if (early) await abortable(Promise.allSettled([early]), signal);
    const { tokens } = this;
    let response = await send(tokens);
    if (response.status === 401) {
      const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response);
      this.challenge = { resourceMetadataUrl, scope };
      await discard(response);
      await early;
      // A 401 means that the request did not run, so it may be sent once more.
      response = await send(await abortable(this.renew(tokens), signal));
    }
    if (response.status === 401) {
      this.source = undefined;
      const message =
        'The server refuses the new token of this client. Check that the client has access, and "oauth.scopes".';
      throw new Unauthorized(failure('config', message, EDIT_OAUTH, { action: 'restart' }), await answerOf(response));
    }
    if (response.status === 403) await this.checkScope(response);
    return response;
  }

  private async checkScope(response: Response): Promise<void> {
    const { error, scope } = extractWWWAuthenticateParams(response);
    if (error !== 'insufficient_scope') return;
    await discard(response);
    const wanted = scope ? ` (${reasonOf(scope, this.options.redact)})` : '';
    const advice = 'Add the scope to "oauth.scopes", and allow it for the client.';
    throw failure('config', `The server needs more access for this${wanted}. ${advice}`, EDIT_OAUTH);
  }

  /** One request for all the calls that held `stale`. */
  private async renew(stale: Tokens | undefined): Promise<Tokens> {
    if (this.tokens && this.tokens !== stale) return this.tokens;
    return (this.renewal ??= this.obtain().finally(() => (this.renewal = undefined)));
  }

  private async obtain(): Promise<Tokens> {
    try {
      const { endpoint, scope } = (this.source ??= await this.findSource());
      const { tokens } = await endpoint.obtain({ grant_type: 'client_credentials', scope });
      this.options.onCredential(tokens.access);
      return (this.tokens = { ...tokens, refresh: undefined });
    } catch (error) {
      this.source = undefined;
      throw this.explain(error);
    }
  }

  /** The server names its issuer, and nobody watches, so the secret goes only to the one that it named first. */
  private async findSource(): Promise<{ endpoint: TokenEndpoint; scope?: string }> {
    const { launch, issuers, redact, log } = this.options;
    const { clientId = '', clientSecret, scopes } = launch.oauth ?? {};
    const { issuer, supportedScope } = await discover(launch.url, this.challenge, this.fetch, redact);
    const key = createHash('sha256')
      .update(`${serverPlaceOf(launch.url)} ${clientId}`)
      .digest('base64url');
    const first = (await issuers.update((known) => (known?.[key] ? known : { ...known, [key]: issuer.url })))?.[key];
    if (first !== issuer.url) {
      throw failure(
        'config',
        `The client secret belongs to ${first}, but the server now signs in at ${issuer.url}, so it was not sent. ` +
          'Configure a client for the new issuer or, if the same one is valid there, run "Patchbay: Sign Out".',
        EDIT_OAUTH,
      );
    }
    log.info(`Signing in at ${issuer.url}, with client credentials`);
    const information = { client_id: clientId, client_secret: clientSecret };
    const client: Client = { source: 'configured', information, redirectUri: '' };
    const scope = scopes?.join(' ') ?? this.challenge.scope ?? supportedScope;
    return { endpoint: new TokenEndpoint(issuer, client, this.fetch), scope: scope || undefined };
  }

  private explain(error: unknown): PatchbayError {
    if (error instanceof PatchbayError) return error;
    const { keys = [], redact } = this.options;
    const cause = `The client got no token: ${reasonOf(error, redact)}.`;
    if (isPassingRefusal(error)) return failure('transport', `${cause} Try again later.`, { action: 'restart' });
    if (error instanceof OAuthError && error.code === 'invalid_client') {
      const secrets = keys.filter(({ places }) => places.some(({ kind }) => kind === 'client secret'));
      const name = secrets[0] ? ` "${secrets[0].name}"` : '';
      const message = `The client secret${name} was refused. Replace it, or check "oauth.clientId". ${cause}`;
      return failure('key-refused', message, ...replacing(secrets), EDIT_OAUTH);
    }
    const advice =
      error instanceof OAuthError && error.code === 'unsupported_grant_type'
        ? 'The issuer does not offer client credentials. To sign in as yourself, remove "oauth.grantType".'
        : 'Check that the client may use client credentials, and "oauth.scopes".';
    return failure('config', `${cause} ${advice}`, EDIT_OAUTH, { action: 'restart' });
  }
}
