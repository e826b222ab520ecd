import type { FetchLike } from '@modelcontextprotocol/client';
import type { Disposable, Event } from '../../contracts/events';
import type { RemoteLaunch } from '../../contracts/launch';
import type { Log, Redact, SignInStorage } from '../../contracts/ports';
import type { Tracer } from '../wire/traffic';

/** Takes the query of a redirect. False if it belongs to no sign-in that is waiting. */
export type AcceptCallback = (query: URLSearchParams) => boolean;

export interface ClientQuestion {
  /** Why Patchbay could not register by itself, as a sentence. */
  readonly reason: string;
  /** What the user has to register with the authorization server. A sign-in with a code has none. */
  readonly redirectUri?: string;
}

export interface EnteredClient {
  readonly clientId: string;
  readonly clientSecret?: string;
}

/** What the user enters on any device, and where. Both addresses are HTTPS or on loopback, and have one origin. */
export interface SignInCode {
  readonly userCode: string;
  readonly page: URL;
  /** The page with the code filled in, if the issuer has one. */
  readonly link: URL;
}

/** What signing in needs of the user. With `openBrowser` alone, the redirect goes to a loopback port. */
export interface SignInUi {
  /** `offersCode`: the issuer would also sign the user in with a code. */
  openBrowser(url: URL, offersCode: boolean): Promise<void>;
  /** The code is of no use once the sign-in has ended. */
  showCode?(code: SignInCode): void;
  /** The user has asked for a code, whatever the entry says. */
  readonly wantsCode?: boolean;
  /** On the web: an address that leads back into this window. It differs each time, so it cannot be pre-registered. */
  editorRedirectUri?(): Promise<string>;
  /** In a remote workspace: makes a loopback port reachable on the browser's machine, and gives its number there. */
  forwardPort?(port: number): Promise<number>;
  /** Hands over the redirects that reach the editor, and those that the user pastes. */
  receiveCallbacks?(accept: AcceptCallback): Disposable;
  /** Resolves to nothing if the user gives up. */
  askForClient?(question: ClientQuestion, signal: AbortSignal): Promise<EnteredClient | undefined>;
  /** Whether to use an issuer that does not list PKCE with S256. Only the user's own answer may be a yes. */
  allowWithoutPkce?(issuer: URL): Promise<boolean>;
}

/** How one approved remote server's requests get their token. */
export interface SignInSession extends Disposable {
  /** Whether a user is. */
  readonly signedIn: boolean;
  readonly signInId: string | undefined;
  readonly onDidChange: Event<void>;
  readonly authorize: (fetch: FetchLike) => FetchLike;
  signIn(ui: SignInUi, signal: AbortSignal): Promise<void>;
}

export interface OAuthSessionOptions {
  readonly launch: RemoteLaunch;
  readonly storage: SignInStorage;
  /** The start of the names of this server's locks and notes: the same path in every window. */
  readonly lockPath: string;
  readonly log: Log;
  readonly redact: Redact;
  /** Told of every token and client secret before it is used, so that it gets masked. */
  readonly onCredential: (value: string) => void;
  /** For a sign-in that could not be revoked. Without it, that is logged. */
  readonly warn?: (message: string) => void;
  readonly trace?: Tracer;
  readonly deadlines?: Partial<Deadlines>;
}

export interface Deadlines {
  /** For a whole sign-in, the user's part included. A code has its own lifetime instead. */
  readonly signInSeconds: number;
  /** For one request to the authorization server. */
  readonly requestSeconds: number;
  /** For the tokens that another window stored to show up in this one. */
  readonly syncSeconds: number;
  /** Between two questions about a code, unless the issuer names a time, and what each `slow_down` adds to that. */
  readonly pollSeconds: number;
}

export const DEADLINES: Deadlines = { signInSeconds: 600, requestSeconds: 30, syncSeconds: 5, pollSeconds: 5 };
