// A saved list carries what its review found, so that a window which opens with it need not look at each schema again.
import { yieldIfDue } from '../../contracts/async';
import type { Stored } from '../../contracts/stored';
import { judgeList, type JudgedList } from '../../pool/toolList';
import { digest } from '../../trust/digest';
import type { Definitions } from '../../trust/permissions';
import { pinText } from '../../trust/pins';
import type { Pairs } from '../../trust/record';
import { REVIEW_REVISION } from './revision';

export type SavedTools = Stored<'tools'>;

interface Found {
  readonly list: JudgedList;
  readonly definitions: Definitions;
}

export function withFindings(saved: SavedTools, { list, definitions }: Found): SavedTools {
  return {
    ...saved,
    findings: { revision: REVIEW_REVISION, sound: list.sound, definitions: [...definitions.values()] },
  };
}

/** Missing if it was saved without any, or by a build that reviews differently. */
export function findingsOf({ findings }: SavedTools): SavedTools['findings'] {
  return findings?.revision === REVIEW_REVISION ? findings : undefined;
}

/** `texts` has each tool's `pinText`. A pin with the digest that was found for its tool is that text. */
export async function examine(saved: SavedTools, pins: Pairs = []): Promise<Found & { readonly texts: Pairs }> {
  const findings = findingsOf(saved);
  const list = await judgeList(saved, findings?.sound);
  const pinned = new Map(pins);
  // Masking can give two tools one name, and so one digest.
  const digests = findings?.definitions.length === saved.tools.length ? findings.definitions : [];
  const texts: [string, string][] = [];
  const definitions = new Map<string, string>();
  for (const [index, tool] of saved.tools.entries()) {
    const [pin, found] = [pinned.get(tool.name), digests[index]];
    const isPinned = pin !== undefined && found !== undefined && digest(pin) === found;
    const text = isPinned ? pin : pinText(tool);
    texts.push([tool.name, text]);
    definitions.set(tool.name, isPinned ? found : digest(text));
    await yieldIfDue();
  }
  return { list, definitions, texts };
}
