import assert from 'node:assert/strict';
import { wordMatcher } from '../../src/contracts/wordMatcher';

describe('a search box', () => {
  const NAMES = ['read_file', 'readFile', 'read-file', 'write_file', 'the menu', 'echo'];
  const found = (query: string) => NAMES.filter(wordMatcher(query));

  for (const query of ['readFile', 'read_file', 'READ-FILE', 'read.file', 'file  read']) {
    it(`finds every spelling of a name by "${query}"`, () => assert.deepEqual(found(query), NAMES.slice(0, 3)));
  }

  it('joins no separate words, and takes a lone sign as written', () => {
    assert.deepEqual([found('theme'), found('_'), found(' ')], [[], ['read_file', 'write_file'], NAMES]);
  });
});
