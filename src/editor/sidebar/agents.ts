import * as vscode from 'vscode';
import type { ClientSetup } from '../../agentSetup/clientSetup';
import { liveConnections } from '../../agentSetup/connections';
import { watchFile } from '../../config/watch';
import { CLIENT_IDS, type ClientId } from '../../contracts/agents';
import type { Event } from '../../contracts/events';
import type { agentsMessages } from '../../contracts/messages/agents';
import { failure } from '../../contracts/problem';
import { installationOf } from '../agents/installation';
import { keepLauncher } from '../agents/launcher';
import { isTurnedOn } from '../agents/setting';
import { ensureTurnedOn, turnOn } from '../agents/turnOn';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';

const POLL_MS = 1_000;

/** No event tells that a connection's process was killed. */
const onPoll: Event<void> = (listener) => {
  const timer = setInterval(listener, POLL_MS);
  return { dispose: () => clearInterval(timer) };
};

export function agentsHandlers(context: EditorContext): Handlers<typeof agentsMessages> {
  // It needs the parsers of other clients' files, which the other views can do without.
  const setupOf = async (id: ClientId): Promise<ClientSetup> =>
    new (await import('../../agentSetup/clientSetup')).ClientSetup(id, installationOf(context));
  const setups = (): Promise<ClientSetup[]> => Promise.all(CLIENT_IDS.map(setupOf));
  return {
    'agents.clients': async (_params, call) => {
      const onFileChanges = (await setups()).map(
        ({ path }): Event<void> =>
          (listener) =>
            watchFile(path, listener),
      );
      const { onDidChangeConfiguration, onDidChangeWorkspaceFolders } = vscode.workspace;
      await live(call, [...onFileChanges, onDidChangeConfiguration, onDidChangeWorkspaceFolders], async () => ({
        clients: await Promise.all((await setups()).map((setup) => setup.status())),
        isTurnedOn: isTurnedOn(),
      }));
    },
    'agents.connections': (_params, call) =>
      live(call, [onPoll], () => liveConnections(context.extension.globalStorageUri.fsPath)),
    'agents.preview': async ({ client, action }) => (await setupOf(client)).preview(action),
    'agents.apply': async ({ client, action, token, turnsOn }) => {
      if (action === 'connect') {
        if (turnsOn) await turnOn();
        if (!(await ensureTurnedOn())) throw failure('cancelled', 'Cancelled.');
        await keepLauncher(context);
      }
      return { backup: await (await setupOf(client)).apply(action, token) };
    },
    'agents.turnOn': async () => void (await ensureTurnedOn()),
  };
}
