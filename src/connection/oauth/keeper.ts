import { setTimeout as delay } from 'node:timers/promises';
import { OAuthError, type FetchLike } from '@modelcontextprotocol/client';
import { failure, PatchbayError } from '../../contracts/problem';
import { withLock } from '../../storage/lock';
import { waitAtMost } from '../deadline';
import { withConfiguredSecret } from './clients';
import { reasonOf, signInNeeded } from './errors';
import { isDue, type Grant, type Tokens } from './grant';
import { RotationLedger } from './ledger';
import type { GrantStore } from './store';
import { TokenEndpoint } from './tokenEndpoint';
import type { Deadlines, OAuthSessionOptions } from './types';

const SYNC_POLL_MS = 50;
const REVOCATION_WAIT_MS = 3_000;
const PASSING_CODES = new Set(['server_error', 'temporarily_unavailable', 'too_many_requests', 'slow_down']);
const CLIENT_CODES = new Set(['invalid_client', 'unauthorized_client']);

/** Keeps a grant alive with one refresh for all calls and all windows, and ends it. */
export class GrantKeeper {
  private readonly ledger: RotationLedger;
  private readonly renewals = new Map<string | undefined, Promise<Tokens | undefined>>();

  constructor(
    private readonly store: GrantStore,
    private readonly fetch: FetchLike,
    private readonly options: OAuthSessionOptions,
    private readonly deadlines: Deadlines,
  ) {
    this.ledger = new RotationLedger(`${options.lockPath}.rotations.json`);
  }

  /**
   * Tokens to use instead of `stale`, or nothing if only a sign-in can give some. No caller can cancel it:
   * a refresh that is cut off may lose the only valid refresh token.
   */
  renew(stale: Tokens | undefined): Promise<Tokens | undefined> {
    const key = stale?.access;
    const renewal = this.renewals.get(key) ?? this.renewOnce(key).finally(() => this.renewals.delete(key));
    this.renewals.set(key, renewal);
    return renewal;
  }

  /** Forgets the tokens first, so that the user is signed out whatever the issuer does. */
  async signOut(): Promise<void> {
    const grants = await this.store.takeAll();
    const revoking = Promise.all(grants.map((grant) => this.revoke(grant)));
    for (const grant of grants) await this.ledger.end(grant);
    // A slow issuer still gets the request, but the user does not wait for it.
    await waitAtMost(REVOCATION_WAIT_MS, revoking);
  }

  async revoke(grant: Grant): Promise<void> {
    const { log, redact } = this.options;
    try {
      if (grant.tokens) await this.endpointOf(grant).revoke(grant.tokens);
    } catch (error) {
      log.warn(`The tokens are deleted, but ${grant.issuer.url} did not revoke them: ${reasonOf(error, redact)}.`);
    }
  }

  private async renewOnce(staleAccess: string | undefined): Promise<Tokens | undefined> {
    if (!(await this.store.read())?.tokens) return undefined;
    const { requestSeconds, syncSeconds } = this.deadlines;
    return withLock(
      `${this.options.lockPath}.refresh`,
      async () => {
        const grant = await this.readLatest();
        const tokens = grant?.tokens;
        if (!grant || !tokens) return undefined;
        if (tokens.access !== staleAccess && !(tokens.refresh && isDue(tokens))) return tokens;
        if (tokens.refresh) return this.refresh(grant, tokens.refresh);
        if (isDue(tokens)) await this.dropTokens(grant);
        return undefined;
      },
      { waitMs: 2 * (requestSeconds + syncSeconds) * 1000 },
    );
  }

  private async readLatest(): Promise<Grant | undefined> {
    const deadline = Date.now() + this.deadlines.syncSeconds * 1000;
    for (;;) {
      const grant = await this.store.read();
      if (!grant || !(await this.ledger.isSpent(grant))) return grant;
      if (Date.now() > deadline) {
        throw signInNeeded('Another window has renewed or ended this sign-in. Reload this window, or sign in again.');
      }
      await delay(SYNC_POLL_MS);
    }
  }

  private async refresh(grant: Grant, refreshToken: string): Promise<Tokens | undefined> {
    let tokens: Tokens;
    try {
      tokens = await this.endpointOf(grant).refresh(refreshToken);
    } catch (error) {
      const code = error instanceof OAuthError ? error.code : '';
      if (code === 'invalid_grant') await this.dropTokens(grant);
      if (CLIENT_CODES.has(code)) await this.dropTokens({ ...grant, clientWasRefused: true });
      throw this.refreshFailure(error);
    }
    const renewed = { ...grant, tokens, rotations: grant.rotations + (tokens.refresh === refreshToken ? 0 : 1) };
    await this.ledger.record(renewed);
    const stored = (await this.ledger.hasEnded(grant)) ? undefined : await this.replace(renewed);
    if (!stored) await this.revoke(renewed);
    return stored?.tokens;
  }

  private refreshFailure(error: unknown): PatchbayError {
    const reason = reasonOf(error, this.options.redact);
    if (error instanceof OAuthError && !PASSING_CODES.has(error.code)) {
      return signInNeeded(`The sign-in has expired: ${reason}. Sign in again.`);
    }
    const message = `The sign-in could not be renewed just now, and is kept: ${reason}.`;
    return error instanceof PatchbayError
      ? new PatchbayError({ ...error.problem, message })
      : failure('transport', message, { action: 'restart' }, { action: 'sign-in' });
  }

  private async dropTokens(grant: Grant): Promise<void> {
    await this.replace({ ...grant, tokens: undefined });
  }

  /** A sign-out or a new sign-in since the grant was read comes first. */
  private replace(grant: Grant): Promise<Grant | undefined> {
    return this.store.update((current) => (current?.id === grant.id ? grant : undefined));
  }

  private endpointOf({ issuer, client }: Grant): TokenEndpoint {
    return new TokenEndpoint(issuer, withConfiguredSecret(client, this.options.launch.oauth), this.fetch);
  }
}
