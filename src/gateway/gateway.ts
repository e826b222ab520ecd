import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { Emitter } from '../contracts/events';
import { isForChat } from '../contracts/layers';
import { messageOf } from '../contracts/problem';
import { offerToClients, type ServerStatus } from '../contracts/status';
import { directoryRoute } from '../tools/names';
import type { DirectoryEndpoint } from './directoryEndpoint';
import type { Endpoint, GatewayHost } from './endpoint';
import { checkAccess } from './http/guard';
import { headerOf, readJson, Refusal, sendRefusal } from './http/messages';
import type { Route } from './http/route';
import { GATEWAY_LIMITS } from './limits';
import { listenOnLoopback, LOOPBACK } from './loopback';
import { newSecret, secretFor } from './secrets';
import type { ServerEndpoint } from './serverEndpoint';

const METHODS = ['POST', 'GET', 'DELETE'];
/** Longer than the pause between an agent's calls, so that each finds the connection open. */
const KEEP_CONNECTION_MS = 120_000;

/** A route stays bound to one server. Should its name pass to another, the old sessions do not follow. */
interface Binding {
  readonly name: string;
  /** Missing for the directory. */
  readonly key?: string;
  readonly route: Route;
}

/** The SDK is loaded by the first request, since the gateway listens as soon as there is a server to publish. */
async function loadProtocol(): Promise<Protocol> {
  const [{ Route }, { ServerEndpoint }, { DirectoryEndpoint }] = await Promise.all([
    import('./http/route'),
    import('./serverEndpoint'),
    import('./directoryEndpoint'),
  ]);
  return { Route, ServerEndpoint, DirectoryEndpoint };
}

interface Protocol {
  readonly Route: typeof Route;
  readonly ServerEndpoint: typeof ServerEndpoint;
  readonly DirectoryEndpoint: typeof DirectoryEndpoint;
}

/** The loopback MCP server through which the editor reaches each server and the directory, at `/mcp/<route>`. */
export class Gateway {
  private readonly secret = newSecret();
  private protocol?: Protocol;
  private readonly idle = new Emitter();
  /** A route's last running request has ended. */
  readonly onDidBecomeIdle = this.idle.event;
  private readonly missed = new Emitter<string>();
  /** This route's tools changed, and no client was connected to hear of it. */
  readonly onDidMissChange = this.missed.event;

  private readonly http = createServer({ keepAliveTimeout: KEEP_CONNECTION_MS }, (request, response) => {
    this.handle(request, response).catch((error: unknown) => this.fail(response, error));
  });
  private readonly bindings = new Set<Binding>();
  private port = 0;

  private constructor(
    private readonly host: GatewayHost,
    private readonly sessionIdleMs: number,
  ) {}

  static async start(host: GatewayHost, sessionIdleMs: number = GATEWAY_LIMITS.sessionIdleMs): Promise<Gateway> {
    const gateway = new Gateway(host, sessionIdleMs);
    gateway.port = await listenOnLoopback(gateway.http, host.storage);
    return gateway;
  }

  url(route: string): string {
    return `http://${LOOPBACK}:${this.port}/mcp/${encodeURIComponent(route)}`;
  }

  /** Opens one route, and only until this gateway closes. */
  token(route: string): string {
    return secretFor(this.secret, route);
  }

  isBusy(route: string): boolean {
    return this.named(route).some((binding) => binding.route.endpoint.relay.isBusy);
  }

  async dispose(): Promise<void> {
    const closed = new Promise((resolve) => this.http.close(resolve));
    await Promise.all([...this.bindings].map(({ route }) => route.close()));
    this.bindings.clear();
    this.http.closeAllConnections();
    await closed;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const name = routeName(request.url ?? '');
    checkAccess(request, this.token(name));
    if (!METHODS.includes(request.method ?? '')) {
      response.setHeader('Allow', METHODS.join(', '));
      throw new Refusal(405, `Use ${METHODS.join(', ')}.`);
    }
    const body = request.method === 'POST' ? await readJson(request) : undefined;
    this.protocol ??= await loadProtocol();
    await this.routeOf(name, request, this.protocol).handle(request, response, body);
  }

  private routeOf(name: string, request: IncomingMessage, protocol: Protocol): Route {
    const sessionId = headerOf(request, 'mcp-session-id');
    const bindings = this.named(name);
    const inSession = sessionId === undefined ? undefined : bindings.find(({ route }) => route.hasSession(sessionId));
    if (inSession) return inSession.route;
    const servers = this.host.workspace.servers();
    const key = servers.find((each) => each.route === name && offerToClients(each) && isForChat(each))?.key;
    if (key === undefined && name !== directoryRoute(servers))
      throw new Refusal(404, 'No server is offered here. It may be off, unapproved or removed: check its state.');
    return (bindings.find((binding) => binding.key === key) ?? this.bind(name, key, protocol)).route;
  }

  private named(route: string): Binding[] {
    return [...this.bindings].filter(({ name }) => name === route);
  }

  private bind(name: string, key: string | undefined, { Route, ServerEndpoint, DirectoryEndpoint }: Protocol): Binding {
    this.dropAbandoned();
    const listsTools = ({ route, exposure }: ServerStatus): boolean => route === name && exposure === 'direct';
    const endpoint: Endpoint =
      key === undefined
        ? new DirectoryEndpoint(this.host, name)
        : new ServerEndpoint(this.host, { key, name, callerName: 'Chat', roundsNumbers: true, listsTools });
    const binding = { name, key, route: new Route(endpoint, this.sessionIdleMs) };
    endpoint.relay.onDidBecomeIdle(() => this.idle.fire());
    endpoint.onNotification(({ method }) => {
      if (method === 'notifications/tools/list_changed' && !binding.route.hasClients) this.missed.fire(name);
    });
    this.bindings.add(binding);
    return binding;
  }

  private dropAbandoned(): void {
    for (const binding of this.bindings) {
      const { name, key, route } = binding;
      const { workspace } = this.host;
      const current = key === undefined ? directoryRoute(workspace.servers()) : workspace.server(key)?.route;
      if (current === name || route.hasClients || route.endpoint.relay.isBusy) continue;
      this.bindings.delete(binding);
      void route.close();
    }
  }

  private fail(response: ServerResponse, error: unknown): void {
    if (!(error instanceof Refusal)) this.host.log.error(`The gateway could not serve a request: ${messageOf(error)}`);
    if (response.headersSent) response.end();
    else sendRefusal(response, error instanceof Refusal ? error : new Refusal(500, 'See the Patchbay log.'));
  }
}

function routeName(url: string): string {
  try {
    return decodeURIComponent(/^\/mcp\/([^/?]+)/.exec(url)?.[1] ?? '');
  } catch {
    return '';
  }
}
