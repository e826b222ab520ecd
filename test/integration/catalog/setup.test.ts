import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { savedServers } from '../../../src/catalog/installed';
import { rowOf } from '../../../src/catalog/rows';
import { SetupForm } from '../../../src/catalog/setup';
import type { Listing } from '../../../src/contracts/catalog';
import { listingOf } from '../../support/catalogSources';
import { stdioServer, until } from '../../support/servers';
import { useWindows, type TestWindowOptions, type TestWindow } from '../../support/testWindow';
import { TestCatalog } from './support';

const FOLDER = { name: 'folder', label: 'Folder', kind: 'folder', required: true } as const;
const KEY = { name: 'key', label: 'Key', kind: 'secret', required: true } as const;
const files = listingOf(
  'files',
  { command: 'npx', args: ['-y', 'files@1.0.0', '${setup:folder}'] },
  { setup: [FOLDER] },
);

describe("setting up a catalog's server", () => {
  const startWindow = useWindows();
  let t: TestWindow;
  let catalog: TestCatalog;

  async function start(options: TestWindowOptions = {}) {
    t = await startWindow({ approve: false, ...options });
    catalog = new TestCatalog(t);
  }
  const entryOf = (id: string) => t.workspace.edits.read(t.key(id))?.entry;
  const row = (listing: Listing) =>
    rowOf(listing, { scope: t.scope, servers: savedServers(t.workspace), jobs: [], lookedUp: new Map() });
  const answering = async <T>(job: Promise<T>, values: Record<string, string>) =>
    (await Promise.all([job, catalog.fillIn(values), catalog.answer('approval', false)]))[0];

  it('refuses a folder that is not there, however it is written', async () => {
    await start({ servers: { files: { command: 'npx', args: ['-y', 'files@1.0.0', '.'] } } });
    mkdirSync(join(t.folder, 'docs'));
    writeFileSync(join(t.folder, 'file'), '');
    const form = new SetupForm(files.entry, savedServers(t.workspace)[0]!);
    const errorFor = async (folder: string) => (await form.errorsIn({ folder })).folder;

    assert.equal(
      await errorFor('nope'),
      `There is no folder at ${join(t.folder, 'nope')}. Create it, or choose another.`,
    );
    for (const folder of ['./nope', '${workspaceFolder}/nope', '~/no-such-folder-here', 'file', '${env:PATH}/nope']) {
      assert.match((await errorFor(folder)) ?? '', /There is no folder/, folder);
    }
    for (const folder of ['docs', '.', '${workspaceFolder}/docs', '~', t.folder, '${env:SET_IN_AN_ENV_FILE}']) {
      assert.equal(await errorFor(folder), undefined, folder);
    }
  });

  it('adds another server of an installed entry, and configures each by itself', async () => {
    await start();
    for (const name of ['a', 'b', 'c']) mkdirSync(join(t.folder, name));
    const folders = () => ['files', 'files-2'].map((id) => entryOf(id)?.args?.at(-1));
    await answering(catalog.install(files), { folder: 'a' });
    assert.equal((await catalog.install(files)).id, 'files');

    await answering(catalog.install(files, undefined, { another: true }), { folder: 'b' });
    assert.deepEqual(folders(), ['a', 'b']);
    const { installed, others } = row(files);
    assert.deepEqual([installed?.key, others?.map(({ key }) => key)], [t.key('files'), [t.key('files-2')]]);

    await answering(catalog.installer.setUp(files, t.key('files-2')), { folder: 'c' });
    assert.deepEqual(folders(), ['a', 'c']);

    const third = assert.rejects(catalog.install(files, undefined, { another: true }), /Cancelled/);
    (await catalog.at('setup')).cancel();
    await third;
    assert.deepEqual([folders(), entryOf('files-3')], [['a', 'c'], undefined]);
  });

  it('leaves a server off that was switched off, and switches on one that waited for its answers', async () => {
    await start();
    const server = stdioServer();
    const listing = listingOf('notes', { ...server.entry, env: { KEY: '${secret:key}' } }, { setup: [KEY] });
    await Promise.all([catalog.install(listing), catalog.answer('setup', false)]);
    assert.equal(row(listing).installed?.isUnfinished, true);
    const finished = await answering(catalog.installer.setUp(listing, t.key('notes')), { key: 'first-key-0123' });
    assert.equal(finished.enabled, true);

    await t.workspace.edits.setEnabled(t.key('notes'), false);
    assert.deepEqual([row(listing).installed?.isUnfinished, row(listing).installed?.canSetUp], [false, true]);
    const configuring = catalog.installer.setUp(listing, t.key('notes'));
    await catalog.fillIn({ key: 'second-key-0123' });
    assert.equal((await configuring).state, 'disabled');
    assert.deepEqual(server.pids(), []);
  });

  describe('and cancelling, in a project with no config', () => {
    async function begin(listing = files) {
      const ended = assert.rejects(catalog.install(listing), /Cancelled/);
      const job = await until(() =>
        catalog.installer.jobs().find((each) => each.listing === listing && each.status.step.stage === 'setup'),
      );
      return () => (job.cancel(), ended);
    }

    it('leaves nothing, also after two installs at once', async () => {
      await start();
      await (
        await begin()
      )();
      assert.deepEqual(readdirSync(t.folder), []);
      assert.ok(t.workspace.overview().files.every(({ layers }) => layers.every(({ exists }) => !exists)));

      const cancels = [await begin(), await begin(listingOf('other', { command: 'x' }, { setup: [KEY] }))];
      for (const cancel of cancels) await cancel();
      assert.deepEqual(readdirSync(t.folder), []);
    });

    it('keeps a folder or an empty file that was there, and a comment that was added', async () => {
      await start();
      const { configPath } = t.scope;
      mkdirSync(dirname(configPath));
      await (
        await begin()
      )();
      assert.deepEqual(readdirSync(dirname(configPath)), []);

      const cancel = await begin();
      await t.write(`// mine\n${readFileSync(configPath, 'utf8')}`);
      await cancel();
      assert.match(readFileSync(configPath, 'utf8'), /mine/);

      await t.write({});
      await (
        await begin()
      )();
      assert.ok(existsSync(configPath));
    });
  });
});
