import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { foldPaths, type PathFold } from '../contracts/pathFolds';
import type { ApprovalRequest } from '../contracts/status';
import { revealInvisible } from '../contracts/text';
import { byRank } from './approvalFacts';
import type { Candidate } from './candidate';
import type { Fact } from './record';

/** A shorter path reads as well as its fold. */
const LONG_PATH = 16;

/** Arranges an approval's facts for the person who has to judge them. None is left out. */
export function leadWith(
  candidate: Candidate,
  facts: readonly Fact[],
  isWaived: boolean,
): Pick<ApprovalRequest, 'lead' | 'facts' | 'folds'> {
  const { described, context } = candidate;
  const known: PathFold[] = [
    { path: context, short: `…${sep}${revealInvisible(basename(context))}` },
    { path: homedir(), short: '~' },
  ];
  const lead =
    described.kind === 'remote'
      ? 'Whatever a model passes to its tools goes to this address.'
      : described.sandbox && !isWaived
        ? 'This program runs in a sandbox.'
        : 'This program runs as you, with no sandbox: it can read and change your files, and reach any host.';
  return {
    lead,
    facts: byRank(candidate, facts).map(({ name, value }) => ({ name, value })),
    folds: known.filter(
      (fold) => fold.path.length > LONG_PATH && facts.some(({ value }) => foldPaths(value, [fold]) !== value),
    ),
  };
}
