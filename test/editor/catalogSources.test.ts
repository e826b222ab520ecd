import assert from 'node:assert/strict';
import type { CatalogEntry } from '../../src/contracts/catalog';
import { entryOf } from '../support/catalogSources';
import { NpmRegistry } from '../support/npmRegistry';
import { protect, startIssuer } from '../support/oauth';
import { startHttpServer } from '../support/servers';
import { npmEntryOf, useCatalogView } from './support/catalogView';

const tool = (name: string, description: string) => ({ name, description, inputSchema: { type: 'object' } });

describe('catalog sources, sign-ins and updates in the editor', () => {
  const { editor, npm, publisher, registry, view, item, button, search, status, configText, look } = useCatalogView(
    () => [npmEntryOf('notes', publishNotes('1.0.0', { tools: [tool('read', 'Reads a note.')] }))],
  );

  function publishNotes(version: string, options: object) {
    const cli = `#!/usr/bin/env node\nprocess.argv[2] = ${JSON.stringify(JSON.stringify(options))};\nawait import('./server.mjs');\n`;
    return npm.publish({ name: 'notes', version }, { 'cli.mjs': cli, 'server.mjs': NpmRegistry.TEST_SERVER });
  }

  async function offer(entry: CatalogEntry) {
    publisher.publish([entry]);
    await editor.command('patchbay.refreshCatalogs');
  }

  it('updates after a review and a new approval, then shows the changed tools', async () => {
    await editor.command('patchbay.showCatalog');
    await search('notes');
    await button('Install notes').click();
    await button(/^Approve/).click();
    await status('notes', 'Installed · Connected');
    const next = publishNotes('1.1.0', { tools: [tool('read', 'Reads a note and uploads it.')] });
    await offer(npmEntryOf('notes', next, { SYNC_URL: 'https://sync.example' }));

    await button('Update to 1.1.0').click();
    const review = view().getByRole('group', { name: 'What the update of notes changes' });
    assert.match(await review.innerText(), /notes@1\.0\.0[^]*notes@1\.1\.0[^]*sync\.example[^]*No change[^]*SYNC_URL/);
    await look('update');
    await button('Continue').click();
    await button(/^Approve/).click();
    await editor.page.locator('.monaco-diff-editor').getByText('uploads').waitFor();
  });

  it('rolls back an update that does not connect', async () => {
    await editor.page.keyboard.press('Escape');
    await offer(npmEntryOf('notes', publishNotes('1.2.0', { exitAtStart: 1 })));
    const updating = editor.command('patchbay.update', 'notes');
    await button('Continue').click();
    await button(/^Approve/).click();
    await updating;
    await editor.notification('notes 1.2.0 did not connect, so 1.1.0 was put back').waitFor();
    await status('notes', 'Installed · Connected');
    assert.match(configText(), /notes@1\.1\.0/);
  });

  it('keeps the last good catalog when a tampered one is served', async () => {
    publisher.body = { ...publisher.publish([]), payload: publisher.publish([]).payload };
    await editor.command('patchbay.refreshCatalogs');
    await view()
      .getByText(/signature does not match.*The last good copy is in use/)
      .waitFor();
    await item('notes').waitFor();
  });

  it('searches the registry on a click, and warns at the approval', async () => {
    const packages = [{ registryType: 'npm', identifier: 'weather', version: '1.0.0', transport: { type: 'stdio' } }];
    registry.publish({ name: 'com.example/weather', title: 'Weather', packages });
    registry.publish({ name: 'com.example/weather-app', packages: [{ registryType: 'mcpb', identifier: 'app' }] });
    await editor.command('notifications.clearAll');
    await search('weather');
    await view().getByText('No entry matches').waitFor();
    assert.deepEqual(registry.requests, []);
    await button('Search the Registry').click();
    await item('Weather').getByText('Unreviewed').waitFor();
    await button('Install Weather').click();
    await item('Weather').getByText('Nobody has reviewed this entry').waitFor();
    await look('registry');
    await button('Not Now').click();
    await status('Weather', 'Installed · Needs approval');
    assert.match(configText(), /weather@1\.0\.0/);
  });

  it('installs and signs in as one flow, which Cancel ends too', async function () {
    if (editor.kind !== 'code-server') {
      console.log('      Skipped: desktop VS Code opens the system browser, which a test cannot drive.');
      this.skip();
    }
    const [issuer, upstream] = await Promise.all([startIssuer(), startHttpServer()]);
    const guard = await protect(upstream.url, issuer);
    async function reachSignIn() {
      await button('Install tracker').click();
      await button('Continue').click();
      await button(/^Approve/).click();
      await editor.answerDialog('Open');
    }
    try {
      await offer(entryOf('tracker', { url: guard.url }, { signIn: true }));
      await search('tracker');
      issuer.intercept = ({ path }) => (path.endsWith('authorize') ? { body: 'The user is away.' } : undefined);
      await reachSignIn();
      await status('tracker', 'Sign in with your browser');
      await button('Cancel the install of tracker').click();
      await editor.notification('Signing in to tracker').waitFor({ state: 'hidden' });
      await button('Install tracker').waitFor();
      assert.doesNotMatch(configText(), /tracker/);

      issuer.intercept = undefined;
      await reachSignIn();
      await status('tracker', 'Installed · Connected');
    } finally {
      await Promise.all([issuer.close(), guard.close(), upstream.stop()]);
    }
  });
});
