import { pathToFileURL } from 'node:url';
import type { ClientCapabilities, ListRootsResult } from '@modelcontextprotocol/client';
import type { Answerer } from '../../connection/types';
import type { Scope } from '../../contracts/identity';
import { failure } from '../../contracts/problem';
import { createSampler } from './sampling';
import type { AnswererOptions, QuestionPrompts } from './types';

export type { AnswererOptions, CallerElicit, QuestionPrompts } from './types';

const MCP_APPS = { 'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] } };

/** Only what this host can answer. MCP Apps need nothing of it: the gateway relays them. */
export function clientCapabilities(prompts: QuestionPrompts | undefined, roots = true): ClientCapabilities {
  return {
    ...(roots && { roots: { listChanged: true } }),
    ...(prompts?.elicit && { elicitation: { form: {}, url: {} } }),
    ...(prompts?.confirmSampling && prompts.sample && { sampling: {} }),
    extensions: MCP_APPS,
  };
}

/** Answers one server's questions. The caller's own `elicit` comes before Patchbay's prompt. */
export function createAnswerer(options: AnswererOptions): Answerer {
  return {
    elicit: createElicitor(options),
    sample: createSampler(options),
    roots: () => rootsOf(options.folders()),
  };
}

function createElicitor({ label, origin, prompts, redact, elicit }: AnswererOptions): Answerer['elicit'] {
  if (!elicit && !prompts?.elicit) return undefined;
  const ask: Answerer['elicit'] = async (question, signal) => {
    const answer = (await elicit?.(question, signal)) ?? (await prompts?.elicit?.(label(), question, signal, origin));
    if (!answer) throw failure('protocol', `${label()} has a question, and there is nobody to ask.`);
    return answer;
  };
  return async (question, signal) => {
    const { askSafely } = await import('./elicitation');
    return askSafely(question, { ask, redact, signal });
  };
}

export function rootsOf(scopes: readonly Scope[]): ListRootsResult {
  return { roots: scopes.flatMap(({ folder, name }) => (folder ? [{ uri: pathToFileURL(folder).href, name }] : [])) };
}
