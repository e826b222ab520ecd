import { revealInvisible } from '../contracts/text';

/** For notifications and input prompts, which turn `[text](command:…)` into a link. */
export function plainMessage(text: string): string {
  return revealInvisible(text).replaceAll('](', '] (');
}

/** For quick picks, code lenses and the status bar, which turn `$(name)` into an icon. */
export function plainLabel(text: string): string {
  return revealInvisible(text).replaceAll('$(', '\\$(');
}
