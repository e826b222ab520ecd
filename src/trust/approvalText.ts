import { foldPaths } from '../contracts/pathFolds';
import type { ApprovalRequest } from '../contracts/status';
import { revealInvisible } from '../contracts/text';

/** What the user reads before approving, in a dialog or at a terminal. */
export function approvalLines({ lead, facts, folds, changes, warnings }: ApprovalRequest): string[] {
  return [
    ...warnings.map((warning) => `⚠ ${warning}`),
    ...(changes.length > 0 ? ['Changed since you last approved it:', ...changes.flatMap(changeLines), ''] : []),
    lead,
    ...facts.map(({ name, value }) => `${name}: ${foldPaths(value, folds)}`),
    ...folds.map(({ path, short }) => `(${short} is ${revealInvisible(path)})`),
  ];
}

function changeLines({ name, before, after }: ApprovalRequest['changes'][number]): string[] {
  if (before === undefined) return [`${name}, added: ${after}`];
  return after === undefined
    ? [`${name}, removed: ${before}`]
    : [`${name}, before: ${before}`, `${name}, now: ${after}`];
}
