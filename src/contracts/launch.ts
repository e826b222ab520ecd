import type { ServerEntry } from './config';

export type Protocol = NonNullable<ServerEntry['protocol']>;
export type OAuthOptions = Readonly<NonNullable<ServerEntry['oauth']>>;
export type Timeouts = Readonly<Required<NonNullable<ServerEntry['timeouts']>>>;

/** The files whose changes restart a server. */
export interface WatchedFiles {
  /** Absolute. */
  readonly folder: string;
  /** Globs from `folder`, with forward slashes. One that starts with `!` excludes. */
  readonly patterns: readonly string[];
}

export type DebugOptions =
  | { readonly type: 'node' }
  /** `debugpyPath` is a bare name to look up on PATH, or an absolute path. */
  | { readonly type: 'debugpy'; readonly debugpyPath?: string };

/** For a server that the user is writing. It has at least one member, and only a local server has `debug`. */
export interface DevOptions {
  readonly watch?: WatchedFiles;
  readonly debug?: DebugOptions;
}

interface BaseLaunch {
  readonly protocol: Protocol;
  /** Present when the server is not told of the workspace's folders. */
  readonly roots?: false;
  readonly dev?: DevOptions;
}

/** What a sandboxed server can reach, beyond the system's files and its own. Paths are absolute. */
export interface SandboxPolicy {
  readonly read: readonly string[];
  readonly write: readonly string[];
  /** `host`, `*.domain` or `*`, each with or without a port. */
  readonly network: readonly string[];
  /** By variable: the hosts whose HTTPS requests get its real value. */
  readonly secrets: Readonly<Record<string, readonly string[]>>;
  /** The workspace folder. It is no part of the server's program, and a link in it widens no list. */
  readonly folder?: string;
}

export interface StdioLaunch extends BaseLaunch {
  readonly kind: 'stdio';
  /** A bare name to look up on PATH, or an absolute path. */
  readonly command: string;
  readonly args: readonly string[];
  /** Absolute. */
  readonly cwd: string;
  /** The server's own variables: `envFile`, then `env`. What a child inherits is not in here. */
  readonly env: Readonly<Record<string, string>>;
  readonly sandbox?: SandboxPolicy;
}

export interface RemoteLaunch extends BaseLaunch {
  readonly kind: 'remote';
  readonly url: string;
  readonly transport: NonNullable<ServerEntry['transport']>;
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: OAuthOptions;
  /** The absolute path of the entry's `caFile`, and its PEM text. */
  readonly ca?: { readonly path: string; readonly pem: string };
}

/** Such a server never gets a sign-in's token. */
export function hasAuthorizationHeader({ headers = {} }: Partial<Pick<RemoteLaunch, 'headers'>>): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

export const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';

/** Such a server gets its tokens with the client's own credentials, and no user signs in. */
export function signsInAsService(server: Partial<Pick<RemoteLaunch, 'headers' | 'oauth'>>): boolean {
  return server.oauth?.grantType === 'client_credentials' && !hasAuthorizationHeader(server);
}

/** What is run or contacted, after expansion. */
export type Launch = StdioLaunch | RemoteLaunch;

/** A credential that a launch gives its server. */
export interface KeySource {
  /** `entry` is plain text in the file, and `host` a variable of the host's environment. */
  readonly from: 'secret' | 'entry' | 'host' | 'env-file';
  /** Of the secret or the variable; for plain text, the name that it would get as a secret. */
  readonly name: string;
  readonly value: string;
  /** The `envFile`'s absolute path. */
  readonly file?: string;
  /** How the server gets it. An argument with no flag, the URL and a client secret have an empty name. */
  readonly places: readonly {
    readonly kind: 'header' | 'URL' | 'variable' | 'argument' | 'client secret';
    readonly name: string;
  }[];
}
