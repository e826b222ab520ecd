import assert from 'node:assert/strict';
import fc from 'fast-check';
import { grouped } from '../../src/contracts/text';

describe('a grouped number', () => {
  it('reads as in the English locale', () => {
    const amounts = fc.oneof(fc.nat(), fc.maxSafeNat());
    fc.assert(
      fc.property(amounts, (amount) => assert.equal(grouped(amount), amount.toLocaleString('en-US'))),
      { seed: 1, examples: [[0], [999], [1000], [100_000], [1234.5], [0.125]] },
    );
  });
});
