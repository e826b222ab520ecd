import assert from 'node:assert/strict';
import { foldPaths } from '../../src/contracts/pathFolds';

describe('folding paths', () => {
  const folds = [
    { path: '/home/me/a+b (1)', short: '…/a+b (1)' },
    { path: '/home/me', short: '~' },
    { path: 'C:\\Users\\me', short: '~' },
  ];
  for (const [text, folded] of [
    ['node "/home/me/a+b (1)/x.js" --root=/home/me', 'node "…/a+b (1)/x.js" --root=~'],
    ['/home/me, /home/me/../you', '~, ~/../you'],
    ['C:\\Users\\me\\x', '~\\x'],
    [
      '/home/me2/x /home/me.evil "/home/me too" /tmp/home/me/x',
      '/home/me2/x /home/me.evil "/home/me too" /tmp/home/me/x',
    ],
  ] as const) {
    it(text, () => assert.equal(foldPaths(text, folds), folded));
  }
});
