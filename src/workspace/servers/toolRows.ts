import type { ServerEntry } from '../../contracts/config';
import type { ServerKey } from '../../contracts/identity';
import type { NamedTool, ToolRow } from '../../contracts/tools';
import type { JudgedList } from '../../pool/toolList';
import { toolNames } from '../../tools/names';
import type { Permissions } from '../../trust/permissions';
import type { PinDifference } from '../../trust/pins';

export type ToolLists = Pick<ServerEntry, 'includeTools' | 'excludeTools'>;

/** With an allow-list, the switches edit that list; without one, the deny-list. */
export function withToolsSwitched(entry: ServerEntry, names: readonly string[], enabled: boolean): ServerEntry {
  const switched = new Set(names);
  const without = (list: readonly string[] = []): string[] => list.filter((name) => !switched.has(name));
  const including = (list: readonly string[] = []): string[] => [...new Set([...list, ...names])];
  const { includeTools, excludeTools, ...next }: ServerEntry = entry;
  const excluded = enabled ? without(excludeTools) : includeTools ? (excludeTools ?? []) : including(excludeTools);
  return {
    ...next,
    ...(includeTools && { includeTools: enabled ? including(includeTools) : without(includeTools) }),
    ...(excluded.length > 0 && { excludeTools: excluded }),
  };
}

export function nameTools(list: JudgedList | undefined, label: string, id: string, key: ServerKey): NamedTool[] {
  const usable = list?.usable ?? [];
  const names = toolNames(
    label,
    usable.map(({ toolName }) => toolName),
  );
  return usable.map(({ toolName, definition, appOnly, tokens }) => ({
    name: names.get(toolName) ?? toolName,
    serverId: id,
    serverKey: key,
    toolName,
    description: definition.description ?? '',
    inputSchema: definition.inputSchema,
    definition,
    appOnly,
    tokens,
  }));
}

/** Tells whether a usable tool may be called: exclusion wins, and a held change comes next. */
export function toolStates(
  { includeTools, excludeTools }: ToolLists,
  differences: ReadonlyMap<string, PinDifference>,
  holdChanges: boolean,
): (toolName: string) => ToolRow['state'] {
  const included = includeTools && new Set(includeTools);
  const excluded = new Set(excludeTools);
  return (toolName) => {
    if (excluded.has(toolName) || included?.has(toolName) === false) return 'off';
    return holdChanges && differences.has(toolName) ? 'held' : 'on';
  };
}

export function rowsOf(
  list: JudgedList | undefined,
  named: readonly NamedTool[],
  stateOf: (toolName: string) => ToolRow['state'],
  differences: ReadonlyMap<string, PinDifference>,
  permissions: Permissions,
): ToolRow[] {
  const usable = named.map(({ toolName, name, definition, appOnly, tokens }, index): ToolRow => {
    const difference = differences.get(toolName);
    return {
      toolName,
      name,
      definition,
      appOnly,
      tokens,
      state: stateOf(toolName),
      notes: list?.usable[index]?.repairs ?? [],
      written: list?.usable[index]?.written,
      change: difference && (difference.pinned === undefined ? 'new' : 'changed'),
      permission: permissions.exceptionFor(toolName),
    };
  });
  const withheld = (list?.withheld ?? []).map(({ name, reason }): ToolRow => ({
    toolName: name,
    state: 'withheld',
    notes: [reason],
    tokens: 0,
  }));
  return [...usable, ...withheld];
}
