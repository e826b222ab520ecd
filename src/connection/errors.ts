import {
  InsufficientScopeError,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import type { Launch } from '../contracts/launch';
import type { Redact } from '../contracts/ports';
import { failure, messageOf, PatchbayError, type Fix, type Problem } from '../contracts/problem';
import { clip } from '../contracts/text';
import { redactJson } from '../trust/redaction';
import { statusFailure, withOriginsOnly } from './http/status';
import type { LinkOptions } from './types';

const MESSAGE_CHARACTERS = 2_000;
const RPC_DATA_CHARACTERS = 16_000;
const EDIT_PROTOCOL: Fix = { action: 'edit-config', field: 'protocol' };

/** Turns whatever the SDK or a transport threw into a failure that is safe to show and names the next step. */
export function explain(error: unknown, options: LinkOptions): PatchbayError {
  const problem = ownFailureIn(error)?.problem ?? describe(error, options);
  return new PatchbayError({ ...problem, message: clip(options.redact(problem.message), MESSAGE_CHARACTERS) });
}

/** The SDK wraps what a transport throws, and a transport reports a refused message as a reply's `data`. */
export function ownFailureIn(error: unknown): PatchbayError | undefined {
  if (error instanceof PatchbayError) return error;
  if (error instanceof ProtocolError) return ownFailureIn(error.data);
  return error instanceof Error ? ownFailureIn(error.cause) : undefined;
}

function describe(error: unknown, options: LinkOptions): Problem {
  const { launch, redact } = options;
  if (error instanceof ProtocolError) return rpcProblem(error, options);
  if (error instanceof InsufficientScopeError) {
    const message = 'The server wants more permissions than it was given. Sign in again, or use a wider token.';
    return failure('sign-in', message, { action: 'sign-in' }).problem;
  }
  if (error instanceof SdkHttpError && launch.kind === 'remote') return statusFailure(error, launch, redact).problem;

  const detail = withOriginsOnly(redact(messageOf(error)), launch);
  const code = error instanceof SdkError ? error.code : undefined;
  if (code === SdkErrorCode.ConnectionClosed || code === SdkErrorCode.NotConnected) {
    return failure('transport', 'The connection to the server closed.', { action: 'restart' }).problem;
  }
  if (code === SdkErrorCode.EraNegotiationFailed || code === SdkErrorCode.RequestTimeout) {
    const advice = launch.protocol === 'auto' ? '"legacy"' : '"auto"';
    const message = `The server did not agree to protocol 2026-07-28. Set "protocol" to ${advice}. (${detail})`;
    return failure(code === SdkErrorCode.RequestTimeout ? 'timeout' : 'protocol', message, EDIT_PROTOCOL).problem;
  }
  if (detail.includes('protocol version is not supported')) {
    return failure('protocol', `${detail}. ${revisionAdvice(launch)}`, EDIT_PROTOCOL).problem;
  }
  const field = launch.kind === 'remote' ? 'url' : 'command';
  const isSchemaError = error instanceof Error && error.name === 'ZodError';
  const cause = isSchemaError ? 'it is not a JSON-RPC message' : clip(detail, 500);
  const message = `The server's answer is not valid MCP: ${cause}. Check that "${field}" names an MCP server.`;
  return failure('protocol', message, { action: 'edit-config', field }, { action: 'show-log' }).problem;
}

export function isVersionRefusal({ rpc }: Problem): boolean {
  return rpc?.code === ProtocolErrorCode.UnsupportedProtocolVersion;
}

function rpcProblem(error: ProtocolError, { launch, redact }: LinkOptions): Problem {
  const text = redact(error.message);
  const shown = launch.kind === 'remote' ? text.replaceAll(launch.url, new URL(launch.url).origin) : text;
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
  return redacted !== null && JSON.stringify(redacted).length <= RPC_DATA_CHARACTERS ? redacted : undefined;
}
