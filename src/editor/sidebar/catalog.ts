import * as vscode from 'vscode';
import type { Job } from '../../catalog/job';
import type { catalogMessages } from '../../contracts/messages/catalog';
import { updateAndReview } from '../catalog/commands';
import { catalogOf } from '../catalog/services';
import type { EditorContext } from '../context';
import { pickPath } from '../pickPath';
import { live, type Call, type Handlers } from './channel';

export function catalogHandlers(context: EditorContext): Handlers<typeof catalogMessages> {
  const catalog = catalogOf(context);
  const jobWith = (jobId: string): Job | undefined => catalog.installer.jobs().find(({ id }) => id === jobId);

  /** Shows the kept copies at once, and newer ones as they arrive. */
  const follow = async <Value>(call: Call<Value>, read: () => Value | Promise<Value>): Promise<void> => {
    await catalog.catalogs.load();
    void catalog.catalogs.refresh();
    return live(call, catalog.events, read);
  };

  return {
    'catalog.page': async (filter, call) => {
      await catalog.checkMachine();
      return follow(call, () => catalog.page(filter));
    },
    'catalog.sandboxOffer': ({ key }, call) =>
      follow(call, async () => {
        const listing = await catalog.sandboxOffer(key);
        return { offer: listing && { ref: listing.ref, name: listing.entry.name } };
      }),
    'catalog.updates': (_params, call) =>
      follow(call, () => Object.fromEntries(Array.from(catalog.updates(), ([key, { version }]) => [key, version]))),

    'catalog.install': async ({ ref, scopeId, another }) =>
      void (await catalog.install(catalog.listing(ref), scopeId, { another })),
    'catalog.setUp': async ({ ref, key }) => void (await catalog.installer.setUp(catalog.listing(ref), key)),
    'catalog.update': ({ ref, key }) => updateAndReview(context, catalog.listing(ref), key),
    'catalog.sandbox': async ({ ref, key }) => void (await catalog.installer.sandbox(catalog.listing(ref), key)),
    'catalog.answer': ({ jobId, stage, ...answer }) => jobWith(jobId)?.answer(stage, answer),
    'catalog.cancel': ({ jobId }) => jobWith(jobId)?.cancel(),

    'catalog.pickPath': ({ kind }) => pickPath(kind, { defaultUri: vscode.workspace.workspaceFolders?.[0]?.uri }),

    'catalog.refresh': () => catalog.catalogs.refresh({ force: true }),
    'catalog.searchRegistry': ({ query }) => catalog.registry.search(query),
    'catalog.moreFromRegistry': () => catalog.registry.more(),
    'catalog.lookUp': ({ ref }) => catalog.lookUp(catalog.listing(ref)),
    'catalog.openHomepage': async ({ ref }) => {
      const { homepage, provenance } = catalog.listing(ref).entry;
      const link = homepage ?? provenance?.repository;
      if (link) await vscode.env.openExternal(vscode.Uri.parse(link, true));
    },
  };
}
