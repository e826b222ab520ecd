import { diffLines, diffWordsWithSpace, type Change } from 'diff';
import type { PartDifference, Stretch, ToolDifference, ToolEdit } from '../contracts/toolDifference';

const PARTS = {
  title: 'Title',
  description: 'Description',
  inputSchema: 'Input schema',
  outputSchema: 'Output schema',
  annotations: 'Annotations',
};
const CONTEXT_LINES = 2;
const SHOWN_CHARACTERS = 10_000;
/** Beyond this the comparison would be slow, and all of the old text is shown as replaced. */
const LIMIT = { maxEditLength: 300 };

export function kindOf({ before, after }: ToolEdit): ToolDifference['kind'] {
  return before === undefined ? 'added' : after === undefined ? 'removed' : 'changed';
}

/** What differs between two definitions of a tool, part by part and bounded. */
export function differenceOf(edit: ToolEdit): ToolDifference {
  const [before, after] = [edit.before, edit.after].map((text) => JSON.parse(text ?? '{}') as Record<string, unknown>);
  const parts = Object.entries(PARTS).flatMap(([key, name]): PartDifference[] => {
    const sides = [before?.[key], after?.[key]];
    const isProse = sides.every((side) => side === undefined || typeof side === 'string');
    const [old = '', current = ''] = sides.map((side) =>
      isProse || side === undefined ? (side as string | undefined) : `${JSON.stringify(side, undefined, 2)}\n`,
    );
    if (old === current) return [];
    const stretches = isProse ? byWords(old, current) : byLines(old, current);
    return [{ name, by: isProse ? 'words' : 'lines', ...bounded(stretches) }];
  });
  return { toolName: edit.toolName, kind: kindOf(edit), parts };
}

function byWords(old: string, current: string): Stretch[] {
  const isLong = old.length + current.length > SHOWN_CHARACTERS * 2;
  return inPhrases(stretchesOf(isLong ? undefined : diffWordsWithSpace(old, current, LIMIT), old, current));
}

/** Changed words with only spaces between them read better as one old phrase and one new. */
function inPhrases(words: readonly Stretch[]): Stretch[] {
  const phrases: Stretch[] = [];
  let [removed, added] = ['', ''];
  const endPhrase = (): void => {
    phrases.push(...stretchesOf(undefined, removed, added));
    removed = added = '';
  };
  for (const [at, { kind, text }] of words.entries()) {
    if (kind === 'same' && (text !== ' ' || at === 0 || at === words.length - 1)) {
      endPhrase();
      phrases.push({ kind, text });
      continue;
    }
    if (kind !== 'added') removed += text;
    if (kind !== 'removed') added += text;
  }
  endPhrase();
  return phrases;
}

function byLines(old: string, current: string): Stretch[] {
  // A line that only gains a comma has not changed.
  const options = {
    ...LIMIT,
    comparator: (a: string, b: string) => a.replace(/,\n$/, '\n') === b.replace(/,\n$/, '\n'),
  };
  const lines = stretchesOf(diffLines(old, current, options), old, current).flatMap(({ kind, text }) =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => ({ kind, text: line })),
  );
  const isShown = (at: number): boolean =>
    lines.slice(Math.max(at - CONTEXT_LINES, 0), at + CONTEXT_LINES + 1).some(({ kind }) => kind !== 'same');
  return lines.flatMap((line, at): Stretch[] => {
    if (isShown(at)) return [line];
    return at === 0 || isShown(at - 1) ? [{ kind: 'gap', text: '…' }] : [];
  });
}

function stretchesOf(changes: readonly Change[] | undefined, old: string, current: string): Stretch[] {
  const stretches = changes?.map(({ added, removed, value }): Stretch => ({
    kind: added ? 'added' : removed ? 'removed' : 'same',
    text: value,
  })) ?? [
    { kind: 'removed', text: old },
    { kind: 'added', text: current },
  ];
  return stretches.filter(({ text }) => text !== '');
}

function bounded(all: readonly Stretch[]): Pick<PartDifference, 'stretches' | 'isCut'> {
  const stretches: Stretch[] = [];
  let room = SHOWN_CHARACTERS;
  for (const { kind, text } of all) {
    stretches.push({ kind, text: text.slice(0, room) });
    room -= text.length;
    if (room < 0) return { stretches, isCut: true };
  }
  return { stretches, isCut: false };
}
