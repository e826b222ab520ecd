import assert from 'node:assert/strict';
import fc from 'fast-check';
import { chooseExposure, type ServerCost } from '../../../src/tools/exposure';

const searched = (servers: ServerCost[], setting: 'auto' | 'direct' | 'search' = 'auto') =>
  [...chooseExposure(servers, setting)].flatMap(([key, exposure]) => (exposure === 'search' ? key : [])).sort();
const server = (key: string, toolCount: number, tokens: number, exposure?: ServerCost['exposure']) => ({
  key,
  toolCount,
  tokens,
  exposure,
});

describe('exposure', () => {
  it('keeps 80 tools direct, and moves the costliest server at 81', () => {
    assert.deepEqual(searched([server('a', 50, 100), server('b', 30, 900)]), []);
    assert.deepEqual(searched([server('a', 51, 100), server('b', 30, 900)]), ['b']);
  });

  it('moves a server that could never fit, and no other with it', () => {
    assert.deepEqual(searched([server('many', 130, 100), server('costly', 5, 9000)]), ['many']);
  });

  it("lets a server's own choice hold, and counts its tools", () => {
    assert.deepEqual(searched([server('a', 79, 9000, 'direct'), server('b', 2, 1), server('empty', 0, 0)]), ['b']);
    assert.deepEqual(searched([server('a', 1, 1, 'direct'), server('b', 1, 1)], 'search'), ['b']);
    assert.deepEqual(searched([server('a', 500, 1), server('b', 1, 1, 'search')], 'direct'), ['b']);
  });

  it('stays within the limit, ignores order, and moves no server back as others connect', () => {
    const costs = fc
      .array(fc.tuple(fc.nat(100), fc.nat(5)))
      .map((list) => list.map((cost, index) => server(`s${index}`, ...cost)));
    fc.assert(
      fc.property(costs, (servers) => {
        const moved = searched(servers);
        assert.ok(servers.reduce((sum, { key, toolCount }) => sum + (moved.includes(key) ? 0 : toolCount), 0) <= 80);
        assert.deepEqual(searched(servers.toReversed()), moved);
        for (const key of searched(servers.slice(1))) assert.ok(moved.includes(key));
      }),
      { seed: 7, numRuns: 300 },
    );
  });
});
