// Compares what each caller was told with what the servers wrote down.
import { appendFileSync, readFileSync } from 'node:fs';
import { digestOf, notesIn, type Note } from '../support/ledger';
import { check, none, type Check } from './check';
import { CANARY, LEDGERS } from './project';

export const NO_ANSWER = 'no answer';
const MAY_HAVE_RUN = /may have run/;
const REFUSED = /^The call of .* failed\. ./;

export interface Outcome {
  readonly text: string;
  readonly server: string;
  readonly caller: string;
  readonly folder: string;
  /** A result's text, or an error's. */
  readonly answer: string;
  /** Its agent was killed first. */
  readonly isAbandoned?: boolean;
}

/** They are kept in a file, where they do not count as heap and are searched for the canary with all else. */
export class Outcomes {
  private readonly strays: string[] = [];

  constructor(private readonly path: string) {}

  add(outcome: Outcome): void {
    appendFileSync(this.path, `${JSON.stringify(outcome)}\n`);
  }

  addStrays(messages: readonly string[]): void {
    this.strays.push(...messages);
  }

  checks(folders: readonly string[]): Check[] {
    const arrivals = new Map<string, (Note & { folder: string })[]>();
    for (const folder of folders)
      for (const note of notesIn(folder))
        arrivals.set(note.text, [...(arrivals.get(note.text) ?? []), { ...note, folder }]);
    const calls = readFileSync(this.path, 'utf8')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line) as Outcome)
      .map((outcome) => ({ ...outcome, notes: arrivals.get(outcome.text) ?? [], reply: replyIn(outcome.answer) }));
    const those = (isFaulty: (call: (typeof calls)[number]) => unknown): string[] =>
      calls.filter(isFaulty).map(({ caller, server, text, answer }) => `${caller}, ${server}, ${text}: ${answer}`);

    const callersOf = new Map<string, Set<string>>();
    for (const { notes, caller } of calls)
      for (const { instance } of notes) callersOf.set(instance, (callersOf.get(instance) ?? new Set()).add(caller));
    const isShared = ({ instance }: Note) => callersOf.get(instance)!.size > 1;
    const answered = calls.filter(({ reply }) => reply).length;
    const shared = calls.filter(({ notes, server }) => LEDGERS[server]?.share && notes.some(isShared)).length;

    return [
      check(
        `${answered} of ${calls.length} calls were answered, by ${callersOf.size} instances; ${shared} reached a shared one`,
        answered > calls.length / 2 && shared > 0,
      ),
      none(
        'calls were lost: with no answer, and no failure that says truly whether they may have run',
        those(({ reply, answer, notes, isAbandoned }) => {
          if (reply) return notes.length === 0;
          return !isAbandoned && !MAY_HAVE_RUN.test(answer) && !(notes.length === 0 && REFUSED.test(answer));
        }),
      ),
      none(
        'calls were run twice',
        those(({ notes }) => notes.length > 1),
      ),
      none('answers went to the wrong caller or call', [
        ...those(({ reply, text }) => reply && reply.text !== text),
        ...this.strays,
      ]),
      none(
        "calls reached another caller's private instance",
        those(({ notes, server }) => !LEDGERS[server]?.share && notes.some(isShared)),
      ),
      none(
        'calls ran in the wrong folder, server or sandbox, or without the key',
        those(({ notes, folder, server }) =>
          notes.some(
            (note) =>
              note.folder !== folder ||
              note.mode !== server ||
              note.isSandboxed !== Boolean(LEDGERS[server]?.sandbox) ||
              note.keyDigest !== digestOf(CANARY),
          ),
        ),
      ),
    ];
  }
}

/** The server's own words, in a result or in an error. */
function replyIn(answer: string): Note | undefined {
  const [json] = /\{"text":.*\}/.exec(answer) ?? [];
  return json ? (JSON.parse(json) as Note) : undefined;
}
