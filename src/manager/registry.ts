import { createConfigStore } from '../config/store';
import type { ConfigStore } from '../config/types';
import { serverKey, USER_SCOPE_ID, type Scope, type ServerKey } from '../contracts/identity';
import { failure } from '../contracts/problem';
import type { ConfigFileStatus } from '../contracts/status';
import { assignLabels } from '../tools/names';
import type { ManagerContext } from './context';
import { ManagedServer } from './server';

export interface ScopeFile {
  readonly scope: Scope;
  readonly store: ConfigStore;
}

/** Keeps one `ManagedServer` for each entry of each scope's file. */
export class Registry {
  private files = new Map<string, ScopeFile>();
  private servers = new Map<ServerKey, ManagedServer>();
  private readonly leaving = new Map<ServerKey, Promise<void>>();
  private isClosed = false;

  constructor(
    private readonly context: ManagerContext,
    private readonly onChange: () => void,
  ) {}

  all(): ManagedServer[] {
    return [...this.servers.values()];
  }

  find(key: ServerKey): ManagedServer | undefined {
    return this.servers.get(key);
  }

  get(key: ServerKey): ManagedServer {
    const server = this.servers.get(key);
    if (!server) throw failure('unavailable', 'That server is no longer in mcp.json.');
    return server;
  }

  /** The server as its file, secrets and approval have it right now, whatever the watchers have seen. */
  async fresh(key: ServerKey): Promise<ManagedServer> {
    await this.file(this.get(key).scope.id).store.load();
    await this.get(key).reassess();
    return this.get(key);
  }

  file(scopeId: string): ScopeFile {
    const file = this.files.get(scopeId);
    if (!file) throw failure('unavailable', 'That folder is no longer part of the workspace.');
    return file;
  }

  fileStatuses(): ConfigFileStatus[] {
    return [...this.files.values()].map(({ scope, store: { state } }) => ({
      scope,
      exists: state.exists,
      error: state.error,
      usingLastGood: state.error !== undefined && state.servers.size > 0,
    }));
  }

  /** Resolves once the server's processes have ended, if it is on its way out. */
  async left(key: ServerKey): Promise<void> {
    await this.leaving.get(key);
  }

  async setScopes(scopes: readonly Scope[]): Promise<void> {
    const previous = this.files;
    const added: ConfigStore[] = [];
    const files = new Map<string, ScopeFile>();
    for (const scope of scopes) {
      const store = previous.get(scope.id)?.store ?? this.createStore(scope);
      if (!previous.has(scope.id)) added.push(store);
      files.set(scope.id, { scope, store });
    }
    // All are read before any counts, or a user-level server could start before the entry that shadows it is seen.
    await Promise.all(added.map((store) => store.load()));
    this.files = files;
    for (const [id, { store }] of previous) if (!files.has(id)) store.dispose();
    if (this.isClosed) for (const store of added) store.dispose();
    this.reconcile();
  }

  async reload(): Promise<void> {
    await Promise.all([...this.files.values()].map(({ store }) => store.load()));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const { store } of this.files.values()) store.dispose();
    const closing = this.all().map((server) => server.remove('The window is closing.'));
    this.servers = new Map();
    await Promise.all([...closing, ...this.leaving.values()]);
  }

  private createStore({ configPath }: Scope): ConfigStore {
    const { host } = this.context;
    const store = createConfigStore({
      path: configPath,
      hasUnsavedChanges: (path) => host.hasUnsavedChanges?.(path) ?? false,
    });
    store.onDidChange(() => this.reconcile());
    return store;
  }

  private reconcile(): void {
    if (this.isClosed) return;
    const previous = this.servers;
    const edited = new Set<ManagedServer>();
    this.servers = new Map();
    for (const { scope, store } of this.files.values()) {
      for (const config of store.state.servers.values()) {
        const key = serverKey(scope.id, config.id);
        const server = previous.get(key) ?? new ManagedServer(this.context, scope, config, this.leaving.get(key));
        if (!previous.has(key) || server.config.revision !== config.revision) edited.add(server);
        server.scope = scope;
        server.config = config;
        this.servers.set(key, server);
      }
    }
    for (const [key, server] of previous) if (!this.servers.has(key)) this.retire(server);
    this.nameServers();
    for (const server of edited) void server.reassess();
    for (const server of this.servers.values()) server.reconcile();
    this.onChange();
  }

  private retire(server: ManagedServer): void {
    const leaving = server.remove().then(() => {
      if (this.leaving.get(server.key) === leaving) this.leaving.delete(server.key);
    });
    this.leaving.set(server.key, leaving);
  }

  private nameServers(): void {
    const servers = this.all();
    const isUsers = ({ scope }: ManagedServer): boolean => scope.id === USER_SCOPE_ID;
    const folderById = new Map(servers.filter((server) => !isUsers(server)).map(({ id, scope }) => [id, scope.name]));
    for (const server of servers) server.shadowedBy = isUsers(server) ? folderById.get(server.id) : undefined;
    const names = assignLabels(servers.filter(({ shadowedBy }) => shadowedBy === undefined));
    for (const server of servers) {
      server.label = names.get(server.key)?.label ?? server.id;
      server.route = names.get(server.key)?.route ?? server.id;
    }
  }
}
