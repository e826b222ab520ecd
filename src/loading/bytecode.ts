import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { inTurn, Queue } from '../contracts/async';

/** V8 compiles a function at its first call, so bytecode is saved once the new code has been at work. */
const SAVE_AFTER_MS = 3_000;
/** A window that has not reloaded since an update still saves the build before. */
const KEEP_OTHER_BUILDS_MS = 24 * 60 * 60_000;
const VERSION = 1;
const RUNTIME = JSON.stringify([VERSION, process.versions, process.arch]);
const SEAL_BYTES = 32;

interface Compiled {
  readonly name: string;
  readonly source: string;
  readonly script: Script;
  readonly savedBytes: number;
}

/** V8 compares only the source's length, and may crash on damaged bytecode. So each file begins with this. */
function sealOf(source: string, bytecode: Buffer): Buffer {
  return createHash('sha256').update(RUNTIME).update(source).update(bytecode).digest();
}

/**
 * Spares a window the compiling that an earlier one did. `module.enableCompileCache` would hold for every extension in
 * the process.
 */
export class BytecodeCache {
  private readonly unsaved: Compiled[] = [];
  private readonly saves = new Queue();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly folder: string,
    private readonly codeFolder: string,
  ) {}

  /** `name` is that of the source's file in the code folder. */
  compile(name: string, source: string): Script {
    const cachedData = this.read(name, source);
    const script = new Script(source, { filename: join(this.codeFolder, name), cachedData });
    this.unsaved.push({ name, source, script, savedBytes: script.cachedDataRejected ? 0 : (cachedData?.length ?? 0) });
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.save(), SAVE_AFTER_MS).unref();
    return script;
  }

  /** Never fails: without the cache, a window is only slower. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    return this.saves.run(async () => {
      const compiled = this.unsaved.splice(0);
      for (const each of compiled) await this.write(each).catch(() => undefined);
      if (compiled.some(({ savedBytes }) => savedBytes === 0)) await this.deleteOtherBuilds().catch(() => undefined);
    });
  }

  private read(name: string, source: string): Buffer | undefined {
    try {
      const saved = readFileSync(this.pathOf(name));
      const bytecode = saved.subarray(SEAL_BYTES);
      return sealOf(source, bytecode).equals(saved.subarray(0, SEAL_BYTES)) ? bytecode : undefined;
    } catch {
      return undefined;
    }
  }

  private async write({ name, source, script, savedBytes }: Compiled): Promise<void> {
    const bytecode = await inTurn(() => script.createCachedData());
    if (bytecode.length <= savedBytes) return;
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    // No lock is needed: a write that is cut short, or mixed with another window's, breaks the seal.
    await writeFile(this.pathOf(name), [sealOf(source, bytecode), bytecode], { mode: 0o600 });
  }

  private async deleteOtherBuilds(): Promise<void> {
    const current = new Set((await readdir(this.codeFolder)).map((name) => this.pathOf(name)));
    const saved = (await readdir(this.folder)).map((name) => join(this.folder, name));
    for (const path of saved.filter((each) => !current.has(each))) {
      if (Date.now() - (await stat(path)).mtimeMs > KEEP_OTHER_BUILDS_MS) await rm(path, { force: true });
    }
  }

  private pathOf(name: string): string {
    return join(this.folder, `${name}.bin`);
  }
}
