import type { CallToolResult } from '@modelcontextprotocol/client';
import { parseExact } from '../contracts/exactJson';
import { isRecord, jsonHead } from '../contracts/json';
import { memberPath } from '../contracts/jsonPath';
import type { ShownTable } from '../contracts/messages/tools';
import { clip } from '../contracts/text';
import { blocksOf } from './results';

const MOST_TABLES = 10;
const MOST_ROWS = 1000;
const MOST_COLUMNS = 40;
const CELL_CHARACTERS = 300;
const TABLE_CHARACTERS = 300_000;
/** Where lists are looked for. */
const SEARCHED = { depth: 4, values: 2000 };
const LARGEST_PARSED = 1_000_000;

/** The lists of objects or of lists in a result's structured content, or else in its text if that is JSON. */
export function tablesOf(result: CallToolResult): ShownTable[] {
  const tables: ShownTable[] = [];
  const open = [{ path: '', value: result.structuredContent ?? jsonInText(blocksOf(result)), depth: 0 }];
  for (const { path, value, depth } of open) {
    if (Array.isArray(value)) {
      const table = tableOf(path, value);
      if (table && tables.push(table) === MOST_TABLES) break;
    } else if (isRecord(value) && depth < SEARCHED.depth) {
      for (const key of Object.keys(value).slice(0, SEARCHED.values - open.length))
        open.push({ path: memberPath(path, clip(key, CELL_CHARACTERS)), value: value[key], depth: depth + 1 });
    }
  }
  return tables;
}

function jsonInText([block, other]: readonly unknown[]): unknown {
  const text = isRecord(block) && other === undefined ? block.text : undefined;
  return typeof text === 'string' && text.length <= LARGEST_PARSED && /^\s*[[{]/.test(text)
    ? parseExact(text)
    : undefined;
}

function tableOf(path: string, list: readonly unknown[]): ShownTable | undefined {
  const first = list.slice(0, MOST_ROWS);
  if (!first.every(isRecord) && !first.every(Array.isArray)) return undefined;
  const records = first as Record<string, unknown>[];
  const keys = new Set<string>();
  for (const record of records) for (const key in record) keys.add(key);
  if (keys.size === 0) return undefined;

  const columns = [...keys].slice(0, MOST_COLUMNS);
  const rows: (string | null)[][] = [];
  let characters = 0;
  for (const record of records) {
    const row = columns.map((key) => (Object.hasOwn(record, key) ? cellOf(record[key]) : null));
    rows.push(row);
    characters += row.join().length;
    if (characters > TABLE_CHARACTERS) break;
  }
  const headings = columns.map((key) => clip(key, CELL_CHARACTERS));
  return { path, columns: headings, rows, totalColumns: keys.size, totalRows: list.length };
}

function cellOf(value: unknown): string {
  const text = typeof value === 'string' ? value : jsonHead(value, CELL_CHARACTERS, (_key, item) => item);
  return clip(text, CELL_CHARACTERS);
}
