const CHARACTERS_PER_TOKEN = 4.3;
const TOKENS_PER_DENSE_CHARACTER = 0.7;
/** Latin, Greek, Cyrillic, Hebrew and Arabic. In later scripts, such as Chinese, one character says much more. */
const ALPHABETIC = /[\0-\u07ff]+/g;

/** An estimate for o200k and its kin, with no vocabulary to load. */
export function estimateTokens(text: string): number {
  const dense = text.replace(ALPHABETIC, '').length;
  return Math.ceil((text.length - dense) / CHARACTERS_PER_TOKEN + dense * TOKENS_PER_DENSE_CHARACTER);
}
