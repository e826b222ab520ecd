import { distance } from 'fastest-levenshtein';
import { VAGUE_WORDS, VOCABULARY } from './vocabulary';
import { stem, termsOfWord, wordsOf } from './words';

/** Each term with how well it fits, up to 1 for the query's own word. */
type Terms = ReadonlyMap<string, number>;

/** One thing that a query asks for, with the terms that can stand for it. */
export interface Concept {
  readonly terms: Terms;
  readonly importance: number;
}

export interface Lexicon {
  has(term: string): boolean;
  /** The indexed terms that begin with the same letter, server by server. */
  startingLike(term: string): readonly (readonly string[])[];
}

const QUERY_CHARACTERS = 500;
const QUERY_CONCEPTS = 24;
const LONGEST_PHRASE = 3;
const WEIGHT = { related: 0.65, vague: 0.3, compound: 0.9, prefix: 0.7, typo: 0.6 };
const VAGUE = new Set(wordsOf(VAGUE_WORDS).map(stem));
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
  const phrases = phrasesIn(words, related);
  const concepts = new Map<string, Concept>(phrases.map(({ key, terms }) => [key, { terms, importance: 1 }]));
  for (const [index, word] of words.entries()) {
    const isInPhrase = phrases.some(({ start, end }) => index >= start && index < end);
    for (const term of termsOfWord(word)) {
      const near = lexicon.has(term) || related.has(term) ? [] : nearTerms(term, lexicon);
      const terms = new Map([...near, ...(related.get(term) ?? []), [term, 1]]);
      concepts.set(term, { terms, importance: isInPhrase || VAGUE.has(term) ? WEIGHT.vague : 1 });
    }
    const compound = stem(`${word}${words[index + 1] ?? ' '}`.toLowerCase());
    if (lexicon.has(compound) && !concepts.has(compound)) {
      concepts.set(compound, { terms: new Map([[compound, 1]]), importance: WEIGHT.compound });
    }
  }
  return [...concepts.values()].slice(0, QUERY_CONCEPTS);
}

interface Phrase {
  readonly key: string;
  readonly terms: Terms;
  readonly start: number;
  readonly end: number;
}

/** The vocabulary's phrases, and its stop words: "who" is no term, but it suggests some. */
function phrasesIn(words: readonly string[], vocabulary: ReadonlyMap<string, Terms>): Phrase[] {
  return words.flatMap((word, start) => {
    const phrases: Phrase[] = [];
    const shortest = termsOfWord(word).length === 0 ? 1 : 2;
    for (let end = start + shortest; end <= Math.min(words.length, start + LONGEST_PHRASE); end++) {
      const key = phraseKey(words.slice(start, end));
      const terms = vocabulary.get(key);
      if (terms) phrases.push({ key, terms, start, end });
    }
    return phrases;
  });
}

/** For a word that no tool has: those that it abbreviates or misspells. */
function nearTerms(term: string, lexicon: Lexicon): [string, number][] {
  if (term.length < 4 || /\d/.test(term)) return [];
  const near = new Map<string, number>();
  const slips = term.length >= 8 ? 2 : term.length >= 5 ? 1 : 0;
  const isTypo = (known: string): boolean =>
    Math.abs(known.length - term.length) <= slips && distance(known, term) <= slips;
  for (const terms of lexicon.startingLike(term)) {
    for (const known of terms) {
      if (known.startsWith(term)) near.set(known, WEIGHT.prefix);
      else if (isTypo(known)) near.set(known, WEIGHT.typo);
    }
  }
  return [...near].sort(([a], [b]) => distance(a, term) - distance(b, term)).slice(0, NEAR_TERMS);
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
      table.set(
        word,
        new Map([...(table.get(word) ?? []), ...targets.map((target) => [target, WEIGHT.related] as const)]),
      );
    }
  }
  return table;
}
