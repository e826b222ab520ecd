import type { Steps } from './steps';

const BACKSLASH = 0x5c;
const CHARACTERS_IN_A_STEP = 256 * 1024;

/** Replaces the matches of a global pattern in JSON text, except those inside its strings. */
export function* replaceBare(json: string, pattern: RegExp, replace: (match: string) => string): Steps<string> {
  /** Joined at each step: one join of a million pieces would take as long as the parsing. */
  const pieces: string[] = [];
  let replaced = '';
  let copied = 0;
  let stepStart = 0;
  let isInString = false;
  let quote = json.indexOf('"');
  for (const { 0: match, index } of json.matchAll(pattern)) {
    if (index - stepStart > CHARACTERS_IN_A_STEP) {
      stepStart = index;
      replaced += pieces.splice(0).join('');
      yield;
    }
    const replacement = replace(match);
    if (replacement === match) continue;
    for (; quote !== -1 && quote < index; quote = json.indexOf('"', quote + 1)) {
      let escapes = 0;
      while (json.charCodeAt(quote - escapes - 1) === BACKSLASH) escapes++;
      if (escapes % 2 === 0) isInString = !isInString;
    }
    if (isInString) continue;
    pieces.push(json.slice(copied, index), replacement);
    copied = index + match.length;
  }
  return replaced + pieces.join('') + json.slice(copied);
}
