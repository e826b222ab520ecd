import { OAuthError, type FetchLike } from '@modelcontextprotocol/client';
import { Emitter } from '../../contracts/events';
import { hasAuthorizationHeader } from '../../contracts/launch';
import { failure, problemOf, type PatchbayError } from '../../contracts/problem';
import { count } from '../../contracts/text';
import { Deadline } from '../deadline';
import { tappedFetch } from '../http/tappedFetch';
import { Wiretap } from '../wire/wiretap';
import { Authorizer } from './authorizer';
import { probeChallenge } from './discovery';
import { cancellation, signInFailure } from './errors';
import { createSignInFetch, issuerFetch } from './issuerFetch';
import { GrantKeeper } from './keeper';
import { obtainGrant } from './signIn';
import { GrantStore } from './store';
import { DEADLINES, type Deadlines, type OAuthSessionOptions, type SignInSession, type SignInUi } from './types';

/** Reads the stored sign-in, and contacts nobody. */
export async function createOAuthSession(options: OAuthSessionOptions): Promise<OAuthSession> {
  const store = new GrantStore(options);
  await store.sync().catch((error: unknown) => {
    store.dispose();
    throw error;
  });
  return new OAuthSession(store, options);
}

/** One approved remote server's sign-in. */
export class OAuthSession implements SignInSession {
  private readonly deadlines: Deadlines;
  private readonly fetch: FetchLike;
  private readonly keeper: GrantKeeper;
  private readonly authorizer: Authorizer;
  private readonly changed = new Emitter();
  private attempt: { readonly deadline: Deadline; readonly ended: Promise<unknown> } | undefined;
  private mayReuseClient = true;
  /** When `signedIn` or `signInId` changes, here or in another window. Not for a refresh. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly store: GrantStore,
    private readonly options: OAuthSessionOptions,
  ) {
    this.deadlines = { ...DEADLINES, ...options.deadlines };
    this.fetch = createSignInFetch(options.launch);
    this.keeper = new GrantKeeper(store, this.fetchForIssuer(), options, this.deadlines);
    this.authorizer = new Authorizer(store, this.keeper, options);
    let { signInId } = store;
    store.onDidChange(({ before, after }) => {
      // A sign-out in another window also ends a sign-in that is waiting here.
      if (before && !after) this.cancelSignIn();
      const hasChanged = signInId !== store.signInId || !before?.tokens !== !after?.tokens;
      signInId = store.signInId;
      if (hasChanged) this.changed.fire();
    });
  }

  get signedIn(): boolean {
    return this.store.current?.tokens !== undefined;
  }

  /** Stays through refreshes, and after its tokens have expired. */
  get signInId(): string | undefined {
    return this.store.signInId;
  }

  /** Adds the token and refreshes it. Where only the user can help, it throws a `sign-in` problem. */
  readonly authorize = (fetch: FetchLike): FetchLike => this.authorizer.wrap(fetch);

  /** Ends a sign-in that is still waiting, and starts a new one. */
  async signIn(ui: SignInUi, signal: AbortSignal): Promise<void> {
    if (hasAuthorizationHeader(this.options.launch)) {
      throw failure('config', 'This server has an Authorization header. Remove it to sign in with OAuth.', {
        action: 'edit-config',
        field: 'headers',
      });
    }
    this.cancelSignIn();
    const { signInSeconds } = this.deadlines;
    const deadline = new Deadline(signInSeconds, () => timeout(signInSeconds), signal);
    // The attempt before has to give up its port first.
    const earlier = this.attempt?.ended;
    const running = deadline.guard(async () => {
      await earlier;
      await this.completeSignIn(ui, deadline);
    });
    this.attempt = { deadline, ended: Promise.allSettled([running]) };
    try {
      await running;
    } catch (error) {
      // A scope that the issuer refuses must not spoil every later sign-in.
      if (error instanceof OAuthError) this.authorizer.challenge = undefined;
      throw signal.aborted ? cancellation() : signInFailure(error, this.options.redact);
    }
  }

  dispose(): void {
    this.cancelSignIn();
    this.store.dispose();
    this.changed.dispose();
  }

  private async completeSignIn(ui: SignInUi, deadline: Deadline): Promise<void> {
    const { options } = this;
    const { signal } = deadline;
    signal.throwIfAborted();
    await options.storage.checkWritable();
    const previous = await this.store.read();
    const patience = { requestSeconds: this.deadlines.requestSeconds, signal };
    const toServer = tappedFetch(this.fetch, new Wiretap(options.trace));
    const challenge = this.authorizer.challenge ?? (await probeChallenge(options.launch, toServer, patience));
    const fetch = this.fetchForIssuer(signal);
    // With a client of its own, the new sign-in is safe from the revocation of the old one.
    const isSwitch = previous?.tokens && previous.client.source === 'registered' && !challenge.stepUpScope;
    const mayReuseClient = this.mayReuseClient && !isSwitch;
    this.mayReuseClient = false;
    const { pollSeconds } = this.deadlines;
    const grant = await obtainGrant({ options, challenge, previous, mayReuseClient, ui, fetch, deadline, pollSeconds });
    this.mayReuseClient = true;
    const { replaced, isShared } = await this.store.add(grant, signal).catch((error: unknown) => {
      void this.keeper.revoke(grant);
      throw error;
    });
    this.authorizer.challenge &&= { ...this.authorizer.challenge, stepUpScope: undefined };
    // Many issuers keep one authorization for a client and a user, so revoking the old tokens can end the new ones.
    const isSameClient = replaced?.client.information.client_id === grant.client.information.client_id;
    if (!replaced?.tokens || (isSameClient && challenge.stepUpScope)) return;
    const obstacle = 'an earlier Patchbay stored it for all your machines, and others may use it';
    const revoking = this.keeper.revoke(replaced, isShared ? obstacle : undefined);
    if (!isSameClient || isShared) return;
    await revoking;
    const trying = grant.tokens?.refresh
      ? this.keeper.renew(grant.tokens)
      : probeChallenge(options.launch, this.authorize(toServer), patience);
    const [tried] = await Promise.allSettled([trying]);
    if (tried.status === 'fulfilled' ? this.signedIn : problemOf(tried.reason).kind !== 'sign-in') return;
    await this.store.renew({ ...grant, tokens: undefined });
    await this.completeSignIn(ui, deadline);
  }

  private cancelSignIn(): void {
    this.attempt?.deadline.abort(cancellation());
  }

  private fetchForIssuer(signal?: AbortSignal): FetchLike {
    return issuerFetch(this.fetch, {
      serverUrl: this.options.launch.url,
      requestSeconds: this.deadlines.requestSeconds,
      signal,
      trace: this.options.trace,
    });
  }
}

function timeout(seconds: number): PatchbayError {
  return failure(
    'timeout',
    `The sign-in did not finish within ${count(Math.ceil(seconds / 60), 'minute')}. Sign in again. If the browser ends on a page that ` +
      'it cannot reach, give that address to "Patchbay: Paste Sign-in Callback URL".',
    { action: 'sign-in' },
  );
}
