import { clip, count } from '../contracts/text';

/** A cut that says how much is missing. */
export function clipWithCount(text: string, length: number): string {
  if (text.length <= length) return text;
  const kept = clip(text, length);
  return `${kept} (${count(text.length - kept.length + 1, 'more character')})`;
}
