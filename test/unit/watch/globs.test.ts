import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { Globs } from '../../../src/pool/watch/globs';

const folder = resolve('/work [1]/app');

/** The patterns; files that count and that do not; folders that are entered and that are not. */
const CASES: [string, string, string, string, string][] = [
  ['src/**/*.ts', 'src/a.ts src/x/.y/a.ts', 'a.ts src/a.js src/node_modules/a.ts', '. src src/x/y', 'lib src/.git'],
  ['*.py', 'a.py .b.py', 'x/a.py', '.', 'x'],
  ['src/*/index.js', 'src/a/index.js', 'src/index.js src/a/b/index.js', 'src/a', 'src/a/b'],
  ['lib server.js', 'lib/a/b.c server.js', 'libs/a lib/.b.swp lib/a~ lib/__pycache__/a', 'lib/a', 'libs'],
  ['{src,lib}/**', 'src/a lib/x/a', 'docs/a', 'src/x lib', 'docs'],
  ['{a/b,c}/*.js', 'a/b/x.js c/x.js', 'a/x.js', 'a a/b c', 'node_modules'],
  ['** !**/*.test.ts !dist/** !**/gen', 'a.ts', 'x/a.test.ts dist/a x/gen/a', 'x', 'dist x/gen .patchbay .venv'],
  ['**/* !docs/*', 'a docs/x/a', 'docs/a', 'docs', '.git'],
  [
    'node_modules/mine/** **/.venv/*.pth',
    'node_modules/mine/a x/.venv/a.pth',
    'node_modules/b/a',
    'x/.venv',
    'node_modules/b',
  ],
  ['app/(group)/*.ts', 'app/(group)/a.ts', 'app/group/a.ts', 'app/(group)', 'app/group'],
  ['../shared/*.ts', '../shared/a.ts', 'a.ts ../a.ts', '../shared', '../other'],
];

describe('the globs of a watched server', () => {
  for (const [patterns, files, otherFiles, folders, otherFolders] of CASES) {
    it(`reads ${patterns}`, () => {
      const globs = new Globs({ folder, patterns: patterns.split(' ') });
      const among = (names: string, test: (path: string) => boolean) =>
        names
          .split(' ')
          .filter((name) => test(resolve(folder, name)))
          .join(' ');
      assert.equal(
        among(`${files} ${otherFiles}`, (path) => globs.hasFile(path)),
        files,
      );
      assert.equal(
        among(`${folders} ${otherFolders}`, (path) => globs.needsFolder(path)),
        folders,
      );
    });
  }
});
