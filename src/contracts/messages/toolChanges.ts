import * as z from 'zod';
import type { ShownChange, ToolDifference } from '../toolDifference';
import { takes } from './protocol';

export interface ToolChanges {
  /** Every change that waits for a review, also beyond the limit. */
  readonly waiting: readonly ShownChange[];
  readonly isHeld: boolean;
  /** The first of those. */
  readonly toReview: readonly ToolDifference[];
  /** The first of the author's own, and how many there are of each kind. */
  readonly own: readonly ToolDifference[];
  readonly ownCounts: Readonly<Record<ToolDifference['kind'], number>>;
}

const serverKey = z.string();

export const toolChangesMessages = {
  'toolChanges.list': takes(z.object({ serverKey, limit: z.number().int().positive() })).streams<ToolChanges>(),
  /** Each hash is the one that was on screen. */
  'toolChanges.accept': takes(
    z.object({ serverKey, shown: z.array(z.object({ toolName: z.string(), hash: z.string() })) }),
  ).returns(),
};
