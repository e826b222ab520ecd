import { distance } from 'fastest-levenshtein';
import { LIMITS } from '../../contracts/limits';

/** The items whose spellings are closest to `wanted`, whatever the case and the separators. */
export function nearest<T>(wanted: string, items: readonly T[], spellings: (item: T) => string[], limit: number): T[] {
  const target = simplify(wanted);
  return items
    .map((item) => ({
      item,
      edits: Math.min(...spellings(item).map((spelling) => distance(target, simplify(spelling)))),
    }))
    .sort((a, b) => a.edits - b.edits)
    .slice(0, limit)
    .map(({ item }) => item);
}

export function simplify(name: string): string {
  return name
    .slice(0, LIMITS.toolNameCharacters * 2)
    .toLowerCase()
    .replace(/^mcp_|[\s_./-]+/g, '');
}
