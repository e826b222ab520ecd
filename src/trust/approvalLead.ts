import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { foldPaths, type PathFold } from '../contracts/pathFolds';
import type { ApprovalRequest } from '../contracts/status';
import { revealInvisible } from '../contracts/text';
import type { Candidate } from './candidate';

/** What it is, what it can reach, what it is given, and then the rest. */
const WEIGHTIEST_FIRST = [
  /^(Runs|Contacts|Local socket)$/,
  /^(Sandbox$|Can |Stand-in )/,
  /^(Secret |Host variables)/,
  /^(?!In folder$)/,
];
/** A shorter path reads as well as its fold. */
const LONG_PATH = 16;

/** Arranges an approval's facts for the person who has to judge them. None is left out. */
export function leadWith(
  { described, context }: Candidate,
  facts: ApprovalRequest['facts'],
  isWaived: boolean,
): Pick<ApprovalRequest, 'lead' | 'facts' | 'folds'> {
  const rank = (name: string): number => [...WEIGHTIEST_FIRST, /^/].findIndex((pattern) => pattern.test(name));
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
    facts: facts.map(({ name, value }) => ({ name, value })).sort((a, b) => rank(a.name) - rank(b.name)),
    folds: known.filter(
      (fold) => fold.path.length > LONG_PATH && facts.some(({ value }) => foldPaths(value, [fold]) !== value),
    ),
  };
}
