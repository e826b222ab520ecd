import { distance } from 'fastest-levenshtein';
import { VOCABULARY } from './vocabulary';
import { stem, termsOfWord, wordsOf } from './words';

/** One thing that a query asks for: the terms that can stand for it, each with how well it does. */
export type Concept = ReadonlyMap<string, number>;

export interface Lexicon {
  has(term: string): boolean;
  /** The indexed terms that begin with the same letter. */
  startingLike(term: string): readonly string[];
}

const QUERY_CHARACTERS = 500;
const QUERY_CONCEPTS = 24;
const LONGEST_PHRASE = 3;
const WEIGHT = { synonym: 0.6, suggestion: 0.6, compound: 0.9, prefix: 0.7, typo: 0.6 };
const NEAR_TERMS = 5;

/** A query often holds an argument's value where the tool names its kind. */
const VALUE_KINDS: readonly (readonly [RegExp, string])[] = [
  [/\bhttps?:\/\/\S+|\blocalhost\S*|\b[\w-]+\.(?:com|org|net|io|dev)\b\S*/g, 'url'],
  [/(?<=\w)\.(?=(?:json|ya?ml|toml|txt|md|csv|log|env|tsx?|jsx|py|html|xml)\b)/g, 'file'],
];

let related: Map<string, Map<string, number>> | undefined;

export function conceptsOf(query: string, lexicon: Lexicon): Concept[] {
  related ??= readVocabulary();
  const text = VALUE_KINDS.reduce(
    (all, [value, kind]) => all.replace(value, ` ${kind} `),
    query.slice(0, QUERY_CHARACTERS),
  );
  const words = wordsOf(text);
  const concepts = new Map<string, Concept>();
  for (const [index, word] of words.entries()) {
    for (const term of termsOfWord(word)) {
      const near = lexicon.has(term) || related.has(term) ? [] : nearTerms(term, lexicon);
      concepts.set(term, new Map([...near, ...(related.get(term) ?? []), [term, 1]]));
    }
    // Phrases, and single stop words: "who" is no term, but it suggests some.
    for (let length = 1; length <= LONGEST_PHRASE && index + length <= words.length; length++) {
      const phrase = phraseKey(words.slice(index, index + length));
      const suggested = related.get(phrase);
      if (suggested && !concepts.has(phrase)) concepts.set(phrase, suggested);
    }
    const compound = stem(`${word}${words[index + 1] ?? ' '}`.toLowerCase());
    if (lexicon.has(compound) && !concepts.has(compound))
      concepts.set(compound, new Map([[compound, WEIGHT.compound]]));
  }
  return [...concepts.values()].slice(0, QUERY_CONCEPTS);
}

/** For a word that no tool has: those that it abbreviates or misspells. */
function nearTerms(term: string, lexicon: Lexicon): [string, number][] {
  if (term.length < 4 || /\d/.test(term)) return [];
  const near: [string, number][] = [];
  const slips = term.length >= 8 ? 2 : term.length >= 5 ? 1 : 0;
  for (const known of lexicon.startingLike(term)) {
    if (known.startsWith(term)) near.push([known, WEIGHT.prefix]);
    else if (Math.abs(known.length - term.length) <= slips && distance(known, term) <= slips)
      near.push([known, WEIGHT.typo]);
  }
  return near.sort(([a], [b]) => distance(a, term) - distance(b, term)).slice(0, NEAR_TERMS);
}

function phraseKey(words: readonly string[]): string {
  return words.map((word) => stem(word.toLowerCase())).join('_');
}

function readVocabulary(): Map<string, Map<string, number>> {
  const table = new Map<string, Map<string, number>>();
  for (const line of VOCABULARY.split('\n').filter(Boolean)) {
    const [sources = [], targets = []] = line
      .split(' > ')
      .map((side) => side.split(' ').map((phrase) => phraseKey(phrase.split('_'))));
    for (const word of [...sources, ...targets]) {
      const weight = targets.includes(word) ? WEIGHT.synonym : WEIGHT.suggestion;
      table.set(word, new Map([...(table.get(word) ?? []), ...targets.map((target) => [target, weight] as const)]));
    }
  }
  return table;
}
