const SUMMARY_CHARACTERS = 240;

/** The first sentence, which as a rule says what the tool does. */
export function summaryOf(description: string): string {
  const start = description
    .slice(0, SUMMARY_CHARACTERS * 4)
    .trim()
    .replace(/\s+/g, ' ')
    .slice(0, SUMMARY_CHARACTERS);
  return /^.{15,}?[.!?。](?= |$)/.exec(start)?.[0] ?? start;
}
