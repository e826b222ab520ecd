import * as vscode from 'vscode';
import type { Event } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import type { resourcesMessages, Source } from '../../contracts/messages/resources';
import type { ServerStatus } from '../../contracts/status';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';

/** It needs the SDK, which the other views can do without. */
const library = (): Promise<typeof import('../../gateway/browsing/library')> =>
  import('../../gateway/browsing/library');

export function resourcesHandlers({ workspace }: EditorContext): Handlers<typeof resourcesMessages> {
  const open = async (key: ServerKey, uri: string): Promise<void> => {
    await vscode.commands.executeCommand('patchbay.openResource', key, uri);
  };
  return {
    'resources.sources': (_params, call) => {
      const changes = new Map<ServerKey, number>();
      const onListChange: Event<void> = (listener) =>
        workspace.features.onNotification(({ key, notification }) => {
          if (!notification.method.endsWith('/list_changed')) return;
          changes.set(key, (changes.get(key) ?? 0) + 1);
          listener();
        });
      return live(call, [workspace.onDidChangeAny, onListChange], () =>
        workspace.servers().flatMap((server) => sourceOf(server, changes.get(server.key) ?? 0)),
      );
    },
    'resources.library': async ({ key }, { signal }) =>
      new (await library()).ServerLibrary(workspace, key, signal).list(),
    'resources.open': ({ key, id }) => open(key, id),
    'resources.openTemplate': async ({ key, id, values }) =>
      open(key, (await import('../../gateway/browsing/uriTemplate')).expandTemplate(id, values)),
    'resources.previewPrompt': async ({ key, id, values }, { signal }) =>
      new (await library()).ServerLibrary(workspace, key, signal).previewPrompt(id, values),
    'resources.complete': async ({ key, kind, id, argument, values }, { signal }) =>
      new (await library()).ServerLibrary(workspace, key, signal).complete(kind, id, argument, values),
  };
}

function sourceOf({ key, label, state, offer }: ServerStatus, changes: number): Source[] {
  if (!offer?.capabilities.resources && !offer?.capabilities.prompts) return [];
  const completes = offer.capabilities.completions !== undefined;
  return [{ key, label, isIdle: state === 'idle', isConnected: state === 'connected', completes, changes }];
}
