import * as vscode from 'vscode';
import type { Event } from '../../contracts/events';
import type { ServerKey } from '../../contracts/identity';
import type { Route } from '../../contracts/messages';
import type { workbenchMessages } from '../../contracts/messages/workbench';
import { failure } from '../../contracts/problem';
import { findingLine, summaryLine } from '../../workspace/check/lines';
import { argumentsToSave } from '../../workspace/savedCalls/typedArguments';
import type { EditorContext } from '../context';
import { plainMessage } from '../plainText';
import { live, type Handlers } from './channel';
import { showView } from './navigation';
import { rowOf } from './servers';

export function workbenchHandlers({ workspace }: EditorContext): Handlers<typeof workbenchMessages> {
  const changesOf =
    (key: ServerKey): Event<void> =>
    (listener) =>
      workspace.onDidChange((changed) => changed.has(key) && listener());
  /** The saved call that the page is running after a restart. */
  let running = { turn: 0, finish: (): void => undefined };

  return {
    'workbench.server': ({ serverKey }, call) =>
      live(call, [changesOf(serverKey)], () => {
        const server = workspace.server(serverKey);
        return server ? rowOf(server) : null;
      }),

    'workbench.renamed': async ({ serverKey }, { signal, push }) => {
      const renames = workspace.edits.onDidRename(({ from, to }) => from === serverKey && push(to));
      await aborted(signal);
      renames.dispose();
    },

    'workbench.showInSidebar': (route) => showView(route as Route),

    'workbench.check': ({ serverKey, limit }, call) =>
      // A slip in the answer to a call changes no status.
      live(call, [changesOf(serverKey), workspace.activity.onDidChange], async () => {
        const report = await workspace.check(serverKey);
        if (!report) return null;
        const { findings, tools } = report;
        return { ...report, findings: findings.slice(0, limit), tools: tools.slice(0, limit), toolCount: tools.length };
      }),

    'workbench.copyCheck': async ({ serverKey }) => {
      const report = await workspace.check(serverKey);
      if (!report) throw failure('unavailable', 'There is no report until the server has listed its tools.');
      const findings = report.findings.map((finding) => `${finding.severity}: ${findingLine(finding)}`);
      await vscode.env.clipboard.writeText([...findings, summaryLine(report)].join('\n'));
    },

    'savedCalls.list': async ({ serverKey }, call) => {
      const saved = await workspace.savedCalls();
      await live(call, [saved.changesOf(serverKey)], () => saved.list(serverKey));
    },

    'savedCalls.save': async ({ name, replaces, ...typed }) => {
      const draft = { name, toolName: typed.toolName, args: await argumentsToSave(workspace, typed) };
      await (await workspace.savedCalls()).save(typed.serverKey, draft, replaces);
    },

    'savedCalls.rename': async ({ serverKey, revision, name }) =>
      (await workspace.savedCalls()).rename(serverKey, revision, name),

    'savedCalls.delete': async ({ serverKey, revision }) => {
      const saved = await workspace.savedCalls();
      const call = (await saved.list(serverKey)).calls.find((each) => each.revision === revision);
      const question = plainMessage(`Delete the saved call "${call?.name}"?`);
      if (call && !(await vscode.window.showWarningMessage(question, { modal: true }, 'Delete'))) return false;
      await saved.delete(serverKey, revision);
      return true;
    },

    'savedCalls.setAfterRestart': async ({ serverKey, revision, isOn }) =>
      (await workspace.savedCalls()).setAfterRestart(serverKey, revision, isOn),

    'savedCalls.openFile': async ({ serverKey }) => {
      const { path } = await (await workspace.savedCalls()).list(serverKey);
      await vscode.window.showTextDocument(vscode.Uri.file(path), { viewColumn: vscode.ViewColumn.Beside });
    },

    'savedCalls.afterRestart': async ({ serverKey }, { signal, push }) => {
      const following = (await workspace.savedCalls()).followRestarts(serverKey, {
        onRestart: (skipped) => push({ skipped }),
        run: (call) =>
          new Promise<void>((finish) => {
            running.finish();
            running = { turn: running.turn + 1, finish };
            push({ due: { turn: running.turn, call } });
          }),
      });
      await aborted(signal);
      following.dispose();
      running.finish();
    },

    'savedCalls.ran': ({ turn }) => (turn === running.turn ? running.finish() : undefined),
  };
}

function aborted(signal: AbortSignal): Promise<unknown> {
  return signal.aborted ? Promise.resolve() : new Promise((resolve) => signal.addEventListener('abort', resolve));
}
