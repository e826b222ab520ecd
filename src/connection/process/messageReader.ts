import { isJSONRPCErrorResponse, isJSONRPCResultResponse, type JSONRPCMessage } from '@modelcontextprotocol/client';
import { isRecord, parseJsonOrUndefined } from '../../contracts/json';
import { LIMITS } from '../../contracts/limits';
import { failure, type PatchbayError } from '../../contracts/problem';
import { oversizeMessage } from '../oversize';

const NEWLINE = 0x0a;
const EDGE_BYTES = 128;
const ID_IN_FRONT = /^\s*\{\s*(?:"jsonrpc"\s*:\s*"2\.0"\s*,\s*)?"id"\s*:\s*(\d+)\s*,\s*"(?!method|params)/;
const ID_AT_END = /"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?\}\s*$/;
const MESSAGE_START = /\{\s*"(?:jsonrpc|id|result|error|method)"/;

export interface MessageSink {
  message(message: JSONRPCMessage): void;
  stray(text: string): void;
  /** An answer that cannot be passed on, with its request's id where that can be told. */
  refused(error: PatchbayError, id: number | undefined): void;
}

/** Splits stdout into messages and everything else. It holds no more than one message's limit. */
export class MessageReader {
  private parts: Buffer[] = [];
  private bytes = 0;
  /** While an oversize line goes by: its last bytes, and whether its request has been told. */
  private skipping?: { tail: Buffer; readonly isReported: boolean };

  constructor(private readonly sink: MessageSink) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.append(chunk.subarray(start, end));
      this.endLine();
    }
    if (start < chunk.length) this.append(chunk.subarray(start));
  }

  endLine(): void {
    const { parts, skipping } = this;
    this.parts = [];
    this.bytes = 0;
    this.skipping = undefined;
    if (!skipping) this.read(Buffer.concat(parts).toString().trim());
    else if (!skipping.isReported) this.sink.refused(oversizeMessage(), idIn(skipping.tail, ID_AT_END));
  }

  private append(part: Buffer): void {
    if (this.skipping) {
      this.skipping.tail = Buffer.concat([this.skipping.tail, part]).subarray(-EDGE_BYTES);
      return;
    }
    this.parts.push(part);
    this.bytes += part.length;
    if (this.bytes <= LIMITS.messageBytes) return;
    const id = idIn(Buffer.concat(this.parts, EDGE_BYTES), ID_IN_FRONT);
    this.skipping = { tail: Buffer.concat(this.parts.slice(-2)).subarray(-EDGE_BYTES), isReported: id !== undefined };
    this.parts = [];
    if (id !== undefined) this.sink.refused(oversizeMessage(), id);
  }

  private read(line: string): void {
    if (line === '') return;
    const whole = parseMessages(line);
    // A banner without a line break of its own runs into the message after it.
    const start = whole ? 0 : line.search(MESSAGE_START);
    const messages = whole ?? (start > 0 ? parseMessages(line.slice(start)) : undefined);
    // A server that logs its traffic must not have those copies taken for the real thing.
    const isLoggedRequest = start > 0 && messages?.some((message) => 'method' in message && 'id' in message);
    if (!messages || isLoggedRequest) return this.sink.stray(line);
    if (start > 0) this.sink.stray(line.slice(0, start));
    for (const message of messages) this.deliver(message);
  }

  private deliver(message: Record<string, unknown>): void {
    if ('method' in message) return this.sink.message(message as JSONRPCMessage);
    // The SDK would drop an answer with a spare field, such as `"error": null`, and its call would hang.
    const { jsonrpc, id, result, error } = message;
    const answer = error ? { jsonrpc, id, error } : { jsonrpc, id, result };
    if (isJSONRPCResultResponse(answer) || isJSONRPCErrorResponse(answer)) this.sink.message(answer);
    else if (typeof id === 'number')
      this.sink.refused(
        failure('protocol', "The server's answer is not valid JSON-RPC. Report this to its author."),
        id,
      );
  }
}

function parseMessages(text: string): Record<string, unknown>[] | undefined {
  if (!text.startsWith('{') && !text.startsWith('[{')) return undefined;
  const messages = [parseJsonOrUndefined(text)].flat();
  return messages.every(isMessage) ? messages : undefined;
}

function isMessage(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && value.jsonrpc === '2.0' && ('method' in value || (value.id ?? null) !== null);
}

function idIn(edge: Buffer, pattern: RegExp): number | undefined {
  const digits = pattern.exec(edge.toString())?.[1];
  return digits === undefined ? undefined : Number(digits);
}
