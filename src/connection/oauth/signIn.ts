import { randomBytes, randomUUID } from 'node:crypto';
import {
  computeScopeUnion,
  OAuthError,
  startAuthorization,
  validateAuthorizationResponseIssuer,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import { failure } from '../../contracts/problem';
import type { Deadline } from '../deadline';
import { findClient, offersRefresh, withConfiguredSecret, type ClientSearch } from './clients';
import { awaitConsent, requestCode } from './deviceCode';
import { discover, type Challenge, type Discovery } from './discovery';
import { signInNeeded } from './errors';
import { credentialsOf, type Client, type Grant, type Issuer } from './grant';
import { requireSecure } from './issuerFetch';
import { requirePkce } from './pkce';
import { Redirects } from './redirect';
import { TokenEndpoint, type TokenAnswer } from './tokenEndpoint';
import { traceAuthorization } from './tracedSteps';
import type { AcceptCallback, OAuthSessionOptions, SignInUi } from './types';

const OFFLINE_ACCESS = 'offline_access';

export interface SignInAttempt {
  readonly options: OAuthSessionOptions;
  readonly challenge: Challenge;
  readonly previous: Grant | undefined;
  readonly mayReuseClient: boolean;
  readonly ui: SignInUi;
  /** For the authorization server. It stops with `deadline`. */
  readonly fetch: FetchLike;
  readonly deadline: Deadline;
  readonly pollSeconds: number;
}

type Obtained = TokenAnswer & { readonly client: Client };

/** A user's sign-in, from discovery to tokens. It stores nothing. */
export async function obtainGrant(attempt: SignInAttempt): Promise<Grant> {
  const { options, challenge, ui, fetch } = attempt;
  const { url, oauth } = options.launch;
  const discovery = await discover(url, challenge, fetch, options.redact);
  const { issuer } = discovery;
  requireSecure(new URL(issuer.metadata?.token_endpoint ?? issuer.url));
  const scope = scopeFor(attempt, discovery);
  const hasOnlyCode = discovery.deviceEndpoint !== undefined && !discovery.offersBrowser;
  const usesCode = ui.wantsCode || oauth?.grantType === 'device_code' || hasOnlyCode;
  const { client, tokens, scope: granted } = await (usesCode ? withCode : inBrowser)(attempt, discovery, scope);
  return { id: randomUUID(), rotations: 0, issuer, client, tokens, scope: granted ?? scope };
}

/** The device authorization grant. */
async function withCode(
  attempt: SignInAttempt,
  { issuer, deviceEndpoint }: Discovery,
  scope?: string,
): Promise<Obtained> {
  const { options, ui, deadline, pollSeconds } = attempt;
  const { origin } = new URL(issuer.url);
  if (!deviceEndpoint) {
    const isConfigured = options.launch.oauth?.grantType === 'device_code';
    const advice = isConfigured ? 'Remove "oauth.grantType" to' : 'Choose Sign In to';
    throw signInNeeded(`${origin} offers no sign-in with a code. ${advice} use the browser.`);
  }
  if (!ui.showCode) throw signInNeeded('This sign-in needs a code, and there is nowhere to show one.');
  requireSecure(new URL(deviceEndpoint));
  const client = await findClient(clientSearch(attempt, issuer, scope));
  const endpoint = endpointFor(attempt, issuer, client);
  const authorization = await requestCode(endpoint, deviceEndpoint, scope, options);
  deadline.signal.throwIfAborted();
  options.log.info(`Signing in at ${issuer.url}, with a code`);
  ui.showCode(authorization.code);
  const resume = deadline.pause();
  return { client, ...(await awaitConsent(endpoint, authorization, pollSeconds, deadline.signal).finally(resume)) };
}

/** The authorization code grant, with PKCE. */
async function inBrowser(attempt: SignInAttempt, discovery: Discovery, scope?: string): Promise<Obtained> {
  const { options, ui } = attempt;
  const { signal } = attempt.deadline;
  const { issuer } = discovery;
  if (issuer.metadata && !issuer.metadata.authorization_endpoint) {
    const message = `${new URL(issuer.url).origin} has no sign-in page. Set "oauth.grantType" to "client_credentials".`;
    throw failure('config', message, { action: 'edit-config', field: 'oauth' });
  }
  requireSecure(new URL(issuer.metadata?.authorization_endpoint ?? issuer.url));
  if (issuer.metadata) await requirePkce(issuer, options.storage, ui, signal);

  const { state, accept, callback } = expectCallback();
  const redirects = new Redirects(ui, accept, options.launch.oauth ?? {});
  const receiver = ui.receiveCallbacks?.(accept);
  try {
    const client = await findClient({ ...clientSearch(attempt, issuer, scope), redirects });
    const endpoint = endpointFor(attempt, issuer, client);
    // Without metadata, only having a client shows that this is an issuer, and not a server that wants an API key.
    if (!issuer.metadata) await requirePkce(issuer, options.storage, ui, signal);
    const { authorizationUrl, codeVerifier } = await startAuthorization(issuer.url, {
      // An allowed issuer gets S256 too, whatever it lists.
      metadata: issuer.metadata && { ...issuer.metadata, code_challenge_methods_supported: undefined },
      resource: issuer.resource,
      clientInformation: client.information,
      redirectUrl: client.redirectUri,
      scope,
      state,
    });
    signal.throwIfAborted();
    options.log.info(`Signing in at ${issuer.url}, with the redirect URI ${client.redirectUri}`);
    const step = traceAuthorization(options.trace, authorizationUrl);
    // The editor may keep `openBrowser` waiting on a dialog while the answer arrives by another way.
    const opening = ui.openBrowser(authorizationUrl, discovery.deviceEndpoint !== undefined);
    const query = await abortable(Promise.race([callback, opening.then(() => callback)]), signal).catch(
      (error: unknown) => {
        step?.failed(error);
        throw error;
      },
    );
    step?.redirected(query);
    return { client, ...(await endpoint.exchange({ ...codeIn(query, issuer), codeVerifier })) };
  } finally {
    receiver?.dispose();
    await redirects.close();
  }
}

function clientSearch(attempt: SignInAttempt, issuer: Issuer, scope: string | undefined): ClientSearch {
  const { options, previous, mayReuseClient: mayReuse, ui, fetch, deadline } = attempt;
  return { oauth: options.launch.oauth ?? {}, issuer, scope, previous, mayReuse, ui, fetch, signal: deadline.signal };
}

function endpointFor({ options, fetch }: SignInAttempt, issuer: Issuer, client: Client): TokenEndpoint {
  const authenticated = withConfiguredSecret(client, options.launch.oauth);
  credentialsOf({ client: authenticated }).forEach((secret) => options.onCredential(secret));
  return new TokenEndpoint(issuer, authenticated, fetch);
}

/** Only the first redirect with the right `state` counts. Any other is turned away, and the wait goes on. */
function expectCallback(): { state: string; accept: AcceptCallback; callback: Promise<URLSearchParams> } {
  const state = randomBytes(32).toString('base64url');
  let deliver: ((query: URLSearchParams) => void) | undefined;
  const callback = new Promise<URLSearchParams>((resolve) => (deliver = resolve));
  const accept: AcceptCallback = (query) => {
    if (!deliver || query.get('state') !== state || !(query.has('code') || query.has('error'))) return false;
    deliver(query);
    deliver = undefined;
    return true;
  };
  return { state, accept, callback };
}

/** The configured scopes, else the challenge's, else all. A step-up adds to what the user has already granted. */
function scopeFor(
  { options, challenge, previous }: SignInAttempt,
  { issuer, supportedScope }: Discovery,
): string | undefined {
  const configured = options.launch.oauth?.scopes?.join(' ');
  const granted = previous?.issuer.url === issuer.url ? previous.scope : undefined;
  const scope = challenge.stepUpScope
    ? computeScopeUnion(configured, granted ?? challenge.scope, challenge.stepUpScope)
    : (configured ?? computeScopeUnion(challenge.scope ?? supportedScope, granted));
  const canStayOffline = offersRefresh(issuer) && issuer.metadata?.scopes_supported?.includes(OFFLINE_ACCESS);
  // Alone, `offline_access` would take the place of the issuer's default scopes.
  return computeScopeUnion(scope, scope && canStayOffline ? OFFLINE_ACCESS : undefined);
}

/** `iss` is checked first: nothing in an answer from another issuer is used, not even its error. */
function codeIn(query: URLSearchParams, { metadata }: Issuer): { code: string; iss?: string } {
  const iss = query.get('iss') ?? undefined;
  validateAuthorizationResponseIssuer({
    iss,
    expectedIssuer: metadata?.issuer,
    issParameterSupported: metadata?.authorization_response_iss_parameter_supported === true,
  });
  const error = query.get('error');
  if (error) throw new OAuthError(error, query.get('error_description') ?? error);
  const code = query.get('code');
  if (!code) throw signInNeeded('The authorization server sent the browser back without a code. Sign in again.');
  return { code, iss };
}
