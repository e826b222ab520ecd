import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { isUpdateFor } from '../../../src/catalog/installed';
import { entryPointOf } from '../../../src/catalog/packages/entryPoint';
import { presetEntry } from '../../../src/catalog/setup';
import { judgeEntry } from '../../../src/catalog/sources/entries';
import { fillTemplate, recoverFillings } from '../../../src/catalog/template';
import type { ServerTemplate, SetupField } from '../../../src/contracts/catalog';
import { entryOf } from '../../support/catalogSources';
import { integrityOf } from '../../support/npmRegistry';

const text = (name: string, required = true): SetupField => ({ name, label: name, kind: 'text', required });
const line = (words: string) => ({ command: words.split(' ')[0], args: words.split(' ').slice(1) });

describe('catalog templates', () => {
  it('gives back whatever was filled in', () => {
    const entry = entryOf('tool', {
      command: 'npx',
      args: ['-y', 'tool@1.0.0', ['--level', '${setup:level}'], '--root=${setup:root}'],
      env: { HEADER: 'Bearer ${setup:token}!' },
    });
    const value = fc.string({ minLength: 1 });
    fc.assert(
      fc.property(fc.record({ level: value, root: value, token: value }, { requiredKeys: ['root'] }), (values) => {
        const fillings = new Map(Object.entries(values));
        assert.deepEqual(recoverFillings(entry, fillTemplate(entry, fillings)), fillings);
      }),
      { seed: 1 },
    );
  });

  const merges = [
    [
      "keeps the user's arguments",
      'npx -y tool@2.0.0 ${setup:dir}',
      'npx -y tool@1.0.0 /a /b --ro',
      'npx -y tool@2.0.0 /a /b --ro',
    ],
    ["keeps the user's runner", 'npx -y tool@2.0.0', 'pnpm dlx tool@1.0.0 --ro', 'pnpm dlx tool@2.0.0 --ro'],
    [
      "keeps the user's wrapper",
      'npx -y tool@2.0.0 serve',
      'cmd /c npx -y tool@1.0.0',
      'cmd /c npx -y tool@2.0.0 serve',
    ],
    [
      'takes changed arguments',
      'npx -y tool@2.0.0 --mode b',
      'npx -y tool@1.0.0 --mode a',
      'npx -y tool@2.0.0 --mode b',
    ],
    [
      'moves an image',
      'docker run -i a/tool:2.0',
      'docker run -i -v x:y a/tool:1.9',
      'docker run -i -v x:y a/tool:2.0',
    ],
  ] as const;
  for (const [name, template, current, expected] of merges) {
    it(`${name} in an update`, () => {
      const entry = entryOf('tool', line(template), { setup: template.includes('dir') ? [text('dir')] : [] });
      assert.ok(isUpdateFor(entry, line(current)));
      assert.deepEqual(presetEntry(entry, line(current)), line(expected));
    });
  }

  it("keeps the user's query on a URL, and a header in the user's own form", () => {
    const server = { url: 'https://example.com/mcp', headers: { Authorization: 'Bearer ${setup:token}' } };
    const current = { url: 'https://example.com/mcp?read_only=true', headers: { Authorization: '${env:AUTH}' } };
    assert.deepEqual(presetEntry(entryOf('tool', server, { setup: [text('token')] }), current), current);
  });

  it('orders versions by number, and a release after its previews', () => {
    const isNewer = (a: string, b: string, runner = 'npx') =>
      isUpdateFor(entryOf('t', line(`${runner} t@${a}`)), line(`${runner} t@${b}`));
    assert.deepEqual(
      [isNewer('1.10.0', '1.9.0'), isNewer('2.0.0', '2.0.0-rc.1'), isNewer('1.10', '1.9', 'uvx')],
      [true, true, true],
    );
    assert.deepEqual([isNewer('1.0.0', '1.0.0'), isNewer('2.0.0-rc.1', '2.0.0')], [false, false]);
  });

  it('refuses an entry that could not be installed as it says', () => {
    const cases: [ServerTemplate, object, RegExp][] = [
      [{}, {}, /either a command or a URL/],
      [{ url: 'file:///etc/hosts' }, {}, /http/],
      [line('npx -y tool@^1.0.0'), {}, /not pinned/],
      [line('docker run tool:latest'), {}, /not pinned/],
      [line('uvx tool@1.0'), { provenance: { integrity: integrityOf('x') } }, /hash can be checked only/],
      [line('tool ${secret:key}'), { setup: [text('key')] }, /no setup field describes/],
      [line('tool'), { setup: [text('key')] }, /does not use/],
      [{ url: 'https://${setup:host}/' }, { setup: [text('host', false)] }, /optional field/],
      [{ ...line('tool'), enabled: true } as ServerTemplate, {}, /enabled/],
      [line('tool'), { homepage: 'command:workbench.action.quit' }, /homepage/],
    ];
    for (const [server, more, message] of cases)
      assert.match(String(judgeEntry(entryOf('tool', server, more))), message);
  });
});

describe("a package's entry point", () => {
  it('is the one that npx picks, and never a file outside the package', async () => {
    const root = mkdtempSync(join(tmpdir(), 'patchbay-entry-'));
    const folder = join(root, 'tool');
    mkdirSync(folder);
    for (const file of ['a.js', 'b.js', '../outside.js']) writeFileSync(join(folder, file), '#!/usr/bin/env node\r\n');
    const pick = (bin: unknown) => {
      writeFileSync(join(folder, 'package.json'), JSON.stringify({ bin }));
      return entryPointOf(folder);
    };
    try {
      assert.deepEqual(await pick('./a.js'), { name: 'tool', nodeScript: join(folder, 'a.js') });
      assert.deepEqual(await pick({ x: 'a.js', y: 'a.js' }), { name: 'x', nodeScript: join(folder, 'a.js') });
      assert.deepEqual(await pick({ x: 'a.js', tool: 'b.js' }), { name: 'tool', nodeScript: join(folder, 'b.js') });
      assert.deepEqual(await pick('../outside.js'), { name: 'tool', nodeScript: undefined });
      assert.deepEqual([await pick({ x: 'a.js', y: 'b.js' }), await pick(undefined)], [undefined, undefined]);
    } finally {
      rmSync(root, { recursive: true });
    }
  });
});
