import { stringifyExact } from '../../contracts/exactJson';
import { memo, memoEach } from '../../contracts/memo';
import type { Page, ToolDetail, ToolGroup, ToolItem } from '../../contracts/messages/tools';
import type { ServerStatus } from '../../contracts/status';
import type { ToolRow } from '../../contracts/tools';
import { wordMatcher } from '../../contracts/wordMatcher';
import { clipWithCount } from '../../tools/clipWithCount';
import { parametersOf } from '../../tools/parameters';
import { summaryOf } from '../../tools/summary';
import type { Workspace } from '../types';

const SEARCHED_CHARACTERS = 1000;
const SHOWN_CHARACTERS = 50_000;
const CLAIMS = [
  ['readOnlyHint', 'read-only'],
  ['destructiveHint', 'destructive'],
  ['idempotentHint', 'safe to repeat'],
  ['openWorldHint', 'reaches outside systems'],
] as const;

const groupOf = memoEach((server: ServerStatus) =>
  memo((rows: readonly ToolRow[]): ToolGroup => {
    const { key, label, state, exposure, exposureIsSet, changedTools, toolTokens, offer } = server;
    const inState = (wanted: ToolRow['state']): number => rows.filter((row) => row.state === wanted).length;
    return {
      ...{ key, label, state, exposure, exposureIsSet, changedTools, toolTokens },
      isOffered: offer !== undefined,
      listed: rows.length,
      on: inState('on'),
      off: inState('off'),
      withheld: inState('withheld'),
    };
  }),
);

export function listGroups(workspace: Workspace): ToolGroup[] {
  return workspace.servers().map((server) => groupOf(server)(workspace.toolRows(server.key)));
}

/** The tools that hold every word of the query, those with all of them in their name first. */
export function listTools(
  workspace: Workspace,
  servers: readonly ServerStatus[],
  query: string,
  limit: number,
): Page<ToolItem> {
  const matches = wordMatcher(query);
  const byName: [ServerStatus, ToolRow][] = [];
  const byDescription: [ServerStatus, ToolRow][] = [];
  for (const server of servers) {
    for (const row of workspace.toolRows(server.key)) {
      const names = `${server.label} ${row.toolName} ${row.name ?? row.state}`;
      if (matches(names)) byName.push([server, row]);
      else if (matches(`${names} ${row.definition?.description?.slice(0, SEARCHED_CHARACTERS) ?? ''}`))
        byDescription.push([server, row]);
    }
  }
  const found = [...byName, ...byDescription];
  return { items: found.slice(0, limit).map(([server, row]) => itemOf(server, row)), total: found.length };
}

function itemOf(
  { key, label }: ServerStatus,
  { toolName, state, change, tokens, definition, notes }: ToolRow,
): ToolItem {
  return {
    ...{ serverKey: key, server: label, toolName, state, change, tokens },
    summary: definition ? summaryOf(definition.description ?? '') : notes.join(' '),
    isRepaired: definition !== undefined && notes.length > 0,
  };
}

export function detailOf(workspace: Workspace, server: ServerStatus, row: ToolRow): Omit<ToolDetail, 'form'> {
  const { name, state, change, notes, definition } = row;
  const schema = definition?.inputSchema ?? {};
  return {
    ...{ server: server.label, name, state, change, notes },
    description: clipWithCount(definition?.description ?? '', SHOWN_CHARACTERS),
    parameters: parametersOf(schema),
    inputSchema: clipWithCount(stringifyExact(schema, undefined, 2), SHOWN_CHARACTERS),
    permission: workspace.trust.permission(server.key, row.toolName),
    claims: CLAIMS.filter(([hint]) => definition?.annotations?.[hint]).map(([, claim]) => claim),
  };
}
