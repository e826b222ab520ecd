import { yieldIfDue } from '../../contracts/async';
import type { Tool } from '@modelcontextprotocol/client';
import { isRecord } from '../../contracts/json';
import { typeNamed } from './keywords';
import { holdsSchemas, InliningTooLarge, Rewrite, type RepairDetails } from './rewrite';
import { flattenRoot, REFUSED_AT_ROOT } from './root';
import { UnusableSchema, type Schema } from './schema';

const REFERENCE_NESTING = 16;

export interface RepairedSchema {
  readonly schema: Tool['inputSchema'];
  readonly repairs: readonly string[];
  /** The original, if the copy says less: a reference was cut, or the top was flattened. */
  readonly whole?: Schema;
  /** For the repairs that can be anywhere in a schema. The others mend errors. */
  readonly details?: ReadonlyMap<string, RepairDetails>;
}

/**
 * The input schema itself if it is sound, and else a copy that the editor and model providers accept.
 * Throws `UnusableSchema` if there is none.
 */
export async function repairSchema(input: unknown): Promise<RepairedSchema> {
  // PHP writes an empty object as [].
  if (input === undefined || input === null || (Array.isArray(input) && input.length === 0)) {
    return {
      schema: { type: 'object', properties: {} },
      repairs: ['It had no input schema, so it takes no arguments.'],
    };
  }
  if (!isRecord(input)) throw new UnusableSchema('Its input schema is not a JSON object.');

  if (isBareProperties(input)) {
    const repaired = await repairSchema({ type: 'object', properties: input });
    return { ...repaired, repairs: ['Put its arguments under "properties".', ...repaired.repairs] };
  }

  // Cutting at an even depth keeps every argument described; with no nesting left, nothing can be too large.
  for (let nesting = REFERENCE_NESTING; ; nesting = Math.floor(nesting / 2)) {
    const rewrite = new Rewrite(input, nesting);
    try {
      const inlined = rewrite.schema(input);
      const schema = flattenRoot(inlined, rewrite.repairs) as Tool['inputSchema'];
      if (rewrite.repairs.size === 0 && JSON.stringify(schema) === JSON.stringify(input)) return asItIs(input);
      const saysLess = rewrite.hasCut || REFUSED_AT_ROOT.some((keyword) => keyword in inlined);
      return { schema, repairs: [...rewrite.repairs], details: rewrite.details, ...(saysLess && { whole: input }) };
    } catch (error) {
      if (!(error instanceof InliningTooLarge)) throw error;
    }
    await yieldIfDue();
  }
}

export function asItIs(input: Schema): RepairedSchema {
  return { schema: input as Tool['inputSchema'], repairs: [] };
}

/** Hand-written servers send `{ "path": { "type": "string" } }`, which as a schema names no argument at all. */
function isBareProperties(input: Schema): boolean {
  const entries = Object.entries(input);
  const isArgument = ([name, value]: [string, unknown]): boolean =>
    !holdsSchemas(name) && isRecord(value) && typeNamed(value.type) !== undefined;
  return entries.length > 0 && entries.every(isArgument);
}
