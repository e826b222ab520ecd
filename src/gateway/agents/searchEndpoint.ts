import { ProtocolError, ProtocolErrorCode, type CallToolResult, type Server } from '@modelcontextprotocol/server';
import { abortable } from '../../contracts/async';
import type { Disposable } from '../../contracts/events';
import { failure, messageOf } from '../../contracts/problem';
import type { Caller } from '../../manager/types';
import { SEARCH_PAIR_DEFINITIONS } from '../../tools/search/definitions';
import type { SearchPair } from '../../tools/search/pair';
import { CALL_TOOL, FIND_TOOLS } from '../../tools/search/pairNames';
import { toolFailure } from '../directTools';
import { Endpoint, type EndpointDescription, type GatewayHost } from '../endpoint';
import type { Era } from '../relay';

/** How long a call waits for its tool while servers are starting, as they are after a reload. */
const STARTING_MS = 20_000;

/** The search pair, over the tools of all servers. */
export class SearchEndpoint extends Endpoint {
  constructor(
    host: GatewayHost,
    callerName: string,
    private readonly pair: SearchPair,
  ) {
    super(host, callerName);
  }

  subscribe(): Promise<Disposable> {
    return Promise.reject(failure('unavailable', 'The search tools have no resources.'));
  }

  protected describe(): EndpointDescription {
    return { name: 'patchbay', capabilities: { tools: {} } };
  }

  protected addHandlers(server: Server, era: Era): void {
    server.setRequestHandler('tools/list', () => ({ tools: [...SEARCH_PAIR_DEFINITIONS] }));
    server.setRequestHandler('tools/call', ({ params: { name, arguments: input } }, context) => {
      if (name === FIND_TOOLS) return this.pair.find(input);
      if (name !== CALL_TOOL) {
        throw new ProtocolError(ProtocolErrorCode.InvalidParams, `The tools here are ${FIND_TOOLS} and ${CALL_TOOL}.`);
      }
      return this.relay.runInteractive({ server, era, context }, this.pair.request(input).name, (caller) =>
        this.call(input, caller).catch((error: unknown) => toolFailure(messageOf(error))),
      );
    });
  }

  private async call(input: unknown, caller: Caller): Promise<CallToolResult> {
    await this.whileStarting(input, caller.signal);
    return this.pair.call(
      input,
      async ({ serverKey, toolName }, args) =>
        (await this.host.manager.call(serverKey, toolName, args, caller)).forModel,
    );
  }

  private async whileStarting(input: unknown, signal: AbortSignal | undefined): Promise<void> {
    const { manager } = this.host;
    const mayAppear = (): boolean =>
      !this.pair.request(input).target && manager.servers().some(({ state }) => state === 'starting');
    if (!mayAppear()) return;
    let timer: NodeJS.Timeout | undefined;
    let watch: Disposable | undefined;
    const waiting = new Promise<void>((resolve) => {
      timer = setTimeout(resolve, STARTING_MS);
      watch = manager.onDidChange(() => mayAppear() || resolve());
    });
    await abortable(waiting, signal).finally(() => {
      clearTimeout(timer);
      watch?.dispose();
    });
  }
}
