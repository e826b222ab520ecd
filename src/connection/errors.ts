import {
  InsufficientScopeError,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import { stringifyExact } from '../contracts/exactJson';
import type { Launch } from '../contracts/launch';
import type { Redact } from '../contracts/ports';
import { failure, messageOf, PatchbayError, type Fix, type Problem } from '../contracts/problem';
import { serverPlaceOf } from '../contracts/serverUrl';
import { clip } from '../contracts/text';
import { redactJson } from '../trust/redaction';
import { answerIn, describeAnswer, EDIT_HEADERS, statusFailure, Unauthorized, withOriginsOnly } from './http/status';
import { keyRefusal, replacing, saysKeyIsBad } from './keys/refusal';
import type { LinkOptions } from './types';

const MESSAGE_CHARACTERS = 2_000;
const RPC_DATA_CHARACTERS = 16_000;
/** A 403 that speaks of the key, or gives no reason at all, as API gateways do for a wrong one. */
const MAY_LACK_ACCESS =
  /\b(?:key|token|scopes?)\b|^\W{0,9}(?:(?:message|error|detail)\W{1,9})?(?:forbidden|access denied)?\W{0,9}$/i;
const EDIT_PROTOCOL: Fix = { action: 'edit-config', field: 'protocol' };

/**
 * Turns whatever the SDK or a transport threw into a failure that is safe to show and names the next step.
 * `args` are present for a caller's request.
 */
export function explain(error: unknown, options: LinkOptions, args?: Record<string, unknown>): PatchbayError {
  const own = ownFailureIn(error);
  const problem =
    keyProblem(own ?? error, options, args) ?? own?.problem ?? describe(error, options, args !== undefined);
  return new PatchbayError({ ...problem, message: clip(options.redact(problem.message), MESSAGE_CHARACTERS) });
}

/** The SDK wraps what a transport throws, and a transport reports a refused message as a reply's `data`. */
export function ownFailureIn(error: unknown): PatchbayError | undefined {
  if (error instanceof PatchbayError) return error;
  if (error instanceof ProtocolError) return ownFailureIn(error.data);
  return error instanceof Error ? ownFailureIn(error.cause) : undefined;
}

function keyProblem(error: unknown, options: LinkOptions, args?: Record<string, unknown>): Problem | undefined {
  const { keys = [], launch, redact } = options;
  if (keys.length === 0) return undefined;
  if (error instanceof ProtocolError) {
    const text = `error ${error.code}: ${error.message} ${JSON.stringify(error.data) ?? ''}`;
    if (!saysKeyIsBad(text, keys, args)) return undefined;
    const { message, rpc } = rpcProblem(error, options);
    return { ...keyRefusal(keys, text, message), rpc };
  }
  if (error instanceof Unauthorized && error.answer.lacksSignIn) {
    return failure('sign-in', error.message, { action: 'sign-in' }, ...replacing(keys)).problem;
  }
  const answer = error instanceof Unauthorized ? error.answer : error instanceof SdkHttpError && answerIn(error);
  if (!answer || launch.kind !== 'remote') return undefined;
  const { status, text, offersSignIn } = answer;
  const said = describeAnswer(answer, launch, redact);
  const isRefusal = error instanceof Unauthorized || status === 401;
  const mayBeRefusal = status >= 400 && status !== 407 && status !== 429 && !text.trimStart().startsWith('<');
  if (isRefusal || (mayBeRefusal && saysKeyIsBad(text, keys, status === 403 ? args : (args ?? {})))) {
    return keyRefusal(keys, text, said, ...(offersSignIn ? [{ action: 'sign-in' } as const] : []));
  }
  if (status !== 403 || !MAY_LACK_ACCESS.test(text)) return undefined;
  return failure('config', `${said} Check that the key has access, or replace it.`, ...replacing(keys)).problem;
}

function describe(error: unknown, options: LinkOptions, isCallers: boolean): Problem {
  const { launch, redact } = options;
  if (error instanceof ProtocolError) return rpcProblem(error, options);
  if (error instanceof InsufficientScopeError) {
    // A sign-in's own shortfall never gets here: the authorizer answers it.
    const message = 'The server wants more permissions than the key has. Replace it with a wider one.';
    return failure('config', message, ...replacing(options.keys ?? []), EDIT_HEADERS).problem;
  }
  if (error instanceof SdkHttpError && launch.kind === 'remote')
    return statusFailure(error, launch, redact, isCallers).problem;

  const detail = withOriginsOnly(redact(messageOf(error)), launch);
  const code = error instanceof SdkError ? error.code : undefined;
  if (code === SdkErrorCode.ConnectionClosed || code === SdkErrorCode.NotConnected) {
    return failure('transport', 'The connection to the server closed.', { action: 'restart' }).problem;
  }
  if (code === SdkErrorCode.EraNegotiationFailed || code === SdkErrorCode.RequestTimeout) {
    const advice = launch.protocol === 'auto' ? '"legacy"' : '"auto"';
    // The SDK spells out a failed schema check as pages of JSON.
    const cause = /: \[\s*\{/.test(detail) ? 'Its answer is not a JSON-RPC message' : clip(detail, 500);
    const message = `The server did not agree to protocol 2026-07-28. Set "protocol" to ${advice}. (${cause})`;
    return failure(code === SdkErrorCode.RequestTimeout ? 'timeout' : 'protocol', message, EDIT_PROTOCOL).problem;
  }
  if (detail.includes('protocol version is not supported')) {
    return failure('protocol', `${detail}. ${revisionAdvice(launch)}`, EDIT_PROTOCOL).problem;
  }
  const field = launch.kind === 'remote' ? 'url' : 'command';
  const isSchemaError = error instanceof Error && error.name === 'ZodError';
  const [, unanswered] = /^Invalid result for ([\w/]+)/.exec(detail) ?? [];
  const fault = unanswered ? `it is no answer to ${unanswered}` : clip(detail, 500);
  const cause = isSchemaError ? 'it is not a JSON-RPC message' : fault;
  const message = `The server's answer is not valid MCP: ${cause}. Check that "${field}" names an MCP server.`;
  return failure('protocol', message, { action: 'edit-config', field }, { action: 'show-log' }).problem;
}

export function isVersionRefusal({ rpc }: Problem): boolean {
  return rpc?.code === ProtocolErrorCode.UnsupportedProtocolVersion;
}

function rpcProblem(error: ProtocolError, { launch, redact }: LinkOptions): Problem {
  const text = redact(error.message);
  const shown = launch.kind === 'remote' ? text.replaceAll(launch.url, serverPlaceOf(launch.url)) : text;
  const problem: Problem = {
    kind: 'protocol',
    message: `The server answered with error ${error.code}: ${shown}`,
    rpc: { code: error.code, data: safeData(error.data, redact) },
  };
  if (!isVersionRefusal(problem)) return problem;
  return {
    ...problem,
    message: `The server speaks another revision of MCP. ${revisionAdvice(launch)} (${shown})`,
    fixes: [EDIT_PROTOCOL],
  };
}

function revisionAdvice({ protocol }: Launch): string {
  return protocol === 'auto' ? 'Update Patchbay or the server.' : 'Set "protocol" to "auto".';
}

function safeData(data: unknown, redact: Redact): unknown {
  const redacted = redactJson(data ?? null, redact);
  if (redacted === null) return undefined;
  const json = stringifyExact(redacted);
  return json.length <= RPC_DATA_CHARACTERS ? redacted : clip(json, RPC_DATA_CHARACTERS);
}
