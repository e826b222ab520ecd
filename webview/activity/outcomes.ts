import type { CallOutcome } from '../../src/contracts/activity';

export const OUTCOMES: Readonly<Record<CallOutcome, { words: string; icon: string; tone: string }>> = {
  running: { words: 'Running', icon: 'loading', tone: 'codicon-modifier-spin' },
  ok: { words: 'Done', icon: 'pass', tone: 'tone-success' },
  error: { words: 'Tool error', icon: 'warning', tone: 'tone-warning' },
  failed: { words: 'Failed', icon: 'error', tone: 'tone-error' },
  cancelled: { words: 'Cancelled', icon: 'circle-slash', tone: 'muted' },
  unknown: { words: 'Outcome unknown', icon: 'question', tone: 'tone-warning' },
};
