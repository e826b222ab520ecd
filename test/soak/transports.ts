// The window calls servers of every transport and era, while they are killed.
import { withDeadline } from '../../src/contracts/async';
import { problemOf, type ProblemKind } from '../../src/contracts/problem';
import {
  HttpTestServer,
  startHttpServer,
  stdioServer,
  type ServerEvent,
  type ServerOptions,
  type StdioTestServer,
} from '../support/servers';
import type { TestWindow } from '../support/testWindow';
import { check, HANG_MS, none, type Check } from './check';
import type { Random } from './random';

const CALLERS = 16;
const CALLS_PER_KILL = 50;
const CLEAR_KINDS: ProblemKind[] = ['transport', 'spawn', 'timeout', 'unavailable'];

/** Two servers of each. */
const KINDS: ServerOptions[] = [
  {},
  { era: 'modern' },
  { sdk: 'v1' },
  { sdk: 'v2', era: 'legacy' },
  { sdk: 'v2', era: 'modern' },
  { grandchild: true },
  { sdk: 'v1', transport: 'http' },
  { sdk: 'v2', era: 'modern', transport: 'http' },
  { transport: 'http', json: true, postOnly: true },
  { transport: 'sse' },
];

export interface Target {
  readonly id: string;
  readonly server: StdioTestServer | HttpTestServer;
  readonly entry: object;
}

export async function startTargets(): Promise<Target[]> {
  const starting = [...KINDS, ...KINDS].map(async (options, index) => {
    const server = options.transport ? await startHttpServer(options) : stdioServer(options);
    const entry = { ...server.entry, protocol: options.era === 'modern' ? 'auto' : 'legacy' };
    return { id: `server${index}`, server, entry };
  });
  return Promise.all(starting);
}

export class Transports {
  calls = 0;
  kills = 0;
  private results = 0;
  private readonly failures = new Map<ProblemKind, number>();
  private readonly unclear: string[] = [];
  private killing: Promise<void> = Promise.resolve();

  constructor(
    private readonly window: TestWindow,
    private readonly targets: Target[],
    private readonly random: Random,
  ) {}

  /** Ends with every server connected and nothing under way, so that two heaps can be compared. */
  async runUntil(calls: number): Promise<void> {
    const caller = async () => {
      while (this.calls < calls) {
        const number = ++this.calls;
        const calling = this.call(number);
        // The caller waits for its kill, so that the kills stay spread over the calls.
        if (number % CALLS_PER_KILL === 0) await (this.killing = this.killing.then(() => this.kill()));
        await calling;
      }
    };
    await Promise.all(Array.from({ length: CALLERS }, caller));
    for (const { id } of this.targets) {
      await this.window.call(id, 'echo').catch(() => this.window.call(id, 'echo'));
    }
  }

  /** Once the window has closed. */
  async finish(): Promise<Check[]> {
    const servers = this.targets.map(({ server }) => server);
    for (const server of servers) if (server instanceof HttpTestServer) await server.stop();
    const textsIn = (events: ServerEvent[]) => events.flatMap(({ params }) => params?.arguments?.text ?? []);
    const received = servers.flatMap((server) => textsIn(server.calls()));
    const refused = servers.flatMap((server) => textsIn(server.events('refused')));
    const failures = [...this.failures].map(([kind, amount]) => `${amount} ${kind}`).join(', ') || 'none';
    return [
      check(
        `${this.results} results; clear failures: ${failures}`,
        this.results > this.calls / 2 && received.length >= this.results,
      ),
      none('calls ended in anything else', this.unclear),
      none(
        `calls were sent twice, apart from ${refused.length} that a server refused unrun for an unknown session`,
        repeated(received, refused),
      ),
      none(
        `of ${servers.flatMap((server) => server.pids()).length} server processes are left`,
        servers.flatMap((server) => server.running().map(String)),
      ),
    ];
  }

  private async call(number: number): Promise<void> {
    const text = `call ${number}`;
    const isSlow = this.random.oneIn(4);
    const calling = this.window.text(this.random.pick(this.targets).id, isSlow ? 'slow' : 'echo', {
      text,
      ms: 100,
      progressMs: 30,
    });
    try {
      const answer = await withDeadline(calling, HANG_MS, () => 'no answer');
      if (answer === (isSlow ? 'done' : text)) this.results++;
      else this.unclear.push(`${text}: ${answer}`);
    } catch (error) {
      const { kind, message } = problemOf(error);
      if (CLEAR_KINDS.includes(kind)) this.failures.set(kind, (this.failures.get(kind) ?? 0) + 1);
      else this.unclear.push(`${text}: ${kind}: ${message}`);
    }
  }

  private async kill(): Promise<void> {
    for (;;) {
      const { server } = this.random.pick(this.targets);
      const latest = server.pids().at(-1);
      if (server instanceof HttpTestServer) await server.stop().then(() => server.start());
      else if (!tryKill(server.running().find((pid) => pid === latest))) continue;
      this.kills++;
      return;
    }
  }
}

function tryKill(pid: number | undefined): boolean {
  try {
    return pid !== undefined && process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}

/** A call may arrive once more for each time that a restarted HTTP server refused it unrun. */
function repeated(received: unknown[], refused: unknown[]): string[] {
  const arrivals = new Map<unknown, number>();
  for (const text of received) arrivals.set(text, (arrivals.get(text) ?? 0) + 1);
  for (const text of refused) arrivals.set(text, (arrivals.get(text) ?? 0) - 1);
  return [...arrivals].flatMap(([text, times]) => (times > 1 ? String(text) : []));
}
