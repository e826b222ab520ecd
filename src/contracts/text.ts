const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;

/** Spells out invisible and direction-changing characters, so that what the user reads is what is there. */
export function revealInvisible(text: string): string {
  return text.replace(
    INVISIBLE,
    (character) => `‹U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}›`,
  );
}

/** Cuts to at most `length` characters with an ellipsis, never inside a surrogate pair. Redact first. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}

/** "10,000". Not `toLocaleString`, whose first use blocks the host while it loads the locale's data. */
export function grouped(amount: number): string {
  return String(amount).replace(/(?<!\.\d*)\B(?=(?:\d{3})+\b)/g, ',');
}

/** "1 tool", "3 tools". */
export function count(amount: number, noun: string): string {
  return `${grouped(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

/** For reading, not for a shell: quotes show where each argument ends. */
export function commandLine({ command = '', args = [] }: { command?: string; args?: readonly string[] }): string {
  return [command, ...args]
    .map((word) => (/^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', '\\"')}"`))
    .join(' ');
}

/** As it is, if it is not validly encoded. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** What stands in a credential's place. */
export const MASK = '[redacted]';
