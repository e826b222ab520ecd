import * as vscode from 'vscode';
import { once } from '../../contracts/async';
import type { ServerKey } from '../../contracts/identity';
import { hasSearchedTools } from '../../contracts/status';
import { CALL_TOOL, FIND_TOOLS } from '../../tools/search/pairNames';
import type { EditorContext } from '../context';

const HAS_SEARCHED_TOOLS = 'patchbay.hasSearchedTools';

/** Registers the two tools that stand for every server behind search, and shows them only while there is one. */
export function registerSearchTools(context: EditorContext): vscode.Disposable {
  const { workspace, ready } = context;
  const load = once(async () => {
    const [{ SearchTools }] = await Promise.all([import('./searchTools'), ready]);
    return new SearchTools(workspace);
  });

  const searched = new Set<ServerKey>();
  const showOrHide = (changed: ReadonlySet<ServerKey>): void => {
    const wasShown = searched.size > 0;
    for (const key of changed) searched[hasSearchedTools(workspace.server(key)) ? 'add' : 'delete'](key);
    if (wasShown === searched.size > 0) return;
    void vscode.commands.executeCommand('setContext', HAS_SEARCHED_TOOLS, !wasShown);
    // Ahead of the first search, which reports a failure to load.
    load().catch(() => undefined);
  };
  // The key outlives a restart of the extension host.
  void vscode.commands.executeCommand('setContext', HAS_SEARCHED_TOOLS, false);

  return vscode.Disposable.from(
    workspace.onDidChange(showOrHide),
    vscode.lm.registerTool<unknown>(FIND_TOOLS, {
      prepareInvocation: () => ({ invocationMessage: 'Finding MCP tools' }),
      invoke: async (options) => (await load()).find(options),
    }),
    vscode.lm.registerTool<unknown>(CALL_TOOL, {
      prepareInvocation: async ({ input }) => (await load()).prepareCall(input),
      invoke: async ({ input }, token) => (await load()).call(input, token),
    }),
  );
}
