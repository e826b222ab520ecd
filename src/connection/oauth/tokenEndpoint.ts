import {
  exchangeAuthorization,
  refreshAuthorization,
  selectClientAuthMethod,
  type FetchLike,
  type OAuthClientInformationMixed,
  type OAuthTokens,
} from '@modelcontextprotocol/client';
import { failure } from '../../contracts/problem';
import type { Client, Issuer, Tokens } from './grant';

const RENEWAL_MARGIN_MS = 30_000;
const FITS_A_HEADER = /^[\x21-\x7e]+$/;

export interface AuthorizationCode {
  readonly code: string;
  readonly codeVerifier: string;
  readonly iss?: string;
}

/** One client's requests for tokens, and to take them back. */
export class TokenEndpoint {
  constructor(
    private readonly issuer: Issuer,
    private readonly client: Client,
    private readonly fetch: FetchLike,
  ) {}

  async exchange({ code, codeVerifier, iss }: AuthorizationCode): Promise<{ tokens: Tokens; scope?: string }> {
    const answer = await exchangeAuthorization(this.issuer.url, {
      ...this.request(),
      authorizationCode: code,
      codeVerifier,
      iss,
      redirectUri: this.client.redirectUri,
    });
    return { tokens: tokensOf(answer), scope: answer.scope };
  }

  async refresh(refreshToken: string): Promise<Tokens> {
    const tokens = tokensOf(await refreshAuthorization(this.issuer.url, { ...this.request(), refreshToken }));
    return { ...tokens, refresh: tokens.refresh ?? refreshToken };
  }

  /** RFC 7009. Does nothing for an issuer without an endpoint for it. */
  async revoke({ access, refresh }: Tokens): Promise<void> {
    const { revocationEndpoint, metadata } = this.issuer;
    if (!revocationEndpoint) return;
    const { information } = this.client;
    const method = selectClientAuthMethod(information, metadata?.token_endpoint_auth_methods_supported ?? []);
    const revokeOne = async (token: string, hint: string): Promise<void> => {
      const { headers, fields } = authentication(method, information);
      const body = new URLSearchParams({ token, token_type_hint: hint, ...fields });
      const { ok, status } = await this.fetch(revocationEndpoint, {
        method: 'POST',
        headers,
        body,
        redirect: 'manual',
      });
      // Some issuers cannot revoke an access token, which soon expires; the refresh token is the one that counts.
      if (!ok && token === (refresh ?? access)) throw failure('protocol', `it answered HTTP ${status}`);
    };
    await Promise.all([refresh && revokeOne(refresh, 'refresh_token'), revokeOne(access, 'access_token')]);
  }

  private request(): Pick<Issuer, 'metadata' | 'resource'> & {
    clientInformation: OAuthClientInformationMixed;
    fetchFn: FetchLike;
  } {
    const { metadata, resource } = this.issuer;
    return { metadata, resource, clientInformation: this.client.information, fetchFn: this.fetch };
  }
}

function authentication(
  method: string,
  { client_id, client_secret }: OAuthClientInformationMixed,
): { headers?: Record<string, string>; fields?: Record<string, string> } {
  if (method === 'none' || !client_secret) return { fields: { client_id } };
  if (method === 'client_secret_post') return { fields: { client_id, client_secret } };
  return { headers: { authorization: `Basic ${btoa(`${client_id}:${client_secret}`)}` } };
}

function tokensOf({ access_token, refresh_token, expires_in = 0 }: OAuthTokens): Tokens {
  // An invalid header value would be quoted, whole, in the error of every request.
  if (!FITS_A_HEADER.test(access_token)) {
    throw failure('protocol', 'The authorization server sent a token that cannot go in a header. Tell its operator.');
  }
  const lifetimeMs = expires_in * 1000;
  return {
    access: access_token,
    refresh: refresh_token || undefined,
    renewAt: lifetimeMs > 0 ? Date.now() + lifetimeMs - Math.min(RENEWAL_MARGIN_MS, lifetimeMs / 10) : undefined,
  };
}
