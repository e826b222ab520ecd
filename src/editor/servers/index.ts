import * as vscode from 'vscode';
import { USER_SCOPE_ID } from '../../contracts/identity';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import type { Logs } from '../logs';
import { showView } from '../sidebar/navigation';
import type * as Actions from './actions';
import { watchAttention } from './attention';
import { textDocuments } from './documents';
import { offeredFixes } from './offeredFixes';

const actions = (): Promise<typeof Actions> => import('./actions');

export function registerServers(context: EditorContext, logs: Logs): vscode.Disposable {
  const { workspace } = context;
  const commands = registerCommands(context, {
    'patchbay.addServer': () => showView({ view: 'editor' }),
    'patchbay.approve': {
      among: ({ approval }) => approval,
      run: async (server) => (await actions()).approve(context, server),
    },
    'patchbay.approveAll': async () => (await actions()).approveAll(context),
    'patchbay.enable': { among: ({ enabled }) => !enabled, run: ({ key }) => workspace.edits.setEnabled(key, true) },
    'patchbay.disable': { among: ({ enabled }) => enabled, run: ({ key }) => workspace.edits.setEnabled(key, false) },
    'patchbay.restart': { among: ({ enabled }) => enabled, run: ({ key }) => workspace.restart(key) },
    'patchbay.refreshTools': { among: ({ offer }) => offer, run: ({ key }) => workspace.refreshTools(key) },
    'patchbay.remove': { run: async (server) => (await actions()).remove(context, server) },
    'patchbay.setSecret': {
      among: ({ secrets }) => secrets.length > 0,
      run: async (server, name) => (await actions()).setSecret(context, server, name),
    },
    'patchbay.openConfig': async (name) => (await actions()).openScope(context, name),
    'patchbay.openUserConfig': async () => (await actions()).openScope(context, USER_SCOPE_ID),
    'patchbay.showLog': { run: ({ label }) => logs.show(label) },
    'patchbay.copyError': {
      among: ({ problem }) => problem,
      run: async (server) => (await actions()).copyError(server),
    },
    'patchbay.fix': {
      among: (server) => offeredFixes(server).length > 0,
      run: async (server, fix) => (await actions()).fixServer(context, server, fix),
    },
    'patchbay.switchTools': { run: async (server) => (await actions()).switchTools(context, server) },
    'patchbay.setExposure': { run: async (server) => (await actions()).setOption(context, server, 'exposure') },
    'patchbay.setStart': { run: async (server) => (await actions()).setOption(context, server, 'start') },
    'patchbay.setPermission': { run: async (server, tool) => (await actions()).setPermission(context, server, tool) },
    'patchbay.reviewToolChanges': {
      among: ({ changedTools }) => changedTools > 0,
      run: async (server) => (await actions()).reviewToolChanges(context, server),
    },
    'patchbay.resetSampling': { run: ({ key }) => workspace.trust.resetSampling(key) },
    'patchbay.chooseSamplingModel': async () => (await import('../questions/models')).chooseModel(),
    'patchbay.openResult': async (callId) => (await actions()).openResult(context, callId),
    'patchbay.clearActivity': async () => {
      await workspace.followHistory();
      workspace.activity.clear();
    },
  });
  return vscode.Disposable.from(commands, textDocuments.register(), watchAttention(context));
}
