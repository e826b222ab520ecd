import { once } from 'node:events';
import { duplexPair, type Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import type { McpSession } from '../../agents/mcpSession';
import type { McpRequest } from '../../agents/protocol';
import { messageOf } from '../../contracts/problem';
import { Bridge, type Dialled, type Dialler } from '../../gateway/bridge/bridge';
import { realPath } from '../../storage/realPath';
import { worktreeOf } from '../../storage/worktree';
import { beforeExit } from '../exit';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { Windows } from '../windows';

/** How long after a window has gone requests wait for it to come back, if some server cannot do without it. */
const RELOAD_MS = 20_000;
const LOOK_FOR_WINDOW_MS = 1_000;
const PROBE_READER_MS = 2_000;
const LOOK_FOR_ANSWERS_MS = 20;

export async function mcp(invocation: Invocation, options: Pick<McpRequest, 'server' | 'search'>): Promise<ExitCode> {
  const folder = invocation.workingFolder;
  const worktree = worktreeOf(realPath(folder))?.root;
  const hosts = new Hosts(invocation, { kind: 'mcp', folder, worktree, ...options });
  const bridge = new Bridge(hosts, process);
  setInterval(() => bridge.moveIfBetter(), LOOK_FOR_WINDOW_MS);
  await Promise.race([once(process.stdin, 'end').then(() => lastAnswers(bridge)), once(process.stdout, 'error')]).catch(
    () => undefined,
  );
  return EXIT.done;
}

/** A script closes stdin right after its requests, and reads on. An agent that has died does not, which only a write shows. */
async function lastAnswers(bridge: Bridge): Promise<void> {
  const probe = setTimeout(() => process.stdout.write(' '), PROBE_READER_MS);
  while (bridge.owesAnswers) await delay(LOOK_FOR_ANSWERS_MS);
  clearTimeout(probe);
}

/** A window if one answers, and otherwise this process. */
class Hosts implements Dialler {
  private readonly windows: Windows;
  private own?: McpSession;
  private closeOwn?: () => Promise<void>;
  private lostWindowAt = -Infinity;

  constructor(
    private readonly invocation: Invocation,
    private readonly request: McpRequest,
  ) {
    this.windows = new Windows(invocation.storage, invocation.workingFolder);
  }

  /** Moving ends the servers that run here, and their state. That is worth it only for one that cannot run here. */
  get hasBetterHost(): boolean {
    if (!this.own || this.own.endpoint.relay.isBusy) return false;
    const isRunning = this.own.workspace.servers().some(({ state }) => state === 'connected' || state === 'starting');
    return (!isRunning || this.needsWindow) && this.windows.isAnyOpen;
  }

  async dial(): Promise<Dialled> {
    this.own = undefined;
    await this.closeOwn?.();
    const socket = await this.windows.dial(this.request);
    if (socket) return { socket: socket.once('close', () => (this.lostWindowAt = performance.now())) };
    try {
      const own = await this.host();
      while (this.needsWindow && performance.now() - this.lostWindowAt < RELOAD_MS) {
        await delay(LOOK_FOR_WINDOW_MS / 4);
        if (!this.windows.isAnyOpen) continue;
        return await this.dial();
      }
      return { socket: own };
    } catch (error) {
      return { reason: messageOf(error), mayPass: false };
    }
  }

  private get needsWindow(): boolean {
    const fixes = this.own?.workspace.servers().flatMap(({ problem }) => problem?.fixes ?? []);
    return fixes?.some(({ action }) => action === 'open-editor') ?? false;
  }

  private async host(): Promise<Duplex> {
    const [{ openOwnHost }, { serveMcp }] = await Promise.all([
      import('../ownHost'),
      import('../../agents/mcpSession'),
    ]);
    const host = await openOwnHost(this.invocation);
    const [near, far] = duplexPair();
    // The servers end before the session does, so that its calls are recorded by then.
    const close = beforeExit(async () => {
      await host.close();
      await finished(far.destroy()).catch(() => undefined);
    });
    this.closeOwn = close;
    near.once('close', () => void close());
    far.once('close', () => near.destroy());
    this.own = await serveMcp(host, far, this.request).catch((error: unknown) => {
      near.destroy();
      throw error;
    });
    return near;
  }
}
