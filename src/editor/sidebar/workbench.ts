import type { Route } from '../../contracts/messages';
import type { workbenchMessages } from '../../contracts/messages/workbench';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';
import { showView } from './navigation';
import { rowOf } from './servers';

export function workbenchHandlers({ workspace }: EditorContext): Handlers<typeof workbenchMessages> {
  return {
    'workbench.server': ({ serverKey }, call) =>
      live(call, [workspace.onDidChange], () => {
        const server = workspace.server(serverKey);
        return server ? rowOf(server) : null;
      }),

    'workbench.showInSidebar': (route) => showView(route as Route),
  };
}
