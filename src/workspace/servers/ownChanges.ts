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

/** The changes of a watched server's tools that came with a save, and so need no review. */
export class OwnChanges {
  private accepted: Texts = new Map();
  /** Of the last save that changed any tool, in pin texts. */
  private last: readonly ToolEdit[] = [];
  private readonly shown = memo(stillStanding);

  /** Returns what the save accounts for. A change that was already waiting for a review goes on waiting. */
  accept(now: Listed, before: Listed | undefined): Pairs {
    const own = [...now.differences]
      .filter(([name, { current }]) => before?.differences.get(name)?.current !== current)
      .map(([name, { current }]) => [name, current] as const);
    this.accepted = new Map([...this.accepted, ...own].filter(([name, text]) => now.texts?.get(name) === text));
    const edits = before?.texts && now.texts ? editsBetween(before.texts, now.texts) : [];
    if (edits.length > 0) this.last = edits;
    return own;
  }

  without(differences: Differences): Differences {
    if (this.accepted.size === 0) return differences;
    return new Map([...differences].filter(([name, { current }]) => this.accepted.get(name) !== current));
  }

  upTo(now: Listed | undefined): readonly ToolEdit[] {
    return this.shown(this.last, now?.texts);
  }
}

function editsBetween(old: Texts, current: Texts): ToolEdit[] {
  return [...new Set([...current.keys(), ...old.keys()])]
    .map((toolName) => ({ toolName, before: old.get(toolName), after: current.get(toolName) }))
    .filter(({ before, after }) => before !== after);
}

/** A tool that the server adds only some time after its start has not been removed. */
function stillStanding(edits: readonly ToolEdit[], texts: Texts | undefined): ToolEdit[] {
  return edits
    .filter(({ toolName, after }) => texts !== undefined && texts.get(toolName) === after)
    .map(({ toolName, before, after }) => ({
      toolName,
      before: before && readable(before),
      after: after && readable(after),
    }));
}
