const CHARACTERS_PER_TOKEN = 4.3;
const TOKENS_PER_EXTRA_BYTE = 0.25;

/** An estimate for o200k and its kin, with no vocabulary to load. Text outside ASCII costs more for each character. */
export function estimateTokens(text: string): number {
  const extraBytes = Buffer.byteLength(text) - text.length;
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN + extraBytes * TOKENS_PER_EXTRA_BYTE);
}
