import type { FetchLike } from '@modelcontextprotocol/client';
import type { Disposable, Event } from '../../contracts/events';
import type { RemoteLaunch } from '../../contracts/launch';
import type { Log, Redact, SecretStore } from '../../contracts/ports';

/** What signing in needs of the user. */
export interface SignInUi {
  openBrowser(url: URL): Promise<void>;
}

export interface OAuthSessionOptions {
  readonly launch: RemoteLaunch;
  /** This server's alone. It moves with a rename and is emptied on removal. */
  readonly secrets: SecretStore;
  /** For `withLock`: the same path in every window. */
  readonly lockPath: string;
  readonly log: Log;
  readonly redact: Redact;
  /** Told of every token and client secret before it is used, so that it gets masked. */
  readonly onCredential: (value: string) => void;
}

/** One approved remote server's sign-in. */
export interface OAuthSession extends Disposable {
  readonly signedIn: boolean;
  /** When `signedIn` changes or a sign-in completes, here or in another window. Not for a refresh. */
  readonly onDidChange: Event<void>;
  /** Adds the token and refreshes it. Where only the user can help, it throws a `sign-in` problem. */
  readonly authorize: (fetch: FetchLike) => FetchLike;
  signIn(ui: SignInUi, signal: AbortSignal): Promise<void>;
  signOut(): Promise<void>;
}
