import type { Entry, Library } from '../../contracts/messages/resources';
import { failure } from '../../contracts/problem';
import type { ServerStatus } from '../../contracts/status';
import type { EditorContext } from '../context';
import { pickOne } from '../pick';
import { showView } from '../sidebar/navigation';
import type { ResourceFiles } from './documents';
import { openResource, withProgress } from './open';

export async function chooseResource(
  context: EditorContext,
  files: ResourceFiles,
  server: ServerStatus,
  uri: unknown,
): Promise<void> {
  if (typeof uri === 'string') return openResource(context, files, server.key, uri);
  const library = await libraryOf(context, server);
  const entry = await pickEntry('Open Resource', server, [...library.resources, ...library.templates], library.notices);
  if (!entry) return;
  if (library.resources.includes(entry)) await openResource(context, files, server.key, entry.id);
  else await showView({ view: 'resources', serverKey: server.key, template: entry.id });
}

export async function choosePrompt(context: EditorContext, server: ServerStatus, name: unknown): Promise<void> {
  const pick = async (): Promise<string | undefined> => {
    const { prompts, notices } = await libraryOf(context, server);
    return (await pickEntry('Preview Prompt', server, prompts, notices))?.id;
  };
  const prompt = typeof name === 'string' ? name : await pick();
  if (prompt !== undefined) await showView({ view: 'resources', serverKey: server.key, prompt });
}

async function libraryOf({ workspace }: EditorContext, { key, label }: ServerStatus): Promise<Library> {
  const { ServerLibrary } = await import('../../gateway/browsing/library');
  return withProgress(`the lists of ${label}`, (signal) => new ServerLibrary(workspace, key, signal).list());
}

async function pickEntry(
  title: string,
  { label, problem }: ServerStatus,
  entries: readonly Entry[],
  [notice]: readonly string[],
): Promise<Entry | undefined> {
  if (entries.length === 0) throw failure('unavailable', notice ?? problem?.message ?? `${title}: ${label} has none.`);
  return pickOne(entries, { title, placeHolder: notice, matchOnDescription: true }, (entry) => ({
    label: entry.title,
    description: entry.id === entry.title ? undefined : entry.id,
    detail: entry.description,
  }));
}
