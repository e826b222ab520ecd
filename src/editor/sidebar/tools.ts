import * as vscode from 'vscode';
import type { Event } from '../../contracts/events';
import { stringifyExact } from '../../contracts/exactJson';
import type { FormShapes } from '../../contracts/formShape';
import type { ServerKey } from '../../contracts/identity';
import { memoEach } from '../../contracts/memo';
import type { RunProgress, toolsMessages } from '../../contracts/messages/tools';
import { failure } from '../../contracts/problem';
import { wordMatcher } from '../../contracts/wordMatcher';
import type { ToolRow } from '../../contracts/tools';
import { shapesOf } from '../../tools/form/shapes';
import { estimateTokens } from '../../tools/tokens';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';
import { showBlocks, showResult } from '../../tools/shownResult';
import { detailOf, listGroups, listTools } from '../../workspace/published/toolLists';
import { argumentsToSend } from '../../workspace/savedCalls/typedArguments';

const cachedShapesOf = memoEach(shapesOf);

function formOf({ written, definition }: ToolRow): FormShapes {
  return cachedShapesOf(written?.inputSchema ?? definition?.inputSchema ?? {});
}

export function toolsHandlers({ workspace }: EditorContext, callerName: string): Handlers<typeof toolsMessages> {
  const { activity } = workspace;
  const changesOf = (key: ServerKey | undefined): Event<void> =>
    key === undefined
      ? workspace.onDidChangeAny
      : (listener) => workspace.onDidChange((changed) => changed.has(key) && listener());
  const rowOf = (key: ServerKey, toolName: string): ToolRow | undefined =>
    workspace.toolRows(key).find((row) => row.toolName === toolName);
  return {
    'tools.groups': (_params, call) =>
      live(call, [workspace.onDidChangeAny], () => ({ groups: listGroups(workspace), overview: workspace.overview() })),

    'tools.list': ({ serverKey, query, limit }, call) =>
      live(call, [changesOf(serverKey)], () => {
        const servers = workspace.servers().filter(({ key }) => serverKey === undefined || key === serverKey);
        return listTools(workspace, servers, query, limit);
      }),

    'tools.detail': ({ serverKey, toolName }, call) =>
      live(call, [changesOf(serverKey)], () => {
        const server = workspace.server(serverKey);
        const row = rowOf(serverKey, toolName);
        return server && row ? { ...detailOf(workspace, server, row), form: formOf(row) } : null;
      }),

    'tools.setEnabled': ({ serverKey, toolName, enabled }) => {
      const names = toolName === undefined ? workspace.toolRows(serverKey).map((row) => row.toolName) : [toolName];
      return workspace.edits.setToolsEnabled(serverKey, names, enabled);
    },

    'tools.run': async ({ serverKey, toolName, json, repeats }, { signal, push }) => {
      const args = await argumentsToSend(workspace, { serverKey, toolName, json, repeats });
      const started = performance.now();
      let callId = '';
      const onProgress = ({ progress, total, message }: RunProgress): void =>
        push({ callId, progress: { progress, total, message } });
      const { id, result, forModel } = await workspace.call(serverKey, toolName, args, {
        name: callerName,
        signal,
        onBegin: (id) => push({ callId: (callId = id) }),
        onProgress,
      });
      const durationMs = Math.round(performance.now() - started);
      const blocks = showBlocks(forModel);
      const schema = rowOf(serverKey, toolName)?.written?.outputSchema;
      return {
        callId: id,
        durationMs,
        outputCheck: schema && (await import('../../tools/outputCheck')).checkOutput(schema, result),
        result: showResult(result),
        forModel: blocks,
        denials: activity.details(id)?.denials,
        textTokens: estimateTokens(blocks.map((block) => (block.kind === 'text' ? block.text : '')).join('')),
      };
    },

    'activity.list': ({ serverKey, query, outcome, limit }, call) =>
      live(call, [activity.onDidChange], async () => {
        await workspace.followHistory();
        const matches = wordMatcher(query);
        const found = activity
          .records()
          .filter(
            (record) =>
              (serverKey ?? record.serverKey) === record.serverKey && (outcome ?? record.outcome) === record.outcome,
          )
          .filter(({ caller, server, toolName }) => matches(`${caller} ${server} ${toolName}`));
        return { items: found.slice(0, limit), total: found.length };
      }),

    'activity.details': ({ id }) => {
      const details = activity.details(id);
      if (!details) return null;
      const json = stringifyExact(details.arguments, undefined, 2);
      const { result, problem, denials, log } = details;
      const data = problem?.rpc?.data;
      const errorData = data === undefined || typeof data === 'string' ? data : stringifyExact(data, undefined, 2);
      return { arguments: json, result: result && showResult(result), problem, denials, errorData, log };
    },

    'activity.copy': ({ id }) => {
      const record = activity.records().find((each) => each.id === id);
      if (!record) throw failure('unavailable', 'That call is no longer in Activity.');
      const { caller, server, toolName, startedAt, durationMs, outcome, cause } = record;
      const call = { caller, server, tool: toolName, startedAt: new Date(startedAt), durationMs, outcome };
      return vscode.env.clipboard.writeText(
        stringifyExact({ ...call, ...(activity.details(id) ?? { cause }) }, undefined, 2),
      );
    },
  };
}
