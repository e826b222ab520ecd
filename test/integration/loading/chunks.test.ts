import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BytecodeCache } from '../../../src/loading/bytecode';
import { ChunkLoader } from '../../../src/loading/chunks';
import { removeFolder } from '../../support/folders';
import { longestRun } from '../../support/slices';

describe('loading chunks', () => {
  let folder: string;
  let bytecode: BytecodeCache;
  let chunks: ChunkLoader;
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'patchbay-chunks-'));
    bytecode = new BytecodeCache(join(folder, 'bytecode'), folder);
    chunks = new ChunkLoader(folder, bytecode, require);
  });
  afterEach(async () => {
    process.removeAllListeners('chunk');
    await bytecode.save();
    await removeFolder(folder);
  });

  /** It tells the process when it runs, and exports its name. */
  function chunk(name: string, more = ''): string {
    const source = `process.emit('chunk', '${name}'); module.exports = { name: '${name}', ${more} }; // no newline`;
    writeFileSync(join(folder, `${name}.cjs`), source);
    return `${name}.cjs`;
  }

  it('lets go of the thread between them, and resolves to the last', async () => {
    const names = Array.from({ length: 40 }, (_, index) => chunk(`c${index}`));
    const longest = await longestRun(async (step) => {
      process.on('chunk', step);
      assert.deepEqual(await chunks.load(names), { name: 'c39' });
    });
    assert.ok(longest >= 1 && longest <= 10, `${longest} chunks ran in a row`);
  });

  it('runs a chunk that two imports share once, and before both', async () => {
    const ran: string[] = [];
    process.on('chunk', (name) => ran.push(name));
    const shared = chunk('shared');
    const importers = ['a', 'b'].map((name) => chunk(name, `from: require('./${shared}').name`));
    assert.deepEqual(await Promise.all(importers.map((importer) => chunks.load([shared, importer]))), [
      { name: 'a', from: 'shared' },
      { name: 'b', from: 'shared' },
    ]);
    assert.deepEqual([ran[0], ...ran.slice(1).sort()], ['shared', 'a', 'b']);
  });

  it("gives a chunk its own place, Node's modules, and the one copy of what Node has loaded", async () => {
    const entry = join(folder, chunk('entry'));
    const importer = chunk(
      'importer',
      `place: [__dirname, __filename], fs: require('node:fs'), entry: require('./entry.cjs')`,
    );
    const loaded: any = await chunks.load([importer]);
    assert.deepEqual(loaded.place, [folder, join(folder, importer)]);
    assert.equal(loaded.fs.writeFileSync, writeFileSync);
    assert.equal(loaded.entry, module.require(entry));
  });

  it('saves the bytecode of the others where that of one cannot be written', async () => {
    mkdirSync(join(folder, 'bytecode', 'blocked.cjs.bin'), { recursive: true });
    await chunks.load([chunk('blocked'), chunk('next')]);
    await bytecode.save();
    assert.ok(statSync(join(folder, 'bytecode', 'next.cjs.bin')).size > 0);
  });

  it('tries a chunk again after it has failed, and names its file in the stack', async () => {
    const name = chunk('flawed');
    process.once('chunk', () => assert.fail('The disk was busy.'));
    await assert.rejects(chunks.load([name]), ({ stack }: Error) => stack!.includes(`${join(folder, name)}:1:`));
    assert.deepEqual(await chunks.load([name]), { name: 'flawed' });
  });
});
