import { abortable, withDeadline } from '../../contracts/async';
import type { Disposable } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import { failure } from '../../contracts/problem';
import type { NamedTool, ToolRef } from '../../contracts/tools';
import type { WorkspaceServer } from '../servers/server';
import type { ServerSet } from '../servers/serverSet';

/** How long a name that nobody has waits for servers that are starting, as they are after a reload. */
const UNKNOWN_NAME_MS = 20_000;

/** The way in to the call path: waits for servers that are starting, and resolves the names that clients use. */
export class Lookup {
  constructor(private readonly set: ServerSet) {}

  /** Finds a tool that is off or whose server cannot run too, so that its call gives the real reason. */
  async findTool(ref: ToolRef, signal?: AbortSignal): Promise<NamedTool | undefined> {
    const candidates = (): WorkspaceServer[] =>
      'name' in ref ? this.set.all() : [this.set.find(ref.serverKey) ?? []].flat();
    const find = (): NamedTool | undefined => findAmong(candidates(), ref);
    await this.until(() => find() ?? !candidates().some(mayGetTools), signal, UNKNOWN_NAME_MS);
    const tool = find();
    const server = tool && this.set.get(tool.serverKey);
    if (!server || !isOnItsWay(server)) return tool;

    const listedUnder = server.tools.record?.approval;
    await this.started(server.key, signal);
    if ('tools' in server.availability && server.availability.tools.approval !== listedUnder) {
      const message = `The server "${server.label}" was given another configuration while it started. Call the tool again.`;
      throw failure('unavailable', message);
    }
    return findAmong([server], ref);
  }

  /** Starts nothing. A failure to start shows in what follows: no tools, or a call's error. */
  started(key: ServerKey, signal?: AbortSignal): Promise<void> {
    return this.until(() => !isOnItsWay(this.set.find(key)), signal);
  }

  /** Starts it if it may start, and resolves once it is no longer starting. */
  async start(key: ServerKey, signal?: AbortSignal): Promise<void> {
    const server = this.set.get(key);
    while (server.assessor.pending) await abortable(server.assessor.pending, signal);
    await abortable(Promise.allSettled([server.lease?.instance.connect()]), signal);
    await this.until(() => this.set.find(key)?.availability.condition.state !== 'starting', signal);
  }

  private async until(isDone: () => unknown, signal: AbortSignal | undefined, ms?: number): Promise<void> {
    if (isDone()) return;
    let watching: Disposable | undefined;
    const done = new Promise<void>((resolve) => (watching = this.set.onDidChangeServer(() => isDone() && resolve())));
    const waiting = abortable(done, signal);
    await (ms === undefined ? waiting : withDeadline(waiting, ms, () => undefined)).finally(() => watching?.dispose());
  }
}

function isOnItsWay(server: WorkspaceServer | undefined): boolean {
  return server?.availability.kind !== 'offered' && server?.availability.condition.state === 'starting';
}

function mayGetTools(server: WorkspaceServer): boolean {
  return isOnItsWay(server) || server.awaitsNewTools;
}

/** A shadowed server has the label, and so the names, of the one that takes its place. */
function findAmong(servers: readonly WorkspaceServer[], ref: ToolRef): NamedTool | undefined {
  for (const { view, availability } of servers) {
    const tool = view.tool(ref);
    if (tool && availability.condition.state !== 'shadowed') return tool;
  }
  return undefined;
}
