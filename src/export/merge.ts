// Puts translated servers into a target, beside what is the target's own.
import {
  entryIn,
  textWith,
  unreadable,
  valueAt,
  type ConfigFile,
  type Entry,
  type Setting,
} from '../agentSetup/configFile';
import { canonicalJson, omit } from '../contracts/json';
import type { Dialect, List } from './dialect';
import type { Exported } from './record';
import { leftOut, type TranslatedServer } from './translate';

export interface Merged {
  readonly text: string;
  /** With those left out whose name the target has taken. */
  readonly servers: readonly TranslatedServer[];
  /** The entries that differ from the file's. One that is missing goes. */
  readonly entries: ReadonlyMap<string, Entry | undefined>;
  readonly settings: readonly Setting[];
  readonly conflicts: readonly string[];
  /** What is the export's afterwards. */
  readonly owned: Omit<Exported, 'client'>;
}

interface MergeOptions {
  readonly dialect: Dialect;
  readonly earlier?: Exported;
  /** Whether a server of the target's own gives way to the team's of the same name. */
  readonly replaces?: boolean;
}

export function merge(file: ConfigFile, translated: readonly TranslatedServer[], options: MergeOptions): Merged {
  const { dialect, earlier, replaces } = options;
  const wasOurs = new Set(earlier?.servers);
  const withAdditions = (name: string, entry: Entry): Entry => ({
    ...entry,
    ...omit(entryIn(file, name) ?? {}, dialect.keys),
  });
  const differs = (name: string, entry?: Entry): boolean => !isSame(file.servers.get(name), entry);
  const conflicts = translated.flatMap(({ name, entry }) =>
    entry && file.servers.has(name) && !wasOurs.has(name) && differs(name, withAdditions(name, entry)) ? name : [],
  );
  const servers = translated.map((server) =>
    conflicts.includes(server.name) && !replaces
      ? leftOut(server, 'The file has a different server of that name, which no export wrote. That one stays.')
      : server,
  );

  const written = servers.flatMap(({ name, entry }) =>
    // A right that the user gave to their own server does not pass to the one that replaces it.
    entry ? [[name, conflicts.includes(name) ? entry : withAdditions(name, entry)] as const] : [],
  );
  const kept = servers.flatMap(({ name, isInvalid }) => (isInvalid && wasOurs.has(name) ? name : []));
  const ours = [...written.map(([name]) => name), ...kept];
  const removed = [...wasOurs].filter((name) => !ours.includes(name)).map((name) => [name, undefined] as const);
  const entries = new Map([...removed, ...written].filter(([name, entry]) => differs(name, entry)));

  const lists = (dialect.lists ?? []).map((list) => mergeList(file, list, servers, earlier, kept.length > 0));
  const listed = lists.flatMap((list) => list.listed);
  const presets = (dialect.presets ?? []).filter(
    ({ path }) => written.length > 0 && valueAt(file.document, path) === undefined,
  );
  const settings = [...presets, ...lists.flatMap(({ setting }) => setting ?? [])];
  const owned = { servers: ours.toSorted(), ...(listed.length > 0 && { listed: listed.toSorted() }) };
  return { text: textWith(file, entries, settings), servers, entries, settings, conflicts, owned };
}

/** An item that was there before an export wanted it stays the target's own. `keepsAll` is for a server that stays as it was. */
function mergeList(
  file: ConfigFile,
  list: List,
  servers: readonly TranslatedServer[],
  earlier: Exported | undefined,
  keepsAll: boolean,
): { listed: string[]; setting?: Setting } {
  const present = valueAt(file.document, list.path) ?? [];
  if (!Array.isArray(present)) throw unreadable(file.path, `Its "${list.path.join('.')}" is not a list.`);
  const idOf = (item: unknown): string => String(list.idOf(item));
  const wanted = new Map(
    servers.flatMap(({ listed }) => listed).flatMap(([owner, item]) => (owner === list ? [[idOf(item), item]] : [])),
  );
  const wasOurs = new Set(earlier?.listed);
  const own = new Set(present.map(idOf).filter((id) => !wasOurs.has(id)));
  const staying = (present as unknown[]).flatMap((item) => {
    if (own.has(idOf(item))) return [item];
    return wanted.has(idOf(item)) ? [wanted.get(idOf(item))] : keepsAll ? [item] : [];
  });
  const there = new Set(staying.map(idOf));
  const items = [...staying, ...[...wanted.values()].filter((item) => !there.has(idOf(item)))];
  const listed = items.map(idOf).filter((id) => !own.has(id));
  return { listed, setting: isSame(items, present) ? undefined : { path: list.path, value: items } };
}

function isSame(a: unknown, b: unknown): boolean {
  return canonicalJson([a]) === canonicalJson([b]);
}
