export type Protocol = 'legacy' | 'auto' | '2026-07-28';

interface BaseLaunch {
  readonly protocol: Protocol;
  /** Present when the server is not told of the workspace's folders. */
  readonly roots?: false;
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
}

export interface OAuthOptions {
  readonly clientId?: string;
  readonly clientSecret?: string;
  readonly clientMetadataUrl?: string;
  readonly scopes?: readonly string[];
  readonly callbackPort?: number;
}

export interface RemoteLaunch extends BaseLaunch {
  readonly kind: 'remote';
  readonly url: string;
  readonly transport: 'auto' | 'streamable-http' | 'sse';
  readonly headers: Readonly<Record<string, string>>;
  readonly oauth?: OAuthOptions;
  /** The absolute path of the entry's `caFile`, and its PEM text. */
  readonly ca?: { readonly path: string; readonly pem: string };
}

/** What is run or contacted, after expansion. */
export type Launch = StdioLaunch | RemoteLaunch;

export interface Timeouts {
  readonly connectSeconds: number;
  readonly listSeconds: number;
  readonly callSeconds: number;
}
