import assert from 'node:assert/strict';
import { useWindows } from '../../support/testWindow';
import { fileOf, Page } from './page';

const DEV = {
  watch: ['src/**/*.ts', '!**/*.test.ts', '${workspaceFolder}/keys/token-*.json'],
  debug: { type: 'debugpy', debugpyPath: '.venv/bin/debugpy', unknownToPatchbay: 1 },
};

describe("a server's dev field in the form", () => {
  const startWindow = useWindows();
  const EDITS: Record<string, (page: Page) => unknown> = {
    'a changed field': (page) => page.set({ fields: { ...page.form.fields, args: ['other.py'] } }),
    'a new name': (page) => page.set({ id: 'renamed' }),
    'an edit in the JSON view': (page) => page.editJson((entry) => (entry.args = ['other.py'])).switchView(),
    'a paste': (page) => page.paste('python3 other.py'),
    'a change to remote': (page) =>
      page.set({ kind: 'remote', fields: { ...page.form.fields, url: 'http://127.0.0.1:1/mcp' } }),
  };

  for (const [what, edit] of Object.entries(EDITS)) {
    it(`is kept through ${what}`, async () => {
      const t = await startWindow({ servers: { s: { command: 'python', args: ['s.py'], dev: DEV } }, approve: false });
      const [before, page] = [fileOf(t), new Page(t, 's')];
      await edit(page);
      await page.save();
      assert.notEqual(fileOf(t), before);
      assert.deepEqual(JSON.parse(fileOf(t)).mcpServers[page.form.id].dev, DEV);
    });
  }
});
