import { memo } from '../../contracts/memo';
import type { ToolEdit } from '../../contracts/toolDifference';
import { readable, type PinDifference } from '../../trust/pins';
import type { Pairs } from '../../trust/record';

type Texts = ReadonlyMap<string, string>;
type Differences = ReadonlyMap<string, PinDifference>;

interface Listed {
  readonly texts?: Texts;
  readonly differences: Differences;
}

const NONE: readonly ToolEdit[] = [];

/** The changes of a watched server's tools that came with a save, and so need no review. */
export class OwnChanges {
  private readonly accepted = new Map<string, string>();
  /** The tools before the last save that changed any. */
  private baseline?: Texts;
  private readonly edits = memo(editsBetween);

  /** Returns what the save accounts for. A change that was already waiting for a review goes on waiting. */
  accept(now: Listed, before: Listed | undefined): Pairs {
    const own = [...now.differences]
      .filter(([name, { current }]) => before?.differences.get(name)?.current !== current)
      .map(([name, { current }]) => [name, current] as const);
    for (const [name, text] of own) this.accepted.set(name, text);
    const isSame = (a: Texts, b?: Texts): boolean =>
      a.size === b?.size && [...a].every(([name, text]) => b.get(name) === text);
    if (before?.texts && !isSame(before.texts, now.texts)) this.baseline = before.texts;
    return own;
  }

  without(differences: Differences): Differences {
    if (this.accepted.size === 0) return differences;
    return new Map([...differences].filter(([name, { current }]) => this.accepted.get(name) !== current));
  }

  upTo(now: Listed | undefined): readonly ToolEdit[] {
    return this.baseline && now?.texts ? this.edits(this.baseline, now.texts, now.differences) : NONE;
  }
}

function editsBetween(before: Texts, after: Texts, unreviewed: Differences): ToolEdit[] {
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((toolName) => {
    const [old, current] = [before.get(toolName), after.get(toolName)];
    if (old === current || unreviewed.has(toolName)) return [];
    return [{ toolName, before: old && readable(old), after: current && readable(current) }];
  });
}
