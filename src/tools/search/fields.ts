import { isRecord } from '../../contracts/json';
import { listOf, propertiesOf, type Schema } from '../schema/schema';
import { summaryOf } from '../summary';
import type { KnownTool } from './inventory';
import type { SplitTerms } from './words';

interface Field {
  readonly text: (tool: KnownTool) => string;
  readonly weight: number;
  /** In terms. In a longer text, each occurrence counts for less. */
  readonly usualLength: number;
}

const FIELD_CHARACTERS = 4000;
const PARAMETER_DEPTH = 3;
/** BM25's b. */
const LENGTH_NORMALIZATION = 0.75;
/** As a part of the usual length: a text gains nothing by being shorter still. */
const SHORTEST_LENGTH = 0.7;
/** BM25's k1: how soon further occurrences stop adding to a term's strength. */
const SATURATION = 1.2;
const SERVER_FREQUENCY = 12;

const FIELDS: readonly Field[] = [
  { text: ({ toolName }) => toolName, weight: 4, usualLength: 3 },
  { text: ({ definition }) => definition.title ?? definition.annotations?.title ?? '', weight: 1, usualLength: 3 },
  { text: ({ definition }) => summaryOf(definition.description ?? ''), weight: 1.5, usualLength: 10 },
  { text: ({ definition }) => definition.description ?? '', weight: 0.6, usualLength: 40 },
  { text: ({ definition }) => fromParameters(definition.inputSchema, namesAndChoices), weight: 0.6, usualLength: 12 },
  { text: ({ definition }) => fromParameters(definition.inputSchema, descriptions), weight: 0.4, usualLength: 50 },
];

/** `strength`, from 0 to 1, is how much the term speaks for the tool, and `nameShare` the part of its name that it makes up. */
type TakeTerm = (term: string, strength: number, nameShare: number) => void;

export function weighTerms(tool: KnownTool, serverTerms: readonly string[], split: SplitTerms, take: TakeTerm): void {
  const frequencies = new Map<string, number>();
  for (const { text, weight, usualLength } of FIELDS) {
    const terms = split(text(tool).slice(0, FIELD_CHARACTERS));
    const length = Math.max(SHORTEST_LENGTH, terms.length / usualLength);
    const each = weight / (1 - LENGTH_NORMALIZATION + LENGTH_NORMALIZATION * length);
    for (const term of terms) frequencies.set(term, (frequencies.get(term) ?? 0) + each);
  }
  // The server's name speaks for all of its tools alike, however often one repeats it.
  for (const term of serverTerms) frequencies.set(term, SERVER_FREQUENCY);
  const nameTerms = new Set(
    split(tool.toolName.slice(0, FIELD_CHARACTERS)).filter((term) => !serverTerms.includes(term)),
  );
  frequencies.forEach((frequency, term) =>
    take(term, frequency / (frequency + SATURATION), nameTerms.has(term) ? 1 / nameTerms.size : 0),
  );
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
