import { mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Emitter } from '../../src/contracts/events';
import { serverKey, USER_SCOPE_ID, type Scope } from '../../src/contracts/identity';
import type { SecretStore } from '../../src/contracts/ports';
import { DEFAULT_SETTINGS, type Settings } from '../../src/contracts/settings';
import type { ServerState, ServerStatus } from '../../src/contracts/status';
import { createCore } from '../../src/workspace/core';
import type { Caller, CallReply, Core, Workspace, Host, WarningAction } from '../../src/workspace/types';
import { removeFolder } from './folders';
import { until } from './servers';

/** Stands in for the editor's SecretStorage, which exists only inside an editor. */
export class MemorySecrets implements SecretStore {
  readonly values = new Map<string, string>();
  private readonly emitter = new Emitter<string>();
  readonly onDidChange = this.emitter.event;

  keys() {
    return Promise.resolve([...this.values.keys()]);
  }

  get(key: string) {
    return Promise.resolve(this.values.get(key));
  }

  store(key: string, value: string) {
    this.values.set(key, value);
    this.emitter.fire(key);
    return Promise.resolve();
  }

  delete(key: string) {
    this.values.delete(key);
    this.emitter.fire(key);
    return Promise.resolve();
  }
}

/** A browser's secret storage: a page reads all of it when it loads, and writes all of it back at each change. */
export class BrowserSecrets {
  saved = new Map<string, string>();

  loadPage(): MemorySecrets {
    const page = Object.assign(new MemorySecrets(), { loadedAt: Date.now() });
    for (const [key, value] of this.saved) page.values.set(key, value);
    page.onDidChange(() => (this.saved = new Map(page.values)));
    return page;
  }
}

export interface TestWindowOptions {
  /** The folder's `mcpServers`. Without it there is no file. */
  servers?: Record<string, object>;
  /** By server id, then by name. */
  secrets?: Record<string, Record<string, string>>;
  settings?: Partial<Settings>;
  host?: Partial<Host>;
  scope?: Partial<Scope>;
  core?: Core;
  /** By default every server is approved, and the start waits until none is starting. */
  approve?: boolean;
}

export function folderScope(folder: string): Scope {
  mkdirSync(folder, { recursive: true });
  const configPath = join(folder, '.patchbay', 'mcp.json');
  return { id: pathToFileURL(folder).href, name: basename(folder), folder, configPath };
}

export function writeConfig({ configPath }: Scope, servers: Record<string, object> | string): void {
  mkdirSync(dirname(configPath), { recursive: true });
  const text = typeof servers === 'string' ? servers : JSON.stringify({ version: 3, mcpServers: servers }, null, 2);
  writeFileSync(`${configPath}.new`, text);
  renameSync(`${configPath}.new`, configPath);
}

/** A real workspace on a temporary folder: one window. */
export class TestWindow {
  readonly workspace: Workspace;
  readonly core: Core;
  readonly host: Host;
  readonly scope: Scope;
  readonly userScope: Scope;
  /** Every line of every log. */
  readonly logs: string[] = [];
  /** What was shown to the user beside the statuses. */
  readonly warnings: { message: string; action?: WarningAction }[] = [];
  settings: Settings;
  private readonly windows: TestWindow[] = [];

  constructor(
    readonly root: string,
    private readonly options: TestWindowOptions,
  ) {
    const write = (line: string) => void this.logs.push(line);
    const log = { info: write, warn: write, error: write };
    this.host = {
      clientVersion: '0.0.0',
      storageDirectory: join(root, 'storage'),
      env: process.env,
      home: join(root, 'home'),
      secrets: new MemorySecrets(),
      log,
      serverLog: () => log,
      showWarning: (message, action) => void this.warnings.push({ message, action }),
      ...options.host,
    };
    mkdirSync(this.host.home, { recursive: true });
    this.scope = { ...folderScope(join(root, 'workspace')), ...options.scope };
    this.userScope = { id: USER_SCOPE_ID, name: 'User', configPath: join(this.host.storageDirectory, 'mcp.json') };
    this.settings = { ...DEFAULT_SETTINGS, ...options.settings };
    this.core = options.core ?? createCore(this.host);
    void this.core.tidy();
    this.workspace = this.core.openWorkspace();
  }

  get folder(): string {
    return this.scope.folder!;
  }

  key(id: string): string {
    return serverKey(this.scope.id, id);
  }

  status(id: string): ServerStatus {
    const status = this.workspace.server(this.key(id));
    if (!status) throw new Error(`There is no server "${id}".`);
    return status;
  }

  /** Resolves with its status once it is in that state. */
  async state(id: string, state: ServerState): Promise<ServerStatus> {
    const read = () => this.workspace.server(this.key(id));
    return until(() => (read()?.state === state ? read() : undefined)).catch(() => {
      throw new Error(`"${id}" is ${read()?.state}, not ${state}: ${JSON.stringify(read()?.problem)}`);
    });
  }

  toolNames(): string[] {
    return this.workspace.snapshot().tools.map(({ name }) => name);
  }

  async configure(settings: Partial<Settings> = {}, folders = [this.scope]): Promise<void> {
    this.settings = { ...this.settings, ...settings };
    await Promise.all([
      this.workspace.configure([...folders, this.userScope], this.settings),
      this.workspace.followHistory(),
    ]);
  }

  /** An outside edit of the folder's file, which the workspace has read when this resolves. */
  async write(servers: Record<string, object> | string): Promise<void> {
    writeConfig(this.scope, servers);
    await this.workspace.reload();
  }

  /** Approves every waiting server, and waits until none is starting. */
  async approveAll(): Promise<void> {
    const waiting = this.workspace.servers().flatMap(({ approval }) => approval ?? []);
    await Promise.all(waiting.map(({ key, hash }) => this.workspace.trust.approve(key, hash)));
    await until(() => this.workspace.servers().every(({ state }) => state !== 'starting'), 60_000);
  }

  call(id: string, tool: string, args: object = {}, caller: Partial<Caller> = {}): Promise<CallReply> {
    return this.workspace.call(this.key(id), tool, { ...args }, { name: 'Test', ...caller });
  }

  /** The text that a model gets. */
  async text(id: string, tool: string, args: object = {}, caller: Partial<Caller> = {}): Promise<string> {
    const { forModel } = await this.call(id, tool, args, caller);
    return forModel.content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
  }

  /** Another window on the same folder, storage and secrets. It closes with this one. */
  async openWindow(options: Pick<TestWindowOptions, 'settings' | 'host' | 'scope'> = {}): Promise<TestWindow> {
    const host = { ...this.options.host, secrets: this.host.secrets, ...options.host };
    const scope = { ...this.options.scope, ...options.scope };
    const window = new TestWindow(this.root, { settings: { ...this.settings, ...options.settings }, host, scope });
    this.windows.push(window);
    await window.configure();
    return window;
  }

  /** Another workspace of this host, on another folder. It closes with this one. */
  async openFolder(name: string): Promise<TestWindow> {
    const scope = folderScope(join(this.root, name));
    const other = new TestWindow(this.root, { settings: this.settings, host: this.host, core: this.core, scope });
    await other.configure();
    return other;
  }

  /** Closes this window and opens a new one. */
  async reopen(whileClosed?: () => unknown): Promise<TestWindow> {
    await this.core.dispose();
    await whileClosed?.();
    return this.openWindow();
  }

  /** Ends every process, and deletes the folder. */
  async dispose(): Promise<void> {
    await this.closeWindows();
    await removeFolder(this.root);
  }

  private async closeWindows(): Promise<void> {
    await Promise.all([this.core.dispose(), ...this.windows.map((window) => window.closeWindows())]);
  }
}

export async function startWindow(options: TestWindowOptions = {}): Promise<TestWindow> {
  const started = new TestWindow(mkdtempSync(join(tmpdir(), 'patchbay-workspace-')), options);
  if (options.servers) writeConfig(started.scope, options.servers);
  await started.configure();
  for (const [id, secrets] of Object.entries(options.secrets ?? {})) {
    for (const [name, value] of Object.entries(secrets)) {
      await started.workspace.edits.setSecret(started.key(id), name, value);
    }
  }
  if (options.approve ?? true) await started.approveAll();
  return started;
}

/** In a `describe`: gives a `startWindow` whose windows are disposed after each test. */
export function useWindows(): typeof startWindow {
  const started: TestWindow[] = [];
  afterEach(() => Promise.all(started.splice(0).map((workspace) => workspace.dispose())));
  return async (options) => {
    const workspace = await startWindow(options);
    started.push(workspace);
    return workspace;
  };
}
