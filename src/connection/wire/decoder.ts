import type { JSONRPCMessage, JSONRPCRequest } from '@modelcontextprotocol/client';
import { parsingMessage } from '../../contracts/exactJson';
import { isRecord, jsonLength } from '../../contracts/json';
import { replaceBare } from '../../contracts/jsonText';
import type { Steps } from '../../contracts/steps';
import { invalidAnswer, isAnswer, isMessage, refusalOf, toStrictMessage } from './envelope';
import { splitValues } from './framing';
import { mendHandshake } from './handshake';
import type { Note } from './notes';
import { mendResult } from './resultShapes';
import type { Wiretap } from './wiretap';

type Fields = Record<string, unknown>;

export const EDGE_LENGTH = 128;
export const ID_IN_FRONT = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*"?(\d+)"?\s*,\s*"(?!method|params)/;
export const ID_AT_END = /"id"\s*:\s*"?(\d+)"?\s*(?:,\s*(?:"jsonrpc"\s*:\s*"2\.0"|"error"\s*:\s*null)\s*){0,2}\}\s*$/;
const ANSWER_START = /^\s*\{\s*(?:"(?:jsonrpc|id)"\s*:[^,]{1,60},\s*){0,2}"(?:result|error)"\s*:/;
const NOT_FINITE = /-?\b(?:NaN|Infinity)\b/g;
const HANDSHAKES = new Set(['initialize', 'server/discover']);

/** The one reader of a server's messages, for every transport. It accepts whatever has only one reading. */
export class Decoder {
  /** By id as text, since some servers quote it. */
  private readonly waiting = new Map<string, JSONRPCRequest>();
  private sent = 0;
  /** Some servers answer a notification with an error, which then has no id either. */
  private mayAnswerNotification = false;
  /** An answer broke off before its id, as at a line break in one of its strings. */
  private isInBrokenAnswer = false;

  constructor(
    readonly note: Note,
    private readonly tap?: Wiretap,
  ) {}

  /** For each message that goes out. */
  expectAnswerTo(message: JSONRPCMessage): void {
    this.sent++;
    if ('method' in message && message.method === 'subscriptions/listen') return;
    if ('method' in message && 'id' in message) return void this.waiting.set(String(message.id), message);
    this.mayAnswerNotification = true;
    if ('method' in message && message.method === 'notifications/cancelled')
      this.waiting.delete(String(message.params?.requestId));
  }

  /**
   * The messages in a line, a body or an event; `undefined` if it is something else. A broken answer fails its request.
   * `onStray` gets the text that stands between messages.
   */
  *decode(text: string, onStray?: (text: string) => void): Steps<JSONRPCMessage[] | undefined> {
    if (!/^\s*(?:\[\s*)?\{/.test(text)) return this.refuse(text);
    const json = yield* parsingMessage(text);
    const parsed = json ?? (yield* parsingMessage(yield* replaceBare(text, NOT_FINITE, (word) => `"${word}"`)));
    if (parsed === undefined) return (yield* this.decodeEach(text, onStray)) ?? this.refuse(text);
    const values = [parsed].flat().map((value) => this.withId(value));
    if (!values.every(isMessage) || values.some((value) => this.isCopyOfRequest(value))) return undefined;
    this.trace(parsed, text);
    if (json === undefined)
      this.note('writes NaN or Infinity, which JSON does not have. They are passed on as strings');
    if (text.includes('\uFFFD'))
      this.note('sends text with U+FFFD in it, which stands for bytes that are not UTF-8', 'warning');
    this.isInBrokenAnswer = false;
    return values.map((value) => this.match(toStrictMessage(this.withMendedResult(value), this.note)));
  }

  /** As the server wrote them, before any mending. */
  private trace(parsed: unknown, text: string): void {
    const { tap } = this;
    const recorder = tap?.recorder;
    if (!tap || !recorder) return;
    for (const message of [parsed].flat()) {
      const bytes = Array.isArray(parsed) ? jsonLength(message) : Buffer.byteLength(text);
      recorder.record(tap.describe('received', message, bytes, this.onlyRequest()?.id));
    }
  }

  private *decodeEach(text: string, onStray?: (text: string) => void): Steps<JSONRPCMessage[] | undefined> {
    const pieces = splitValues(text) ?? [];
    if (pieces.length < 2) return undefined;
    const messages: JSONRPCMessage[] = [];
    const strays: string[] = [];
    for (const piece of pieces) {
      const decoded = yield* this.decode(piece);
      if (!decoded) strays.push(piece);
      for (const message of decoded ?? []) messages.push(message);
    }
    if (messages.length === 0) return undefined;
    this.note('runs a message together with what follows it. They are read one by one');
    for (const stray of strays) onStray?.(stray);
    return messages;
  }

  /** A result without an id can only be for the one message that was sent. Some servers take the id 0 for none. */
  private withId(value: unknown): unknown {
    const request = this.sent === 1 ? this.onlyRequest() : undefined;
    if (!request || !isRecord(value) || value.id || value.id === request.id) return value;
    if (!isRecord(value.result) || !('id' in value || 'jsonrpc' in value)) return value;
    this.note('leaves the id out of an answer. It is taken for the only request that it can answer');
    return { ...value, id: request.id };
  }

  /** From a server that logs its traffic. */
  private isCopyOfRequest(fields: Fields): boolean {
    if (isAnswer(fields) || fields.method === 'ping') return false;
    return this.waiting.get(String(fields.id))?.method === fields.method;
  }

  private withMendedResult(fields: Fields): Fields {
    const request = isAnswer(fields) && this.waiting.get(String(fields.id));
    if (!request || !('result' in fields) || (fields.error && !isRecord(fields.result))) return fields;
    return { ...fields, result: mendResult(request.method, fields.result, this.note) };
  }

  private refuse(text: string): JSONRPCMessage[] | undefined {
    const head = text.slice(0, EDGE_LENGTH);
    const isStart = ANSWER_START.test(head);
    if (!isStart && !this.isInBrokenAnswer) return undefined;
    const id = ((isStart && ID_IN_FRONT.exec(head)) || ID_AT_END.exec(text.slice(-EDGE_LENGTH)))?.[1];
    // Without an id or a version it may be a piece of a log.
    const request =
      id === undefined ? isStart && head.includes('"jsonrpc"') && this.onlyRequest() : this.waiting.get(id);
    this.isInBrokenAnswer = !request && id === undefined;
    if (!request) return undefined;
    this.note('has sent an answer that is not valid JSON');
    this.tap?.unreadable(request.id, text);
    return [this.match(refusalOf(invalidAnswer('JSON'), request.id))];
  }

  private match(message: JSONRPCMessage): JSONRPCMessage {
    if ('method' in message) return message;
    const request = message.id === undefined ? this.onlyRequest() : this.waiting.get(String(message.id));
    if (!request) return message;
    const { id, method } = request;
    this.waiting.delete(String(id));
    this.mayAnswerNotification = false;
    const isHandshake = 'result' in message && HANDSHAKES.has(method);
    return { ...message, id, ...(isHandshake && { result: mendHandshake(request, message.result, this.note) }) };
  }

  /** The request that an answer without an id must be for. */
  private onlyRequest(): JSONRPCRequest | undefined {
    return this.waiting.size === 1 && !this.mayAnswerNotification ? [...this.waiting.values()][0] : undefined;
  }
}
