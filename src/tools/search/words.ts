import { stemmer } from 'stemmer';

const STOP_WORDS = new Set(
  `a about also am an and any are as at be been being but by can could did do does for from had has have he her his how i
   if in instead into is it its just let me mine my need of on onto or our please s shall she should so some something
   such t than that the their them then there these they this those to us use using via want was we were what when
   where which while who whom why will with would you your`.split(/\s+/),
);
const TOOL_WORDS = new Set(
  `get list create update delete add remove set retrieve return run execute post patch put batch tool api mcp server new all
   specific specified given current existing multiple one more provide provided perform detail detailed information must
   allow enable support include including available optional`.split(/\s+/),
);
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const WORD_PART = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;
const UNSPACED_SCRIPT = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]+)/u;
const LONGEST_WORD = 40;

export function wordsOf(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** The search terms of one word: "listPages" gives "listpag", "list" and "page". A stop word gives none. */
export function termsOfWord(word: string): string[] {
  if (UNSPACED_SCRIPT.test(word)) {
    return word.split(UNSPACED_SCRIPT).flatMap((run, index) => (index % 2 ? characterPairs(run) : termsOfWord(run)));
  }
  const parts = new Set([word, ...(word.match(WORD_PART) ?? [])].map((part) => part.toLowerCase()));
  return [...parts].filter((part) => part !== '' && part.length <= LONGEST_WORD && !STOP_WORDS.has(part)).map(stem);
}

/** In lower case: "listPages" gives "list" and "pages". */
export function wordPartsOf(text: string): string[] {
  return wordsOf(text).flatMap((word) => (word.match(WORD_PART) ?? []).map((part) => part.toLowerCase()));
}

/** Whether it says nothing on what a tool is about. */
export function isPlainWord(word: string): boolean {
  return (
    /^(?:\d+|[a-z]{1,2})$/.test(word) ||
    word.length > LONGEST_WORD ||
    STOP_WORDS.has(word) ||
    TOOL_WORDS.has(word.replace(/s$/, ''))
  );
}

export function stem(word: string): string {
  // The stemmer would make "news" one with "new".
  return word === 'news' ? word : stemmer(word.normalize('NFD').replace(/[\u0300-\u036f]/g, ''));
}

export type SplitTerms = (text: string) => string[];

/** Splits texts into terms, and remembers each word: most of them come again. */
export function termSplitter(): SplitTerms {
  const known = new Map<string, string[]>();
  return (text) => {
    const terms: string[] = [];
    for (const word of wordsOf(text)) {
      let found = known.get(word);
      if (!found) known.set(word, (found = termsOfWord(word)));
      for (const term of found) terms.push(term);
    }
    return terms;
  };
}

/** Stands in for words in scripts that are written without spaces. */
function characterPairs(run: string): string[] {
  return Array.from({ length: Math.max(1, run.length - 1) }, (_, index) => run.slice(index, index + 2));
}
