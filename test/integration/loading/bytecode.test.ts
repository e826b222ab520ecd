import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { removeFolder } from '../../support/folders';

describe('the bytecode cache', () => {
  let folder: string;
  const cache = () => join(folder, 'storage', 'bytecode');
  const saved = () => join(cache(), 'code.js.bin');
  const build = (answer: number) =>
    writeFileSync(
      join(folder, 'code.js'),
      `({ first() { return ${answer}; }, second() { return ['a', 'b', 'c'].map((each) => each + each).join(); } })`,
    );
  async function open({ call = 'first', flags = [] as string[] } = {}) {
    const args = [...flags, ...process.execArgv, join(__dirname, 'host.ts'), cache(), folder, call];
    return JSON.parse((await promisify(execFile)(process.execPath, args)).stdout);
  }
  beforeEach(() => {
    folder = mkdtempSync(join(tmpdir(), 'patchbay-bytecode-'));
    build(1);
  });
  afterEach(() => removeFolder(folder));

  it('serves the next host, which writes only once it has compiled more', async () => {
    assert.deepEqual(await open(), { answer: 1, bytecode: 'none' });
    utimesSync(saved(), 0, 0);
    const { size } = statSync(saved());
    assert.deepEqual(await open(), { answer: 1, bytecode: 'used' });
    assert.equal(statSync(saved()).mtimeMs, 0);

    assert.deepEqual(await open({ call: 'second' }), { answer: 'aa,bb,cc', bytecode: 'used' });
    assert.ok(statSync(saved()).size > size);
    assert.deepEqual(await open(), { answer: 1, bytecode: 'used' });
  });

  it('runs new code, and not the saved code of the same name and length', async () => {
    await open();
    build(2);
    assert.deepEqual(await open(), { answer: 2, bytecode: 'none' });
    assert.deepEqual(await open(), { answer: 2, bytecode: 'used' });
  });

  const DAMAGE: Record<string, (bytes: Buffer) => Buffer> = {
    empty: () => Buffer.alloc(0),
    'cut short': (bytes) => bytes.subarray(0, -16),
    'wrong in one bit': (bytes) => Buffer.from(bytes.map((byte, at) => (at === bytes.length - 40 ? byte ^ 1 : byte))),
  };
  for (const [what, damage] of Object.entries(DAMAGE)) {
    it(`replaces a file that is ${what}, without showing it to V8`, async () => {
      await open();
      writeFileSync(saved(), damage(readFileSync(saved())));
      assert.deepEqual(await open(), { answer: 1, bytecode: 'none' });
      assert.deepEqual(await open(), { answer: 1, bytecode: 'used' });
    });
  }

  it('replaces bytecode that V8 rejects', async () => {
    const flags = ['--no-opt'];
    await open();
    assert.deepEqual(await open({ flags }), { answer: 1, bytecode: 'rejected' });
    assert.deepEqual(await open({ flags }), { answer: 1, bytecode: 'used' });
  });

  it("deletes another build's files, unless that build has been saving them", async () => {
    mkdirSync(cache(), { recursive: true });
    for (const name of ['gone.js.bin', 'open.js.bin']) writeFileSync(join(cache(), name), '');
    utimesSync(join(cache(), 'gone.js.bin'), 0, 0);
    await open();
    assert.deepEqual(readdirSync(cache()).sort(), ['code.js.bin', 'open.js.bin']);
  });

  it('runs the code where nothing can be saved', async () => {
    writeFileSync(join(folder, 'storage'), '');
    assert.deepEqual(await open(), { answer: 1, bytecode: 'none' });
  });
});
