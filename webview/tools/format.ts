/** "~850 tokens", "~12k tokens". */
export function tokensInWords(tokens: number): string {
  const compact = tokens.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 2 });
  return `~${compact.replace('K', 'k')} token${tokens === 1 ? '' : 's'}`;
}

export function durationInWords(ms: number): string {
  if (ms < 1000) return `${ms} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
