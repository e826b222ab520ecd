import type { LayeredConfig } from '../../config/layers/layeredConfig';
import type { Deferred } from '../../contracts/deferred';
import { Emitter, type Disposable } from '../../contracts/events';
import type { Scope, ServerKey } from '../../contracts/identity';
import { failure, messageOf, type Problem } from '../../contracts/problem';
import type { ConfigFileStatus } from '../../contracts/status';
import type { FolderContext } from '../context';
import type { Placement } from './gate';
import type { WorkspaceServer } from './server';

const REMOVED: Problem = { kind: 'unavailable', message: 'It was removed.' };

export interface ScopeFile extends Disposable {
  readonly scope: Scope;
  readonly config: LayeredConfig;
}

interface ServerMaker {
  placements(files: readonly ScopeFile[]): Placement[];
  watchIdentities(placements: readonly Placement[], onChange: () => void): Disposable[];
  createServer(placement: Placement): WorkspaceServer;
}

/** Keeps one `WorkspaceServer` for each server of each scope. */
export class ServerSet {
  private readonly serverChanges = new Emitter<WorkspaceServer>();
  /** Also for one that has just come or gone. */
  readonly onDidChangeServer = this.serverChanges.event;
  private readonly fileChanges = new Emitter();
  readonly onDidChangeFiles = this.fileChanges.event;
  private files = new Map<string, ScopeFile>();
  private servers = new Map<ServerKey, WorkspaceServer>();
  private readonly leaving = new Map<ServerKey, Promise<void>>();
  private identityWatches: readonly Disposable[] = [];
  private placing?: Promise<void>;
  private wasClosed = false;

  constructor(
    private readonly context: FolderContext,
    private readonly maker: Pick<Deferred<ServerMaker>, 'value' | 'load'>,
  ) {}

  get isClosed(): boolean {
    return this.wasClosed;
  }

  all(): WorkspaceServer[] {
    return [...this.servers.values()];
  }

  find(key: ServerKey): WorkspaceServer | undefined {
    return this.servers.get(key);
  }

  get(key: ServerKey): WorkspaceServer {
    const server = this.servers.get(key);
    if (!server) throw failure('unavailable', 'That server is no longer in mcp.json.');
    return server;
  }

  /** The server as its file, secrets and approval have it right now, whatever the watchers have seen. */
  async fresh(key: ServerKey): Promise<WorkspaceServer> {
    await this.file(this.get(key).scope.id).config.load();
    await this.get(key).assessor.reassess();
    return this.get(key);
  }

  file(scopeId: string): ScopeFile {
    const file = this.files.get(scopeId);
    if (!file) throw failure('unavailable', 'That folder is no longer part of the workspace.');
    return file;
  }

  fileStatuses(): ConfigFileStatus[] {
    return [...this.files.values()].map(({ scope, config: { layers } }) => ({ scope, layers }));
  }

  /** Resolves once a server that is on its way out has ended its processes, and will store nothing more. */
  async left(key: ServerKey): Promise<void> {
    await this.leaving.get(key);
  }

  async setScopes(scopes: readonly Scope[]): Promise<void> {
    const { configFiles } = this.context;
    const files = scopes.map((scope) => ({ scope, ...configFiles.open(scope, () => this.reconcile()) }));
    // All are read before any counts, or a user-level server could start before the entry that shadows it is seen.
    // Who else runs an included file depends on the editor's settings.
    const unread = files.filter(
      ({ scope, config }) => this.files.get(scope.id)?.config !== config || config.includes.files.length > 0,
    );
    await Promise.all(unread.map(({ config }) => config.load()));
    this.replaceFiles(files);
    if (this.wasClosed) this.replaceFiles([]);
    this.reconcile();
    await this.placed();
  }

  async reload(): Promise<void> {
    await Promise.all([...this.files.values()].map(({ config }) => config.load()));
    await this.placed();
  }

  /** Resolves once the entries that were read are servers, which for the first ones takes loading their code. */
  async placed(): Promise<void> {
    await this.placing;
  }

  async close(reason: Problem): Promise<void> {
    this.wasClosed = true;
    this.replaceFiles([]);
    this.reconcile(reason);
    await Promise.all(this.leaving.values());
  }

  private replaceFiles(files: readonly ScopeFile[]): void {
    for (const file of this.files.values()) file.dispose();
    this.files = new Map(files.map((file) => [file.scope.id, file]));
  }

  private reconcile(reason = REMOVED): void {
    const files = [...this.files.values()];
    const maker = this.maker.value;
    if (!maker && files.every(({ config }) => config.servers.size === 0)) return this.fileChanges.fire();
    if (!maker) {
      this.placing = this.maker.load().then(() => this.reconcile());
      return void this.placing.catch((error: unknown) => this.context.host.log.error(messageOf(error)));
    }
    const previous = this.servers;
    const placements = maker.placements(files);
    const placed = placements.map((placement) => ({
      placement,
      server: previous.get(placement.key) ?? this.follow(maker.createServer(placement)),
    }));
    this.servers = new Map(placed.map(({ server }) => [server.key, server]));
    for (const [key, server] of previous) if (!this.servers.has(key)) this.retire(server, reason);
    for (const { server, placement } of placed) server.place(placement);
    for (const watch of this.identityWatches) watch.dispose();
    this.identityWatches = maker.watchIdentities(placements, () => this.reconcile());
    this.fileChanges.fire();
  }

  private follow(server: WorkspaceServer): WorkspaceServer {
    server.onDidChange(() => this.serverChanges.fire(server));
    return server;
  }

  private retire(server: WorkspaceServer, reason: Problem): void {
    const leaving = Promise.all([this.leaving.get(server.key), server.remove(reason)]).then(() => {
      if (this.leaving.get(server.key) === leaving) this.leaving.delete(server.key);
    });
    this.leaving.set(server.key, leaving);
  }
}
