import type {
  CreateMessageRequestParams,
  SamplingMessage,
  SamplingMessageContentBlock,
} from '@modelcontextprotocol/client';
import type { Answerer } from '../../connection/types';
import { abortable, Queue } from '../../contracts/async';
import { LIMITS } from '../../contracts/limits';
import type { Redact } from '../../contracts/ports';
import { failure, PatchbayError } from '../../contracts/problem';
import { count } from '../../contracts/text';
import type { AnswererOptions } from './types';

const MAX_MESSAGES = 1_000;
/** The protocol's code for a request that the user turned down. */
const USER_REJECTED = -1;

/** Lets a server use the editor's models, and only after the user's consent. */
export function createSampler({ label, origin, prompts, redact, consent }: AnswererOptions): Answerer['sample'] {
  const { confirmSampling, sample } = prompts ?? {};
  if (!confirmSampling || !sample) return undefined;
  // One question at a time, so that "always" also answers the requests that wait behind it.
  const turns = new Queue();

  const obtainConsent = async (request: CreateMessageRequestParams, signal: AbortSignal): Promise<void> => {
    signal.throwIfAborted();
    if (consent.granted()) return;
    const answer = await confirmSampling(label(), request, signal, origin);
    if (answer === 'always') await consent.grant();
    if (answer !== 'refused') return;
    throw new PatchbayError({
      kind: 'approval',
      message: `The user did not allow ${label()} to use the editor's language models.`,
      rpc: { code: USER_REJECTED },
    });
  };

  return async (params, signal) => {
    checkBounds(params);
    const request = redacted(await withSoundImages(params), redact);
    await abortable(
      turns.run(() => obtainConsent(request, signal)),
      signal,
    );
    return abortable(sample(label(), request, signal, origin), signal);
  };
}

export function blocksOf({ content }: SamplingMessage): SamplingMessageContentBlock[] {
  return Array.isArray(content) ? content : [content];
}

function checkBounds({ messages, systemPrompt = '', tools, toolChoice }: CreateMessageRequestParams): void {
  const refuse = (reason: string): never => {
    throw failure('protocol', `The server's request for a language model was refused: ${reason}.`);
  };
  if (tools?.length || toolChoice?.mode === 'required') refuse('Patchbay does not offer sampling with tools');
  if (messages.length > MAX_MESSAGES) refuse(`it has more than ${count(MAX_MESSAGES, 'message')}`);
  let characters = systemPrompt.length;
  let images = 0;
  let base64 = 0;
  for (const block of messages.flatMap(blocksOf)) {
    if (block.type === 'text') characters += block.text.length;
    else if (block.type === 'image') {
      images += 1;
      base64 += block.data.length;
    } else refuse(`it holds ${block.type} content, and only text and images can be sent`);
  }
  if (characters > LIMITS.resultCharacters) refuse(`it has more than ${count(LIMITS.resultCharacters, 'character')}`);
  if (images > LIMITS.resultImages) refuse(`it has more than ${count(LIMITS.resultImages, 'image')}`);
  if (base64 > LIMITS.resultBase64Characters) refuse('its images are too large');
}

async function withSoundImages(params: CreateMessageRequestParams): Promise<CreateMessageRequestParams> {
  if (!params.messages.flatMap(blocksOf).some(({ type }) => type === 'image')) return params;
  const { soundBlocks } = await import('../../tools/contentBlocks');
  const messages = params.messages.map((message) => ({
    ...message,
    content: blocksOf(message).flatMap<SamplingMessageContentBlock>((block) =>
      block.type === 'image' ? soundBlocks(block) : block,
    ),
  }));
  return { ...params, messages };
}

/** Keeps only what a model needs. The editor's context is never added, whatever `includeContext` asks for. */
function redacted(params: CreateMessageRequestParams, redact: Redact): CreateMessageRequestParams {
  const { messages, systemPrompt, modelPreferences, temperature, maxTokens, stopSequences } = params;
  return {
    messages: messages.map((message) => ({
      role: message.role,
      content: blocksOf(message).map((block) =>
        block.type === 'text' ? { type: 'text', text: redact(block.text) } : block,
      ),
    })),
    systemPrompt: systemPrompt && redact(systemPrompt),
    modelPreferences,
    temperature,
    maxTokens,
    stopSequences,
  };
}
