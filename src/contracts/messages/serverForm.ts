import type { ServerEntry } from '../config';
import { AUTH_SCHEME, isClearlyPlain, isCredentialKey } from '../credentials';

/** One environment variable or header. */
export interface Pair {
  readonly name: string;
  readonly value: string;
  /** What an empty value stands for. It refers to secrets, and never holds one. */
  readonly kept?: string;
  /** Set when `kept` refers to a secret. `held` is with the host, and not yet in secret storage. */
  readonly secret?: 'stored' | 'held' | 'missing';
  /** The user's own choice. Without one, `isPlain` decides. */
  readonly plain?: boolean;
}

export const PAIR_FIELDS = ['env', 'headers'] as const;
export type PairField = (typeof PAIR_FIELDS)[number];

/** A server while it is edited. What the host sends holds no credential; what the webview sends may. */
export interface ServerForm extends Readonly<Record<PairField, readonly Pair[]>> {
  readonly id: string;
  readonly scopeId: string;
  readonly kind: 'stdio' | 'remote';
  readonly fields: Omit<ServerEntry, PairField>;
}

/** Whether the value goes into mcp.json, and not into secret storage. */
export function isPlain({ name, value, secret, plain }: Pair): boolean {
  return plain ?? (value === '' ? !secret && !isCredentialKey(name) : isPlainTemplate(name, value));
}

/** Clearly no credential, once its `${…}` references are set aside. */
export function isPlainTemplate(name: string, template: string): boolean {
  const literal = template.replace(/\$\{[^{}]*\}/g, '');
  return literal.replace(AUTH_SCHEME, '') === '' || isClearlyPlain(name, literal);
}

/** For a new server. SSE belongs to the older revisions, and `auto` starts a command twice. */
export function defaultProtocol({ kind, fields }: ServerForm): 'auto' | 'legacy' {
  return kind === 'remote' && fields.transport !== 'sse' ? 'auto' : 'legacy';
}
