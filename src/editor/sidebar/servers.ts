import * as vscode from 'vscode';
import { memoEach } from '../../contracts/memo';
import type { ServerRow, serversMessages } from '../../contracts/messages/servers';
import { failure, messageOf } from '../../contracts/problem';
import type { ServerStatus } from '../../contracts/status';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';
import { layersHandlers } from './layers';

export function serversHandlers(context: EditorContext): Handlers<typeof serversMessages> {
  const { workspace } = context;
  return {
    ...layersHandlers(context),

    'servers.list': (_params, call) =>
      live(call, [workspace.onDidChangeAny], () => ({
        servers: workspace.servers().map(rowOf),
        overview: workspace.overview(),
      })),

    'servers.approve': async ({ shown }) => {
      const outcomes = await Promise.allSettled(shown.map(({ key, hash }) => workspace.trust.approve(key, hash)));
      const refusals = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? messageOf(outcome.reason) : []));
      if (refusals.length > 0) throw failure('approval', [...new Set(refusals)].join('\n'));
    },

    'servers.setEnabled': ({ key, enabled }) => workspace.edits.setEnabled(key, enabled),

    'servers.fix': async ({ key, fix }) => void (await vscode.commands.executeCommand('patchbay.fix', key, fix)),

    'servers.openNoticeSetting': async ({ noticeId }) => {
      const notice = workspace.overview().notices.find(({ id }) => id === noticeId);
      await vscode.commands.executeCommand('workbench.action.openSettings', notice?.setting ?? 'patchbay');
    },

    'sandbox.denials': ({ key }, call) =>
      live(call, [workspace.onDidChangeAny], () => workspace.server(key)?.sandbox?.denials ?? []),

    'sandbox.allow': ({ key, ...denial }) => workspace.sandboxing.allow(key, denial, true),

    'sandbox.dismiss': ({ key }) => workspace.sandboxing.dismissDenials(key),

    'sandbox.runWith': ({ key }) => workspace.sandboxing.runWith(key),

    'shell.command': async ({ command, args }) => void (await vscode.commands.executeCommand(command, ...args)),

    'shell.copy': ({ text }) => vscode.env.clipboard.writeText(text),
  };
}

export const rowOf = memoEach(({ offer, expected: _expected, ...status }: ServerStatus): ServerRow => ({
  ...status,
  isOffered: offer !== undefined,
}));
