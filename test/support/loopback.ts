import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Reply {
  status?: number;
  /** Anything but a string or a buffer is sent as JSON. */
  body: unknown;
}

/** An HTTP server on loopback that records what it is asked. */
export abstract class LoopbackServer {
  url = '';
  readonly requests: URL[] = [];
  /** Runs before each answer. It may hold the answer back, or give another. */
  intercept?: (url: URL, request: IncomingMessage) => Reply | void | Promise<Reply | void>;
  private port = 0;

  private readonly server = createServer(async (request, response) => {
    const url = new URL(request.url ?? '/', this.url);
    this.requests.push(url);
    const { status = 200, body } = (await this.intercept?.(url, request)) ?? this.answer(url);
    const isRaw = typeof body === 'string' || Buffer.isBuffer(body);
    response.writeHead(status, { 'Content-Type': isRaw ? 'application/octet-stream' : 'application/json' });
    response.end(isRaw ? body : JSON.stringify(body));
  });

  /** After `stop`, it comes back on the same port. */
  async start(): Promise<this> {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    this.url = `http://127.0.0.1:${this.port}`;
    return this;
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  protected abstract answer(url: URL): Reply;
}
