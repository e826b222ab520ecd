import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import type { CatalogEntry } from '../../../src/contracts/catalog';
import { CatalogPublisher, entryOf, McpRegistry } from '../../support/catalogSources';
import { NpmRegistry, type Published } from '../../support/npmRegistry';
import { seriousViolations } from './accessibility';
import { useEditor } from './editor';
import { writeFiles } from './profile';

export function npmEntryOf(
  id: string,
  { spec, integrity }: Pick<Published, 'spec' | 'integrity'>,
  env?: Record<string, string>,
) {
  return entryOf(id, { command: 'npx', args: ['-y', spec], env }, { provenance: { integrity } });
}

/** An editor with the sidebar open, whose npm, signed catalog and MCP registry are all on loopback. */
export function useCatalogView(teamEntries: (npm: NpmRegistry) => CatalogEntry[] | Promise<CatalogEntry[]>) {
  const [npm, publisher, registry] = [new NpmRegistry(), new CatalogPublisher(), new McpRegistry()];
  const editor = useEditor(async () => {
    await Promise.all([npm.start(), publisher.start(), registry.start()]);
    publisher.publish(await teamEntries(npm));
    return { settings: { 'patchbay.catalogs': [publisher.setting], 'patchbay.registryUrl': registry.url } };
  });
  let frame: FrameLocator;
  before(async () => {
    writeFiles(editor.profile.home, { '.npmrc': npm.npmrc(join(editor.profile.home, 'npm-cache')) });
    frame = await editor.sidebar();
  });
  after(() => Promise.all([npm.stop(), publisher.stop(), registry.stop()]));

  const view = (): Locator => frame.locator('body');
  const item = (name: string) => view().getByRole('listitem', { name, exact: true });
  return {
    editor,
    npm,
    publisher,
    registry,
    view,
    item,
    button: (name: string | RegExp) => view().getByRole('button', { name }),
    search: (text: string) => view().getByRole('textbox', { name: 'Search the catalog' }).fill(text),
    /** Waits for it. */
    status: (name: string, text: string) => item(name).getByRole('status').filter({ hasText: text }).waitFor(),
    configText: () => readFileSync(join(editor.workspace, '.patchbay', 'mcp.json'), 'utf8'),
    /** Keeps a screenshot, and has axe-core check the view. */
    look: async (name: string) => {
      await editor.screenshot(`catalog/${name}`, 'sidebar');
      assert.deepEqual(await seriousViolations(frame), []);
    },
  };
}
