import {
  Client,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  ProtocolError,
  SdkHttpError,
  specTypeSchemas,
  type JSONRPCResponse,
  type Request,
  type RequestOptions,
  type StandardSchemaV1,
  type VersionNegotiationOptions,
} from '@modelcontextprotocol/client';
import type { Log } from '../contracts/ports';
import { LONGEST_TIMER_MS } from './deadline';
import type { LinkOptions } from './types';
import { revisionAfterRefusal } from './wire/handshake';

export type RawResult = Record<string, unknown>;

const TASKS_EXTENSION = 'io.modelcontextprotocol/tasks';

const ANY_RESULT: StandardSchemaV1<unknown, RawResult> = {
  '~standard': { version: 1, vendor: 'patchbay', validate: (value) => ({ value: value as RawResult }) },
};

/**
 * The SDK's client, without its all-or-nothing checks of results: one odd tool would cost a whole list, and one odd
 * block a whole result. It never sees a tool's definition either, so it compiles no server's schema or pattern.
 */
export class LenientClient extends Client {
  readonly info: { readonly name: string; readonly version: string };
  private readonly log: Log;

  constructor({ host, capabilities, log }: LinkOptions, versionNegotiation: VersionNegotiationOptions) {
    const info = { name: 'patchbay', version: host.clientVersion };
    super(info, { capabilities, versionNegotiation, inputRequired: { autoFulfill: false } });
    this.info = info;
    this.log = log;
    this.acceptResultType('tools/call', 'task');
  }

  /** The SDK's handshake goes through here. A server that refuses the revision on offer gets an older one. */
  override request = (async (request: Request, ...rest: [never]): Promise<unknown> => {
    for (let { params } = request; ;) {
      try {
        const sent = { ...request, ...(params && { params }) };
        // Left to find the schema itself, the SDK would first build those of every method, in one long block.
        if (request.method === 'initialize')
          return await super.request(sent, specTypeSchemas.InitializeResult, ...rest);
        return await super.request(sent, ...rest);
      } catch (error) {
        const offered = String(params?.protocolVersion);
        const older = request.method === 'initialize' && revisionAfterRefusal(offered, wordsOf(error));
        if (!older) throw error;
        this.log.warn(`The server refuses revision ${offered}. Patchbay offers ${older}.`);
        params = { ...params, protocolVersion: older };
      }
    }
  }) as Client['request'];

  /** Only `options.signal` ends the wait. */
  requestRaw(method: string, params: Record<string, unknown> | undefined, options: RequestOptions): Promise<RawResult> {
    this.acceptResultType(method, 'complete');
    return this.request({ method, ...(params && { params }) }, ANY_RESULT, {
      ...options,
      timeout: LONGEST_TIMER_MS,
      allowInputRequired: true,
    });
  }

  /** Only 2026-07-28 has this envelope, and only there are tasks an extension. */
  protected override _outboundMetaEnvelope(): Readonly<Record<string, unknown>> | undefined {
    const envelope = super._outboundMetaEnvelope();
    if (!envelope) return undefined;
    const declared = envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities;
    const extensions = { ...declared.extensions, [TASKS_EXTENSION]: {} };
    return { ...envelope, [CLIENT_CAPABILITIES_META_KEY]: { ...declared, extensions } };
  }

  /** The specification has a missing `resultType` mean "complete", where the SDK drops the result. */
  protected override _onresponse(response: JSONRPCResponse): void {
    const isBare = 'result' in response && response.result.resultType === undefined;
    super._onresponse(isBare ? { ...response, result: { ...response.result, resultType: 'complete' } } : response);
  }
}

function wordsOf(refusal: unknown): string {
  if (refusal instanceof ProtocolError) return `${refusal.message} ${JSON.stringify(refusal.data)}`;
  return refusal instanceof SdkHttpError && refusal.status === 400 ? String(refusal.data.text) : '';
}
