import { revealInvisible } from '../../src/contracts/text';

/** A server's prose, with its line breaks however it writes them. */
export function shownText(text: string): string {
  return revealInvisible(text.replaceAll('\r\n', '\n'));
}
