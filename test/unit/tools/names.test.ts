import assert from 'node:assert/strict';
import fc from 'fast-check';
import { serverKey } from '../../../src/contracts/identity';
import { assignLabels, directNames, toolNames } from '../../../src/tools/names';

const SEEDED = { seed: 7, numRuns: 300 };
/** A small alphabet, so that near-collisions are common. */
const awkward = fc.string({
  unit: fc.constantFrom('a', 'b', 'A', '_', '__', '-', '.', '/', ' ', 'é', '\ud800'),
  maxLength: 5,
});
const name = fc.oneof(
  awkward,
  awkward.map((tail) => 'x'.repeat(58) + tail),
  fc.string({ unit: 'binary' }),
);
const names = fc.uniqueArray(name, { maxLength: 12 });

function server(id: string, folder = '/work/app') {
  const scope = { id: `file://${folder}`, name: folder.split('/').at(-1)!, configPath: '' };
  return { key: serverKey(scope.id, id), id, scope };
}

/** How VS Code names a tool of a provided server. */
function inEditor(route: string, tool: string) {
  const prefix = route
    .toLowerCase()
    .replace(/[^a-z0-9_.-]+/g, '_')
    .slice(0, 13);
  return `mcp_${prefix}_${tool}`.replaceAll('.', '_').slice(0, 64);
}

describe('tool names', () => {
  it('leaves legal names as they are', () => {
    assert.deepEqual(
      [...toolNames('my-files', ['read_file', 'a__b']).values()],
      ['mcp__my-files__a__b', 'mcp__my-files__read_file'],
    );
    assert.equal(directNames(['x'.repeat(44)]).get('x'.repeat(44)), 'x'.repeat(44));
  });

  it('keeps its suffixes from one release to the next', () => {
    assert.equal(toolNames('s', ['a.b']).get('a.b'), 'mcp__s__a_b--db5b3f9e');
  });

  it('tells "a__b" + "c" from "a" + "b__c"', () => {
    assert.notEqual(toolNames('a__b', ['c']).get('c'), toolNames('a', ['b__c']).get('b__c'));
    assert.notEqual(toolNames('a_', ['c']).get('c'), toolNames('a', ['_c']).get('_c'));
  });

  it("does not let a tool take another's altered name", () => {
    const alias = directNames(['a.b']).get('a.b')!;
    const both = directNames([alias, 'a.b']);
    assert.equal(both.get('a.b'), alias);
    assert.notEqual(both.get(alias), alias);
  });

  it('resolves clashes of the suffix itself', () => {
    const many = Array.from({ length: 2000 }, (_, index) => `${'x'.repeat(70)}${index}`);
    assert.equal(new Set(toolNames('s', many).values()).size, many.length);
  });

  it('gives legal names that are distinct across all servers', () => {
    fc.assert(
      fc.property(fc.uniqueArray(name, { maxLength: 5 }), names, (labels, tools) => {
        const all = labels.flatMap((label) => [...toolNames(label, tools).values()]);
        for (const each of all) assert.match(each, /^mcp__[\w-]{1,59}$/);
        assert.equal(new Set(all).size, labels.length * tools.length);
        const direct = [...directNames(tools).values()];
        for (const each of direct) assert.match(each, /^[\w-]{1,44}$/);
        assert.equal(new Set(direct).size, tools.length);
      }),
      SEEDED,
    );
  });

  it('depends neither on order nor on the other tools', () => {
    fc.assert(
      fc.property(name, names, (label, tools) => {
        const together = toolNames(label, tools.toReversed());
        for (const tool of tools) assert.equal(together.get(tool), toolNames(label, [tool]).get(tool));
      }),
      SEEDED,
    );
  });
});

describe('server labels and routes', () => {
  const named = (...servers: ReturnType<typeof server>[]) => servers.map(({ key }) => assignLabels(servers).get(key)!);

  it('uses the id for both, however long', () => {
    assert.deepEqual(named(server('a-long-and-only-server'), server('db')), [
      { label: 'a-long-and-only-server', route: 'a-long-and-only-server' },
      { label: 'db', route: 'db' },
    ]);
  });

  it("adds the folder's name when two folders use one id", () => {
    assert.deepEqual(
      named(server('db', '/w/api'), server('db', '/w/web')).map(({ route }) => route),
      ['db-api', 'db-web'],
    );
  });

  it('tells folders of one name apart, and leaves an id that looks like a label alone', () => {
    const labels = named(server('db-api'), server('db', '/a/api'), server('db', '/b/api')).map(({ label }) => label);
    assert.equal(labels[0], 'db-api');
    assert.equal(new Set(labels).size, 3);
  });

  it('shortens only the routes that the editor would cut alike, and keeps their ends readable', () => {
    const [prod, test, other] = named(server('company-tools-prod'), server('company-tools-test'), server('other'));
    assert.match(prod!.route, /^ct-prod-\w{4}$/);
    assert.match(test!.route, /^ct-test-\w{4}$/);
    assert.deepEqual([prod!.label, other!.route], ['company-tools-prod', 'other']);
  });

  it('never lets two tools collide in the editor, in any order of servers', () => {
    const id = fc.oneof(
      awkward,
      awkward.map((tail) => `company-tools${tail}`),
    );
    const servers = fc.uniqueArray(
      fc.tuple(id, fc.constantFrom('/a/app', '/b/app', '/c/b')).map((pair) => server(...pair)),
      { selector: ({ key }) => key },
    );
    fc.assert(
      fc.property(servers, (list) => {
        const assigned = assignLabels(list);
        const tools = ['a', 'b', '_a', 'a_a', 'b_a', 'a_b', 'x'.repeat(44)];
        const offered = [...assigned.values()].flatMap(({ route }) => tools.map((tool) => inEditor(route, tool)));
        assert.equal(new Set(offered).size, list.length * tools.length);
        assert.equal(new Set([...assigned.values()].map(({ label }) => label)).size, list.length);
        assert.deepEqual(assignLabels(list.toReversed()), assigned);
      }),
      SEEDED,
    );
  });
});
