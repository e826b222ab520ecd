import { Emitter, type Disposable } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import { isForChat } from '../../contracts/layers';
import { sameItems, stable } from '../../contracts/memo';
import type { Overview, ServerState, ServerStatus } from '../../contracts/status';
import type { OfferedTool, ToolRow, ToolSnapshot } from '../../contracts/tools';
import { chooseExposure, type ServerCost } from '../../tools/exposure';
import { gatewayBlock } from '../../trust/policy';
import type { FolderContext } from '../context';
import type { WorkspaceServer } from '../servers/server';
import type { ServerSet } from '../servers/serverSet';
import { noticesFor, toolsExposed } from './notices';

/** A server in any other state keeps its room among the direct tools, so that no other moves while it is away. */
const GIVES_UP_ROOM: readonly ServerState[] = ['disabled', 'shadowed', 'blocked'];

interface Published {
  readonly status: ServerStatus;
  readonly tools: readonly OfferedTool[];
  readonly rows: readonly ToolRow[];
}

/** Derives what callers see. Only the servers that changed are looked at, and the whole lists only when asked for. */
export class Publisher implements Disposable {
  private readonly emitter = new Emitter<ReadonlySet<ServerKey>>();
  readonly onDidChange = this.emitter.event;

  private readonly byKey = new Map<ServerKey, Published>();
  private readonly costs = new Map<ServerKey, ServerCost>();
  private exposures: ReturnType<typeof chooseExposure> = new Map();
  private exposureSetting?: string;
  /** To be derived again, and derived but not yet announced. */
  private readonly stale = new Set<ServerKey>();
  private changed = new Set<ServerKey>();
  private announcing?: NodeJS.Immediate;
  /** What concerns all servers: the files and the settings, and the order. */
  private premises = '';
  private order: readonly ServerKey[] = [];
  private mustAnnounce = false;

  private readonly stableOverview = stable<Overview>();
  private readonly outdated = new Set<'statuses' | 'snapshot' | 'overview'>(['overview']);
  private statuses: readonly ServerStatus[] = [];
  private toolSnapshot: ToolSnapshot = Object.freeze({ revision: 0, tools: Object.freeze([]) });
  private lastOverview?: Overview;

  constructor(
    private readonly context: FolderContext,
    private readonly set: ServerSet,
  ) {
    set.onDidChangeServer(({ key }) => this.invalidate([key]));
    set.onDidChangeFiles(() => {
      const keys = set.all().map(({ key }) => key);
      const premises = JSON.stringify([set.fileStatuses(), context.settings()]);
      this.outdated.add('statuses').add('snapshot').add('overview');
      this.mustAnnounce ||= premises !== this.premises || !sameItems(keys, this.order);
      const concerned = premises === this.premises ? keys.filter((key) => !this.byKey.has(key)) : keys;
      for (const key of concerned) this.changed.add(key);
      [this.premises, this.order] = [premises, keys];
      this.invalidate(concerned);
    });
  }

  published(key: ServerKey): Published | undefined {
    this.refresh();
    return this.byKey.get(key);
  }

  statusOf({ key, view }: WorkspaceServer): ServerStatus {
    return this.published(key)?.status ?? view.status('direct');
  }

  servers(): readonly ServerStatus[] {
    if (this.isOutdated('statuses')) {
      const statuses = this.inOrder().map(({ status }) => status);
      if (!sameItems(statuses, this.statuses)) this.statuses = Object.freeze(statuses);
    }
    return this.statuses;
  }

  snapshot(): ToolSnapshot {
    if (this.isOutdated('snapshot')) {
      const tools = this.inOrder().flatMap((published) => published.tools);
      const { revision, tools: before } = this.toolSnapshot;
      if (!sameItems(tools, before))
        this.toolSnapshot = Object.freeze({ revision: revision + 1, tools: Object.freeze(tools) });
    }
    return this.toolSnapshot;
  }

  overview(): Overview {
    if (!this.isOutdated('overview') && this.lastOverview) return this.lastOverview;
    const statuses = this.servers();
    const [direct, searched] = [toolsExposed(statuses, 'direct'), toolsExposed(statuses, 'search')];
    return (this.lastOverview = this.stableOverview({
      files: this.set.fileStatuses(),
      notices: noticesFor(this.set.all(), statuses, this.context.settings()),
      machine: this.context.host.machine,
      directTools: direct.tools,
      directTokens: direct.tokens,
      searchedTools: searched.tools,
      savedTokens: searched.tokens,
    }));
  }

  dispose(): void {
    this.emitter.dispose();
  }

  private invalidate(keys: readonly ServerKey[]): void {
    for (const key of keys) this.stale.add(key);
    this.announcing ??= setImmediate(() => this.announce());
  }

  private announce(): void {
    this.announcing = undefined;
    this.refresh();
    const { changed, mustAnnounce } = this;
    [this.changed, this.mustAnnounce] = [new Set(), false];
    if (changed.size > 0 || mustAnnounce) this.emitter.fire(changed);
  }

  private isOutdated(part: 'statuses' | 'snapshot' | 'overview'): boolean {
    this.refresh();
    return this.outdated.delete(part);
  }

  private inOrder(): Published[] {
    return this.set.all().flatMap(({ key }) => this.byKey.get(key) ?? []);
  }

  private refresh(): void {
    if (this.stale.size === 0) return;
    this.chooseExposures();
    for (const key of this.stale) this.derive(key);
    this.stale.clear();
    this.outdated.add('overview');
  }

  /** A server that this moves is stale too. */
  private chooseExposures(): void {
    const { toolExposure } = this.context.settings();
    const changedCosts = [...this.stale].filter((key) => this.updateCost(key));
    if (changedCosts.length === 0 && toolExposure === this.exposureSetting) return;
    const before = this.exposures;
    this.exposureSetting = toolExposure;
    this.exposures = chooseExposure([...this.costs.values()], toolExposure);
    for (const [key, exposure] of this.exposures) if (before.get(key) !== exposure) this.stale.add(key);
  }

  private updateCost(key: ServerKey): boolean {
    const server = this.set.find(key);
    if (!server) return this.costs.delete(key);
    const takesRoom = !GIVES_UP_ROOM.includes(server.availability.condition.state) && isForChat(server.provenance);
    const { toolCount, tokens } = takesRoom ? server.view.switchedOn : { toolCount: 0, tokens: 0 };
    const isGatewayBlocked = gatewayBlock(this.context.settings().policy, server.route) !== undefined;
    const cost: ServerCost = {
      key,
      toolCount,
      tokens,
      exposure: isGatewayBlocked ? 'search' : server.config.entry?.exposure,
    };
    const isSame = sameItems(Object.values(cost), Object.values(this.costs.get(key) ?? {}));
    this.costs.set(key, cost);
    return !isSame;
  }

  private derive(key: ServerKey): void {
    const view = this.set.find(key)?.view;
    const exposure = this.exposures.get(key) ?? 'direct';
    const before = this.byKey.get(key);
    const now = view && { status: view.status(exposure), tools: view.offered(exposure), rows: view.rows };
    if (now) this.byKey.set(key, now);
    else this.byKey.delete(key);
    if (now?.status !== before?.status) this.outdated.add('statuses');
    if (now?.tools !== before?.tools) this.outdated.add('snapshot');
    if (!sameItems(Object.values(now ?? {}), Object.values(before ?? {}))) this.changed.add(key);
  }
}
