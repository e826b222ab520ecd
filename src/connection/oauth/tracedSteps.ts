import { randomUUID } from 'node:crypto';
import { isRecord, parseJsonOrUndefined } from '../../contracts/json';
import { messageOf } from '../../contracts/problem';
import { MASK } from '../../contracts/text';
import type { Tracer } from '../wire/traffic';

/** Only these fields show their values, so that no issuer's own name for a credential lets one through. */
const PUBLIC_FIELDS = new Set(
  `application_type client_id client_id_issued_at client_name client_secret_expires_at client_uri code_challenge_method
  error error_description error_uri expires_in grant_type grant_types interval iss prompt redirect_uri redirect_uris
  resource response_type response_types scope token_endpoint_auth_method token_type
  verification_uri`.split(/\s+/),
);
/** A device's user is still deciding. */
const WAITING = new Set<unknown>(['authorization_pending', 'slow_down']);

type Fields = Record<string, unknown>;

/** Traces how a step of a sign-in ended. */
export interface TracedStep {
  answered(status: number, body: Buffer): void;
  redirected(query: URLSearchParams): void;
  failed(error: unknown): void;
}

/** For a request to the issuer, or for metadata. */
export function traceRequest(trace: Tracer | undefined, url: URL, init: RequestInit): TracedStep | undefined {
  if (!trace?.()) return undefined;
  const { method = 'GET', body } = init;
  const text = body instanceof URLSearchParams || typeof body === 'string' ? String(body) : undefined;
  const sent = body instanceof URLSearchParams ? Object.fromEntries(body) : parseJsonOrUndefined(text ?? '');
  const fields = isRecord(sent) ? sent : undefined;
  return begin(trace, stepOf(init, fields), {
    method,
    url,
    fields,
    bytes: text === undefined ? undefined : Buffer.byteLength(text),
  });
}

/** For the user's visit to the issuer's page. */
export function traceAuthorization(trace: Tracer | undefined, url: URL): TracedStep | undefined {
  return trace?.() && begin(trace, 'authorization', { url, fields: Object.fromEntries(url.searchParams) });
}

function stepOf({ method = 'GET', body }: RequestInit, fields: Fields = {}): string {
  if (method === 'GET') return 'discovery';
  if (!(body instanceof URLSearchParams)) return 'registration';
  if (!fields.grant_type) return 'device authorization';
  return fields.grant_type === 'refresh_token' ? 'refresh' : 'token';
}

function begin(
  trace: Tracer,
  step: string,
  { method, url, fields, bytes }: { method?: string; url: URL; fields?: Fields; bytes?: number },
): TracedStep {
  const exchange = randomUUID();
  const asked = withoutSecrets(fields);
  trace()?.record({
    ...{ kind: 'sign-in', direction: 'sent', title: `Sign-in: ${step}`, opens: exchange, bytes },
    body: { method, url: url.origin + url.pathname, fields: asked.shown },
    secrets: asked.secrets,
  });
  const answer = { kind: 'sign-in', direction: 'received', title: `Sign-in: ${step}`, closes: exchange } as const;
  return {
    answered: (status, body) => {
      const json = parseJsonOrUndefined(body.toString());
      const given = isRecord(json) ? json : undefined;
      const { shown, secrets } = step === 'discovery' ? { shown: given, secrets: [] } : withoutSecrets(given);
      // Discovery tries one address after another.
      const isExpected = WAITING.has(given?.error) || (step === 'discovery' && status === 404);
      const isError = (status >= 400 || given?.error !== undefined) && !isExpected;
      trace()?.record({ ...answer, status, isError, secrets, bytes: body.length, body: { status, fields: shown } });
    },
    redirected: (query) => {
      const { shown, secrets } = withoutSecrets(Object.fromEntries(query));
      trace()?.record({ ...answer, secrets, isError: query.has('error'), body: { fields: shown } });
    },
    failed: (error) => void trace()?.record({ ...answer, direction: undefined, isError: true, body: messageOf(error) }),
  };
}

function withoutSecrets(fields: Fields | undefined): { shown?: Fields; secrets: string[] } {
  const entries = Object.entries(fields ?? {});
  return {
    shown: fields && Object.fromEntries(entries.map(([name, value]) => [name, PUBLIC_FIELDS.has(name) ? value : MASK])),
    secrets: entries.flatMap(([name, value]) => (!PUBLIC_FIELDS.has(name) && typeof value === 'string' ? value : [])),
  };
}
