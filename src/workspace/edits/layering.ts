import type { LayeredConfig } from '../../config/layers/layeredConfig';
import type { ServerKey } from '../../contracts/identity';
import type { Runner, WritableLayer } from '../../contracts/layers';
import { failure } from '../../contracts/problem';
import type { ServerSet } from '../servers/serverSet';
import type { Layering } from '../types';

export class LayerDecisions implements Layering {
  constructor(private readonly set: ServerSet) {}

  defaultTarget(key: ServerKey): Promise<WritableLayer> {
    const { scope, config } = this.set.get(key);
    return this.set.file(scope.id).config.defaultTarget(config.id);
  }

  read(scopeId: string): Pick<LayeredConfig, 'servers' | 'layers'> {
    return this.set.file(scopeId).config;
  }

  async include(scopeId: string, layer: WritableLayer, paths: readonly string[]): Promise<void> {
    const change = (include: readonly unknown[]): unknown[] => [...new Set([...include, ...paths])];
    await this.set.file(scopeId).config.editFile(layer, { kind: 'include', change });
    await this.assessed();
  }

  async stopIncluding(scopeId: string, item: string): Promise<void> {
    const change = (include: readonly unknown[]): unknown[] => include.filter((each) => each !== item);
    await this.set.file(scopeId).config.editFile('personal', { kind: 'include', change });
  }

  async resetOverride(key: ServerKey, part?: string): Promise<void> {
    const { scope, config, provenance, label } = this.set.get(key);
    if (!provenance.overrides.some(({ layer }) => layer === 'personal'))
      throw failure('config', `mcp.local.json overrides nothing of "${label}".`);
    const { withoutPart } = await import('../../config/layers/merge');
    await this.set
      .file(scope.id)
      .config.editFile('personal', { kind: 'override', id: config.id, change: (fields) => withoutPart(fields, part) });
    await this.assessed();
  }

  async consent(scopeId: string, location: string): Promise<void> {
    const { config } = this.set.file(scopeId);
    await config.includes.consent(location);
    await config.load();
    await this.assessed();
  }

  async chooseRunner(scopeId: string, file: string, client: string, runner: Runner): Promise<void> {
    const { config } = this.set.file(scopeId);
    const readers = [...config.servers.values()].flatMap(({ provenance }) => provenance.alsoReadBy);
    if (!readers.some((reader) => reader.file === file && reader.client === client))
      throw failure(
        'usage',
        `${client} runs no server of an included ${file} by itself, so there is nothing to choose.`,
      );
    await config.includes.chooseRunner(file, client, runner);
    await config.load();
  }

  private async assessed(): Promise<void> {
    await this.set.placed();
    await Promise.all(this.set.all().map(async ({ assessor }) => assessor.pending));
  }
}
