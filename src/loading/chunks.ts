import { readFileSync } from 'node:fs';
import { Module } from 'node:module';
import { join } from 'node:path';
import { inTurn } from '../contracts/async';
import type { BytecodeCache } from './bytecode';

type Require = (id: string) => unknown;
type Wrapped = (exports: object, require: Require, module: object, filename: string, dirname: string) => void;

/** Stands in for `require`, which would compile all that an `import()` needs anew, and in one block of the host. */
export class ChunkLoader {
  /** Each chunk's exports, by the name of its file. */
  readonly loaded = new Map<string, object>();

  /** `requireOutside` must be the extension's own: the editor tells by that whose `vscode` and `https` to give. */
  constructor(
    private readonly folder: string,
    private readonly bytecode: BytecodeCache,
    private readonly requireOutside: Require,
  ) {}

  /** Each chunk is named after those that it imports. Resolves to the last one's exports. */
  async load(names: readonly string[]): Promise<unknown> {
    let exports;
    for (const name of names) {
      exports = this.loaded.get(name) ?? (await inTurn(() => this.loaded.get(name) ?? this.run(name)));
    }
    return exports;
  }

  private run(name: string): object {
    const path = join(this.folder, name);
    const script = this.bytecode.compile(name, Module.wrap(readFileSync(path, 'utf8')));
    const chunk = { exports: {} };
    (script.runInThisContext() as Wrapped)(chunk.exports, (id) => this.require(id), chunk, path, this.folder);
    this.loaded.set(name, chunk.exports);
    return chunk.exports;
  }

  /** The entry point, and what it imports, were loaded by Node. */
  private require(id: string): unknown {
    if (!id.startsWith('.')) return this.requireOutside(id);
    return this.loaded.get(id.slice('./'.length)) ?? this.requireOutside(join(this.folder, id));
  }
}
