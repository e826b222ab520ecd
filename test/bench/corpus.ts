import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import fc from 'fast-check';

/** Tool definitions by server id. */
export type Corpus = Record<string, { name: string }[]>;

export interface ToolSearchData {
  corpus: Corpus;
  /** `accept` holds `server/tool` names. */
  queries: { query: string; accept: string[]; style: string }[];
}

export function readToolSearchData(folder: string): ToolSearchData | undefined {
  if (!existsSync(join(folder, 'queries.jsonl'))) return undefined;
  const read = (...path: string[]) => readFileSync(join(folder, ...path), 'utf8');
  const servers = readdirSync(join(folder, 'tools')).filter((file) => file.endsWith('.json'));
  return {
    corpus: Object.fromEntries(servers.map((file) => [basename(file, '.json'), JSON.parse(read('tools', file)).tools])),
    queries: read('queries.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  };
}

const VERBS = 'get list create update delete search move export run check'.split(' ');
const NOUNS = (
  'issue file user project branch comment page table query invoice order message channel event build ' +
  'release flag route image report token team label ticket record index schema alert job folder'
).split(' ');
/** Common words match most tools, as in real descriptions; the made-up ones keep the vocabulary large. */
const rareWord = fc.stringMatching(/^([bdgklmnprst][aeiou]){3}$/);
const word = fc.oneof(
  { arbitrary: fc.constantFrom(...VERBS, ...NOUNS), weight: 3 },
  { arbitrary: rareWord, weight: 1 },
);
const sentence = (length: number) => fc.array(word, { minLength: length, maxLength: length }).map((w) => w.join(' '));

/** The same made-up tools on every run: about 1 KB each, with a 50-word description and four parameters. */
export function generateCorpus(servers: number, toolsEach: number): Corpus {
  const texts = fc.sample(fc.tuple(sentence(50), sentence(10), rareWord), {
    seed: 1,
    numRuns: servers * toolsEach,
    unbiased: true,
  });
  const tools = texts.map(([description, parameter, rare], index) => ({
    name: `${VERBS[index % VERBS.length]}_${NOUNS[Math.floor(index / VERBS.length) % NOUNS.length]}_${rare}`,
    description,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(
        [0, 7, 13, 19].map((step) => [
          `${NOUNS[(index + step) % NOUNS.length]}Id`,
          { type: 'string', description: parameter },
        ]),
      ),
    },
  }));
  return Object.fromEntries(
    Array.from({ length: servers }, (_, index) => [
      `server${index}`,
      tools.slice(index * toolsEach, (index + 1) * toolsEach),
    ]),
  );
}

/** Queries of one to six words for a generated corpus. */
export function generateQueries(count: number): string[] {
  return fc.sample(fc.integer({ min: 1, max: 6 }).chain(sentence), { seed: 2, numRuns: count, unbiased: true });
}
