import { isRecord } from '../../contracts/json';
import type { OfferedTool } from '../../contracts/tools';
import { listOf, propertiesOf, type Schema } from '../schema/schema';
import { summaryOf } from '../summary';
import { termSplitter } from './words';

/** The tools of one server that hold a term, as parallel lists. */
export interface Postings {
  readonly tools: number[];
  /** How strongly the term speaks for the tool, from 0 to 1. */
  readonly strengths: number[];
  /** The part of the tool's name that the term makes up. */
  readonly nameShares: number[];
}

/** One server's part of the index. Nothing in it depends on another server, so it lasts until its own tools change. */
export interface Segment {
  readonly label: string;
  readonly tools: readonly OfferedTool[];
  readonly postings: ReadonlyMap<string, Postings>;
  /** The same terms by their first letter, for mending typos. */
  readonly byInitial: ReadonlyMap<string, readonly string[]>;
}

interface Field {
  readonly text: (tool: OfferedTool) => string;
  readonly weight: number;
  /** In terms. In a longer text, each occurrence counts for less. */
  readonly usualLength: number;
}

const FIELD_CHARACTERS = 4000;
const PARAMETER_DEPTH = 3;
const LENGTH_NORMALIZATION = 0.75;
/** BM25's k1: how soon further occurrences stop adding to a term's strength. */
const SATURATION = 1.6;
const SERVER_WEIGHT = 4;

const FIELDS: readonly Field[] = [
  { text: ({ toolName }) => toolName, weight: 4, usualLength: 3 },
  { text: ({ definition }) => definition.title ?? definition.annotations?.title ?? '', weight: 1, usualLength: 3 },
  { text: ({ description }) => summaryOf(description), weight: 1.5, usualLength: 10 },
  { text: ({ description }) => description, weight: 0.6, usualLength: 40 },
  { text: ({ inputSchema }) => fromParameters(inputSchema, namesAndChoices), weight: 0.6, usualLength: 12 },
  { text: ({ inputSchema }) => fromParameters(inputSchema, descriptions), weight: 0.3, usualLength: 50 },
];

export async function buildSegment(
  label: string,
  tools: readonly OfferedTool[],
  pause: () => Promise<void> | undefined,
): Promise<Segment> {
  const termsOf = termSplitter();
  const serverTerms = termsOf(label);
  const postings = new Map<string, Postings>();
  const byInitial = new Map<string, string[]>();
  for (const [position, tool] of tools.entries()) {
    await pause();
    const frequencies = new Map(serverTerms.map((term) => [term, SERVER_WEIGHT]));
    for (const { text, weight, usualLength } of FIELDS) {
      const terms = termsOf(text(tool).slice(0, FIELD_CHARACTERS));
      const each =
        weight / (1 - LENGTH_NORMALIZATION + LENGTH_NORMALIZATION * Math.max(0.7, terms.length / usualLength));
      for (const term of terms) frequencies.set(term, (frequencies.get(term) ?? 0) + each);
    }
    const nameTerms = new Set(
      termsOf(tool.toolName.slice(0, FIELD_CHARACTERS)).filter((term) => !serverTerms.includes(term)),
    );
    for (const [term, frequency] of frequencies) {
      let list = postings.get(term);
      if (!list) {
        postings.set(term, (list = { tools: [], strengths: [], nameShares: [] }));
        if (!byInitial.get(term.charAt(0))?.push(term)) byInitial.set(term.charAt(0), [term]);
      }
      list.tools.push(position);
      list.strengths.push(frequency / (frequency + SATURATION));
      list.nameShares.push(nameTerms.has(term) ? 1 / nameTerms.size : 0);
    }
  }
  return { label, tools, postings, byInitial };
}

function namesAndChoices(schema: Schema): unknown[] {
  return [...Object.keys(propertiesOf(schema)), ...listOf(schema.enum), schema.const];
}

function descriptions(schema: Schema): unknown[] {
  return [schema.description];
}

/** Level by level, so that what is cut off is the most deeply nested. */
function fromParameters(root: Schema, pick: (schema: Schema) => unknown[]): string {
  let text = '';
  let level = [root];
  for (let depth = 0; depth <= PARAMETER_DEPTH && text.length < FIELD_CHARACTERS; depth++) {
    for (const item of level.flatMap(pick)) if (typeof item === 'string') text += ` ${item}`;
    level = level
      .flatMap((schema) => [
        ...Object.values(propertiesOf(schema)),
        schema.items,
        ...listOf(schema.anyOf ?? schema.oneOf),
      ])
      .filter(isRecord);
  }
  return text;
}
