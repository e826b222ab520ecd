import { Queue } from '../../contracts/async';
import { Emitter, type Disposable } from '../../contracts/events';
import { canonicalJson } from '../../contracts/json';
import type { EditTarget, LayerFile, WritableLayer } from '../../contracts/layers';
import { LIMITS } from '../../contracts/limits';
import { sameItems } from '../../contracts/memo';
import { failure } from '../../contracts/problem';
import type { LayerStatus } from '../../contracts/status';
import type { ServerFile } from '../serverFile';
import type { ConfigStore } from '../store';
import type { ConfigChange, FileChange } from '../types';
import type { LayerContent, LayeredServer } from './compose';
import type { Includes } from './includes';

const NAMES = { shared: 'mcp.json', personal: 'mcp.local.json' };

/** A change, and where it is written. */
export type LayeredChange = ConfigChange & { readonly target: EditTarget };

export interface OwnFiles {
  readonly shared: ConfigStore;
  /** The user's scope has none. */
  readonly personal?: ConfigStore;
}

/** One scope's servers, from its included files, its `mcp.json` and its personal file. */
export class LayeredConfig implements Disposable {
  servers: ReadonlyMap<string, LayeredServer> = new Map();
  layers: readonly LayerStatus[] = [];
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  private readonly queue = new Queue();
  private readonly listeners: readonly Disposable[];
  private composedFrom: readonly unknown[] = [];

  constructor(
    private readonly own: OwnFiles,
    readonly includes: Includes,
  ) {
    const refresh = (): void => void this.queue.run(() => this.refresh());
    this.listeners = [includes, ...this.ownFiles.map(({ store }) => store)].map((each) => each.onDidChange(refresh));
  }

  /** Reads every file again. Never rejects, and writes nothing. */
  load(): Promise<void> {
    return this.queue.run(() => this.read());
  }

  /** Where a change to this server goes, unless the user says otherwise: never into a file that git tracks. */
  async defaultTarget(id: string): Promise<WritableLayer> {
    const { source, overrides = [] } = this.servers.get(id)?.provenance ?? {};
    if (!source || !this.own.personal) return 'shared';
    if (source.layer !== 'shared' || overrides.length > 0) return 'personal';
    const { gitStateOf } = await import('./git');
    return (await gitStateOf(source.path)) === 'tracked' ? 'personal' : 'shared';
  }

  /** Throws what `edit` would refuse these changes with, and writes nothing. */
  async check(changes: readonly LayeredChange[]): Promise<void> {
    await this.queue.run(async () => {
      for (const [store, routed] of await this.route(changes)) await store.check(routed);
    });
  }

  /** All or nothing. `servers` shows the changes when it resolves, and never half of them. */
  edit(changes: readonly LayeredChange[]): Promise<void> {
    return this.queue.run(async () => this.write(await this.route(changes)));
  }

  /** For a change that concerns one file alone. */
  editFile(layer: WritableLayer, change: FileChange): Promise<void> {
    return this.queue.run(() => this.write(new Map([[this.storeOf(layer), [change]]])));
  }

  dispose(): void {
    for (const each of [...this.listeners, this.includes, this.changes]) each.dispose();
  }

  private get ownFiles(): (LayerFile & { readonly store: ConfigStore })[] {
    return (['shared', 'personal'] as const).flatMap((layer) => {
      const store = this.own[layer];
      return store ? [{ layer, path: store.path, name: NAMES[layer], store }] : [];
    });
  }

  private storeOf(layer: WritableLayer): ConfigStore {
    const store = this.own[layer];
    if (!store) throw failure('config', "The user's servers have no personal file. Save this in the user's mcp.json.");
    return store;
  }

  private async route(changes: readonly LayeredChange[]): Promise<Map<ConfigStore, FileChange[]>> {
    const [{ route }] = await Promise.all([import('./route'), this.read()]);
    const routed = changes.map(({ target, ...change }) => {
      const [shared, personal] = this.ownFiles.map(({ store }) => store.state.servers.get(change.id));
      const place = this.own.personal || target === 'personal' ? target : 'shared';
      return route(change, place, { server: this.servers.get(change.id), shared, personal });
    });
    const byLayer = (['shared', 'personal'] as const).map(
      (layer) => [layer, routed.flatMap((each) => each[layer] ?? [])] as const,
    );
    return new Map(byLayer.filter(([, list]) => list.length > 0).map(([layer, list]) => [this.storeOf(layer), list]));
  }

  private async write(changes: ReadonlyMap<ConfigStore, readonly FileChange[]>): Promise<void> {
    const undoes: (() => Promise<void>)[] = [];
    try {
      if (changes.size > 1) for (const [store, list] of changes) await store.check(list);
      for (const [store, list] of changes) undoes.push(await store.edit(list));
    } catch (error) {
      await Promise.allSettled(undoes.map((undo) => undo()));
      throw error;
    } finally {
      await this.refresh();
    }
  }

  private async read(): Promise<void> {
    await Promise.all([this.includes.load(), ...this.ownFiles.map(({ store }) => store.load())]);
    await this.refresh();
  }

  private async refresh(): Promise<void> {
    const { ownFiles, includes } = this;
    await includes.follow(ownFiles.flatMap(({ path, store }) => store.state.include.map((item) => ({ path, item }))));
    const hasServers = includes.files.length > 0 || ownFiles.some(({ store }) => store.state.servers.size > 0);
    const composing = hasServers ? await import('./compose') : undefined;

    const readers = includes.files.map(({ file }) => composing?.readersOf(file, includes) ?? []);
    const states = [...includes.files.map(({ file }) => file.state), ...ownFiles.map(({ store }) => store.state)];
    const premises = [...states, canonicalJson([readers, includes.refused, includes.files.map(({ by }) => by)])];
    if (sameItems(premises, this.composedFrom)) return;
    this.composedFrom = premises;

    let room: number = LIMITS.configServers;
    const included = includes.files.map(({ file, by }, at) => {
      const status = statusOf({ layer: 'included', path: file.path, name: file.name }, file);
      const fits = file.state.servers.size <= room;
      if (fits) room -= file.state.servers.size;
      return {
        status: {
          ...status,
          includedBy: by,
          awaitsConsent: status.error && file.awaitsConsent,
          ...(!fits && TOO_MANY),
        },
        content: { servers: fits ? file.state.servers : new Map(), readers: readers[at], mayHave: unknownIn(file) },
      };
    });
    const own = ownFiles.map(({ store, ...file }) => ({
      status: statusOf(file, store),
      content: { servers: store.state.servers, mayHave: unknownIn(store) },
    }));
    const contents = [...included, ...own].map(({ status: { layer, path, name }, content }): LayerContent => ({
      layer,
      path,
      name,
      ...content,
    }));
    this.servers = composing?.compose(contents) ?? new Map();
    this.layers = [...included.map(({ status }) => status), ...includes.refused, ...own.map(({ status }) => status)];
    this.changes.fire();
  }
}

const TOO_MANY = {
  error: { message: `With it, the included files pass the limit of ${LIMITS.configServers} servers. Include fewer.` },
  usingLastGood: false,
};

function statusOf(file: LayerFile, { state: { exists, error, servers, misplaced } }: ServerFile): LayerStatus {
  return {
    ...file,
    exists,
    error,
    usingLastGood: error !== undefined && servers.size > 0,
    serverCount: servers.size,
    ...(misplaced && !error && { misplaced }),
  };
}

/** Of a file that has never been read, only its broken text tells which servers it may have. */
function unknownIn({ hasBeenGood, file }: ServerFile): LayerContent['mayHave'] {
  return hasBeenGood ? undefined : (id) => file?.text.includes(id) ?? true;
}
