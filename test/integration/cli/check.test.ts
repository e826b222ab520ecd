import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runCli } from '../../support/cli';

describe('patchbay check', () => {
  let cwd: string;
  beforeEach(() => mkdirSync(join((cwd = mkdtempSync(join(tmpdir(), 'patchbay-check-'))), '.patchbay')));
  afterEach(() => rmSync(cwd, { recursive: true }));

  function check(content: string | Buffer | undefined, ...args: string[]) {
    if (content !== undefined) writeFileSync(join(cwd, '.patchbay', 'mcp.json'), content);
    return runCli(['check', ...args], { cwd, storage: join(cwd, 'storage') });
  }
  const fileOf = (entry: object) => JSON.stringify({ version: 3, mcpServers: { a: entry } }, undefined, 2);

  it('passes a file whose secrets this machine lacks, and stores nothing', async () => {
    const { code, stdout } = await check(fileOf({ command: 'node', env: { KEY: '${secret:key}' } }));
    assert.deepEqual([code, stdout], [0, `${join('.patchbay', 'mcp.json')}: 0 errors, 0 warnings\n`]);
    assert.deepEqual(readdirSync(cwd), ['.patchbay']);
  });

  it("finds the project's file from a subfolder", async () => {
    writeFileSync(join(cwd, '.patchbay', 'mcp.json'), fileOf({ command: 'node' }));
    mkdirSync(join(cwd, 'src'));
    const { code, stdout } = await runCli(['check'], { cwd: join(cwd, 'src'), storage: join(cwd, 'storage') });
    assert.deepEqual([code, stdout], [0, `${join('..', '.patchbay', 'mcp.json')}: 0 errors, 0 warnings\n`]);
  });

  it('places an error alike in every encoding and line ending', async () => {
    const text = fileOf({ command: 7 });
    const windows = Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le');
    for (const content of [text, windows]) {
      const { code, stdout } = await check(content, '--json');
      const [{ line, severity }] = JSON.parse(stdout).findings;
      assert.deepEqual([code, line, severity], [1, 5, 'error']);
    }
  });

  it('fails on a plain credential only when strict, and never prints it', async () => {
    const file = fileOf({ command: 'node', env: { API_KEY: 'sk-live-0123456789abcdefghij' } });
    const [lenient, strict] = [await check(file), await check(file, '--strict')];
    assert.deepEqual([lenient.code, strict.code], [0, 1]);
    assert.match(strict.stdout, /mcp\.json:7:\d+: warning: /);
    assert.doesNotMatch(strict.stdout, /sk-live|\x1b/);
  });

  it('calls a missing file, an unknown option and an unknown command wrong use', async () => {
    const missing = await check(undefined);
    assert.match(missing.stderr, /There is no file .*patchbay check FILE/);
    const others = [await check('{}', '--loud'), await runCli(['chek'], { cwd, storage: cwd })];
    assert.deepEqual(
      [missing, ...others].map(({ code }) => code),
      [2, 2, 2],
    );
  });
});
