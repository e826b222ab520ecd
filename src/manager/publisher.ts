import { Emitter, type Disposable } from '../contracts/events';
import type { ServerKey } from '../contracts/identity';
import type { Overview, ServerStatus } from '../contracts/status';
import type { OfferedTool, ToolSnapshot } from '../contracts/tools';
import { chooseExposure } from '../tools/exposure';
import type { ManagerContext } from './context';
import { sameItems, stable } from './memo';
import { noticesFor, toolsExposed } from './notices';
import type { Registry } from './registry';
import type { ManagedServer } from './server';
import { ServerView } from './serverView';

/** Derives the statuses, the snapshot and the overview from the servers, when they are next asked for. */
export class Publisher implements Disposable {
  private readonly emitter = new Emitter();
  readonly onDidChange = this.emitter.event;
  private readonly views = new WeakMap<ManagedServer, ServerView>();
  /** A server's entry is dropped when it changes. */
  private readonly statusOf = new WeakMap<ManagedServer, ServerStatus>();
  private readonly stableOverview = stable<Overview>();
  private statuses: readonly ServerStatus[] = [];
  private toolSnapshot: ToolSnapshot = Object.freeze({ revision: 0, tools: Object.freeze([]) });
  private isStale = true;
  private announced: readonly unknown[] = [];
  private announcing?: NodeJS.Immediate;

  constructor(
    private readonly context: ManagerContext,
    private readonly registry: Registry,
  ) {}

  view(server: ManagedServer): ServerView {
    const view = this.views.get(server) ?? new ServerView(server, () => this.context.settings());
    this.views.set(server, view);
    return view;
  }

  servers(): readonly ServerStatus[] {
    this.refresh();
    return this.statuses;
  }

  server(key: ServerKey): ServerStatus | undefined {
    this.refresh();
    const server = this.registry.find(key);
    return server && this.statusOf.get(server);
  }

  snapshot(): ToolSnapshot {
    this.refresh();
    return this.toolSnapshot;
  }

  overview(): Overview {
    const statuses = this.servers();
    const [direct, searched] = [toolsExposed(statuses, 'direct'), toolsExposed(statuses, 'search')];
    return this.stableOverview({
      files: this.registry.fileStatuses(),
      notices: noticesFor(this.registry.all(), statuses, this.context.settings()),
      machine: this.context.host.machine,
      directTools: direct.tools,
      directTokens: direct.tokens,
      searchedTools: searched.tools,
      savedTokens: searched.tokens,
    });
  }

  invalidate(server?: ManagedServer): void {
    if (server) this.statusOf.delete(server);
    this.isStale = true;
    this.announcing ??= setImmediate(() => this.announce());
  }

  dispose(): void {
    this.emitter.dispose();
  }

  private announce(): void {
    this.announcing = undefined;
    const rows = this.registry.all().map((server) => this.view(server).rows);
    const current = [this.servers(), this.snapshot(), this.overview(), this.context.settings(), ...rows];
    if (sameItems(this.announced, current)) return;
    this.announced = current;
    this.emitter.fire();
  }

  private refresh(): void {
    if (!this.isStale) return;
    this.isStale = false;
    const views = this.registry.all().map((server) => this.view(server));
    const exposures = chooseExposure(
      views.map(({ server, callable: { toolCount, tokens } }) => ({
        key: server.key,
        toolCount,
        tokens,
        exposure: server.config.entry?.exposure,
      })),
      this.context.settings().toolExposure,
    );
    const statuses: ServerStatus[] = [];
    const tools: OfferedTool[] = [];
    for (const view of views) {
      const exposure = exposures.get(view.server.key) ?? 'direct';
      const known = this.statusOf.get(view.server);
      const status = known?.exposure === exposure ? known : view.status(exposure);
      this.statusOf.set(view.server, status);
      statuses.push(status);
      tools.push(...view.offered(exposure));
    }
    if (!sameItems(statuses, this.statuses)) this.statuses = Object.freeze(statuses);
    if (!sameItems(tools, this.toolSnapshot.tools)) {
      this.toolSnapshot = Object.freeze({ revision: this.toolSnapshot.revision + 1, tools: Object.freeze(tools) });
    }
  }
}
