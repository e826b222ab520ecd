// One brace too many or too few moves the entries after it, and leaves a file that is still JSON.
import type { Node } from 'jsonc-parser';
import { isRecord } from '../contracts/json';
import { clip } from '../contracts/text';
import { propertiesOf, valueOfNode, type Property } from './jsonTree';
import { isAnnotationKey, respell } from './spelling';

const NAMED_ENTRIES = 5;

export interface Misplaced {
  readonly key: string;
  readonly keyNode: Node;
  /** The server that it is in. Without one, it is at the top of the file. */
  readonly inside?: string;
}

/** The entries among a file's unknown top-level keys and among its servers' unknown keys, in the order of the text. */
export function findMisplaced(topLevel: readonly Property[], servers: readonly Property[]): Misplaced[] {
  const nested = servers.flatMap(({ key: inside, value }) => {
    const candidates = propertiesOf(value).filter(isEntry);
    const raw = candidates.length > 0 && valueOfNode(value);
    const unknown = isRecord(raw) ? respell(raw).unknownKeys : [];
    return candidates.filter(({ key }) => unknown.includes(key)).map((each) => ({ ...each, inside }));
  });
  return [...topLevel.filter(isEntry), ...nested].sort((a, b) => a.keyNode.offset - b.keyNode.offset);
}

/** A sentence for each place. */
export function describeMisplaced(entries: readonly Misplaced[]): string {
  const places = [...new Set(entries.map(({ inside }) => inside))].slice(0, NAMED_ENTRIES);
  return places
    .map((place) => {
      const keys = entries.filter(({ inside }) => inside === place).map(({ key }) => `"${clip(key, 60)}"`);
      const more = keys.length > NAMED_ENTRIES ? ` and ${keys.length - NAMED_ENTRIES} more` : '';
      const [stand, are, them] = keys.length === 1 ? ['stands', 'is', 'it'] : ['stand', 'are', 'them'];
      const [where, brace] =
        place === undefined
          ? ['outside "mcpServers"', 'a } too many']
          : [`inside the server "${clip(place, 60)}"`, 'a missing }'];
      return `${keys.slice(0, NAMED_ENTRIES).join(', ')}${more} ${stand} ${where}, and ${are} not used. Look for ${brace} above ${them}.`;
    })
    .join(' ');
}

/** A whole entry, or an override: that has no command or URL, and nothing but a server's fields. */
function isEntry({ key, value }: Property): boolean {
  const raw = value.type === 'object' && !isAnnotationKey(key) && valueOfNode(value);
  if (!isRecord(raw)) return false;
  const { fields, unknownKeys } = respell(raw);
  return Boolean(fields.command ?? fields.url) || (Object.keys(fields).length > 0 && unknownKeys.length === 0);
}
