import {
  isStrictScopeSuperset,
  registerClient,
  RegistrationRejectedError,
  resolveClientMetadata,
  validateClientMetadataUrl,
  type FetchLike,
  type OAuthClientInformationMixed,
} from '@modelcontextprotocol/client';
import { abortable } from '../../contracts/async';
import type { OAuthOptions } from '../../contracts/launch';
import { failure } from '../../contracts/problem';
import { cancellation } from './errors';
import type { Client, Grant, Issuer } from './grant';
import type { Redirects } from './redirect';
import type { SignInUi } from './types';

/** Best first: a program on the user's machine gains nothing from a secret. */
const AUTH_METHODS = ['none', 'client_secret_basic', 'client_secret_post'];

export interface ClientSearch {
  readonly oauth: OAuthOptions;
  readonly issuer: Issuer;
  readonly scope: string | undefined;
  readonly previous: Grant | undefined;
  /** False after a sign-in that did not finish: an issuer that has forgotten a client never redirects to say so. */
  readonly mayReuse: boolean;
  readonly redirects: Redirects;
  readonly ui: SignInUi;
  readonly fetch: FetchLike;
  readonly signal: AbortSignal;
}

/** The configured client, else the configured metadata URL, else dynamic registration, else the user is asked. */
export async function findClient(search: ClientSearch): Promise<Client> {
  const { oauth, issuer, previous, mayReuse, redirects } = search;
  const preRegistered = async (
    source: Client['source'],
    information: OAuthClientInformationMixed,
  ): Promise<Client> => ({
    source,
    information,
    redirectUri: await redirects.stable(),
  });

  if (oauth.clientId) {
    checkSameIssuer(oauth.clientId, issuer, previous);
    return preRegistered('configured', { client_id: oauth.clientId });
  }
  if (oauth.clientMetadataUrl && issuer.metadata?.client_id_metadata_document_supported) {
    validateClientMetadataUrl(oauth.clientMetadataUrl);
    return preRegistered('metadata-url', { client_id: oauth.clientMetadataUrl });
  }
  const known = mayReuse && previous?.issuer.url === issuer.url && hasLiveClient(previous) ? previous : undefined;
  if (known?.client.source === 'entered') return preRegistered('entered', known.client.information);

  let reason = `${new URL(issuer.url).origin} does not let clients register themselves.`;
  if (!issuer.metadata || issuer.metadata.registration_endpoint) {
    for await (const redirectUri of redirects.candidates()) {
      if (known && covers(known, redirectUri, search.scope)) return known.client;
      try {
        return await register(search, redirectUri);
      } catch (error) {
        if (!(error instanceof RegistrationRejectedError)) throw error;
        reason = `${new URL(issuer.url).origin} refused to register Patchbay (HTTP ${error.status}).`;
      }
    }
  }
  return ask(search, reason);
}

/** A configured secret is not copied into the grant, so that a new value applies at once. */
export function withConfiguredSecret(client: Client, oauth: OAuthOptions | undefined): Client {
  if (!oauth?.clientSecret || oauth.clientId !== client.information.client_id) return client;
  return { ...client, information: { ...client.information, client_secret: oauth.clientSecret } };
}

/** The server names its issuer, so it could otherwise have the configured secret sent anywhere. */
function checkSameIssuer(clientId: string, issuer: Issuer, previous: Grant | undefined): void {
  if (previous?.client.information.client_id !== clientId || previous.issuer.url === issuer.url) return;
  throw failure(
    'config',
    `The configured client belongs to ${previous.issuer.url}, but the server now signs in at ${issuer.url}. ` +
      'Configure a client for the new issuer or, if the same one is valid there, sign out and sign in again.',
    { action: 'edit-config', field: 'oauth' },
  );
}

function hasLiveClient({ client, clientWasRefused }: Grant): boolean {
  const expirySeconds = client.information.client_secret_expires_at || Infinity;
  return !clientWasRefused && expirySeconds * 1000 > Date.now();
}

/** An issuer may hold a client to the address and the scopes that it registered with. */
function covers({ client }: Grant, redirectUri: string, scope: string | undefined): boolean {
  const registeredScope = 'scope' in client.information ? client.information.scope : undefined;
  return (
    client.source === 'registered' &&
    client.redirectUri === redirectUri &&
    !(registeredScope && isStrictScopeSuperset(scope, registeredScope))
  );
}

async function register({ issuer, scope, fetch }: ClientSearch, redirectUri: string): Promise<Client> {
  const methods = issuer.metadata?.token_endpoint_auth_methods_supported ?? ['none'];
  const clientMetadata = resolveClientMetadata({
    redirectUrl: redirectUri,
    clientMetadata: {
      client_name: 'Patchbay',
      redirect_uris: [redirectUri],
      response_types: ['code'],
      grant_types: offersRefresh(issuer) ? ['authorization_code', 'refresh_token'] : ['authorization_code'],
      token_endpoint_auth_method: AUTH_METHODS.find((method) => methods.includes(method)),
    },
  });
  const information = await registerClient(issuer.url, {
    metadata: issuer.metadata,
    clientMetadata,
    scope,
    fetchFn: fetch,
  });
  return { source: 'registered', information, redirectUri };
}

export function offersRefresh({ metadata }: Issuer): boolean {
  return metadata?.grant_types_supported?.includes('refresh_token') ?? true;
}

async function ask({ issuer, redirects, ui, signal }: ClientSearch, reason: string): Promise<Client> {
  if (!issuer.metadata) {
    throw failure(
      'config',
      'The server publishes nothing about OAuth, so there is nowhere to sign in. If it takes an API key, put that in "headers".',
      { action: 'edit-config', field: 'headers' },
    );
  }
  const redirectUri = await redirects.stable();
  if (!ui.askForClient) {
    throw failure(
      'config',
      `${reason} Register a client with the redirect URI ${redirectUri}, and set "oauth.clientId".`,
      {
        action: 'edit-config',
        field: 'oauth',
      },
    );
  }
  const entered = await abortable(ui.askForClient({ reason, redirectUri }, signal), signal);
  if (!entered) throw cancellation();
  const information = { client_id: entered.clientId, client_secret: entered.clientSecret || undefined };
  return { source: 'entered', information, redirectUri };
}
