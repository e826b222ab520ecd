import { randomUUID } from 'node:crypto';
import type { CreateMessageRequestParams, CreateMessageResult, SamplingMessage } from '@modelcontextprotocol/client';
import * as vscode from 'vscode';
import type { ServerKey } from '../../contracts/identity';
import type { QuestionBody, QuestionOrigin } from '../../contracts/messages/questions';
import { codeOf, failure, messageOf } from '../../contracts/problem';
import { collectReply } from '../../tools/samplingReply';
import { blocksOf } from '../../workspace/questions/sampling';
import type { SamplingConsent } from '../../workspace/questions/types';
import { withToken } from '../cancellation';
import { plainMessage } from '../plainText';
import { modelsFor, onDidChangeModels } from './models';
import { inbox } from './waiting';

const CONSENTS = { accept: 'once', always: 'always', decline: 'refused', cancel: 'refused' } as const;
/** The user or a quota has said no, which another model must not get around. */
const FINAL_CODES: readonly unknown[] = ['NoPermissions', 'Blocked'];

export async function confirmSampling(
  server: string,
  request: CreateMessageRequestParams,
  signal: AbortSignal,
  origin: QuestionOrigin,
): Promise<SamplingConsent> {
  const messages = shownMessages(request);
  const bodyNow = async (): Promise<QuestionBody> => {
    const [model] = await modelsFor(request);
    return { kind: 'sampling', model: model.name, messages };
  };
  const id = randomUUID();
  const body = await bodyNow();
  // The consent names the model that would be used. With none left, the request fails with the reason once allowed.
  const following = onDidChangeModels(() =>
    bodyNow().then(
      (revised) => inbox.revise(id, revised),
      () => undefined,
    ),
  );
  const consent = await inbox
    .ask({ ...origin, id, server, body }, signal, ({ action }) => ({ answer: CONSENTS[action] }))
    .finally(() => void following.dispose());
  if (consent === 'always') allowWaiting(origin.serverKey);
  return consent;
}

/** A lasting consent also answers the server's other calls. */
function allowWaiting(key: ServerKey): void {
  for (const { id, serverKey, body } of inbox.waiting.questions)
    if (serverKey === key && body.kind === 'sampling') void inbox.reply(id, { action: 'accept' });
}

function shownMessages({ systemPrompt, messages }: CreateMessageRequestParams): { role: string; text: string }[] {
  const textOf = (message: SamplingMessage): string =>
    blocksOf(message)
      .map((block) => (block.type === 'text' ? block.text : `(${block.type})`))
      .join('\n');
  return [
    ...(systemPrompt ? [{ role: 'System', text: systemPrompt }] : []),
    ...messages.map((message) => ({ role: message.role === 'user' ? 'User' : 'Assistant', text: textOf(message) })),
  ];
}

export async function sample(
  server: string,
  request: CreateMessageRequestParams,
  signal: AbortSignal,
): Promise<CreateMessageResult> {
  const { systemPrompt, messages, maxTokens, temperature } = request;
  // The stable API has no system role.
  const preamble = systemPrompt ? [vscode.LanguageModelChatMessage.User(systemPrompt)] : [];
  const options = {
    justification: plainMessage(`The MCP server ${server} asked for a language model.`),
    modelOptions: { max_tokens: maxTokens, ...(temperature !== undefined && { temperature }) },
  };
  const reasons: string[] = [];
  for (const model of await modelsFor(request)) {
    try {
      const { text, stopReason } = await withToken(signal, async (token) => {
        const response = await model.sendRequest([...preamble, ...messages.map(chatMessage)], options, token);
        return collectReply(response.text, request);
      });
      return { role: 'assistant', model: model.id, content: { type: 'text', text }, stopReason };
    } catch (error) {
      signal.throwIfAborted();
      reasons.push(`The language model ${model.name} did not answer (${messageOf(error)}).`);
      if (FINAL_CODES.includes(codeOf(error))) break;
    }
  }
  throw failure('unavailable', `${reasons.join(' ')} To use another, run "Patchbay: Choose Model for Servers".`);
}

function chatMessage(message: SamplingMessage): vscode.LanguageModelChatMessage {
  const parts = blocksOf(message).flatMap<vscode.LanguageModelTextPart | vscode.LanguageModelDataPart>((block) => {
    if (block.type === 'image')
      return vscode.LanguageModelDataPart.image(Buffer.from(block.data, 'base64'), block.mimeType);
    return block.type === 'text' ? new vscode.LanguageModelTextPart(block.text) : [];
  });
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  return new vscode.LanguageModelChatMessage(message.role === 'user' ? User : Assistant, parts);
}
