import { randomUUID } from 'node:crypto';
import type { CallOutcome, CallRecord } from '../../contracts/activity';
import { Emitter } from '../../contracts/events';
import type { Scope } from '../../contracts/identity';
import { jsonLength } from '../../contracts/json';
import { memo } from '../../contracts/memo';
import { messageOf } from '../../contracts/problem';
import { unmask } from '../../trust/redaction/unmask';
import { FolderHistory } from './folderHistory';
import { Journal } from './journal';
import { compactJournals, journalDirectory, latest } from './journalFiles';
import type { Activity, CallDetails, Host } from '../types';

/** The newest call's details are kept whatever their size, so that a cut result can be opened whole. */
const MAX_DETAIL_CHARACTERS = 24_000_000;

type Arguments = Record<string, unknown>;

interface Kept {
  readonly details: CallDetails;
  /** The arguments with their credentials. They leave this class only to be sent again. */
  readonly sent: Arguments;
}

interface CallStart {
  readonly sent: Arguments;
  readonly shown: Arguments;
  /** Whose history it joins. */
  readonly folder: Scope | undefined;
  /** For the cause of a failure, which is stored. */
  readonly causeOf: (ending: Omit<CallDetails, 'arguments'>) => string | undefined;
}

export interface RunningCall {
  readonly id: string;
  end(ending: Omit<CallDetails, 'arguments'>): void;
}

/** This host's calls, and every other host's in the folders that it follows. */
export class ActivityLog implements Activity {
  private readonly emitter = new Emitter();
  readonly onDidChange = this.emitter.event;
  /** Both by their directory. */
  private readonly journals = new Map<string, Journal>();
  private histories = new Map<string, FolderHistory>();
  /** Oldest first. */
  private readonly kept = new Map<string, Kept & { readonly size: number }>();
  private keptSize = 0;
  private readonly compacting: Promise<void>[] = [];
  private announcing?: NodeJS.Immediate;
  private isClosed = false;

  constructor(private readonly host: Pick<Host, 'log' | 'storageDirectory'>) {}

  /** Resolves once the earlier calls of a window's folders are listed. */
  async follow(folders: readonly Scope[]): Promise<void> {
    if (this.isClosed) return;
    const previous = this.histories;
    const directories = new Set((folders.length > 0 ? folders : [undefined]).map((each) => this.directoryOf(each)));
    this.histories = new Map([...directories].map((each) => [each, previous.get(each) ?? this.openHistory(each)]));
    for (const [directory, history] of previous) {
      if (directories.has(directory)) continue;
      history.dispose();
      this.announce();
    }
    await Promise.all([...this.histories.values()].map(({ opened }) => opened));
  }

  records(): readonly CallRecord[] {
    const others = [...this.histories.values()].flatMap((history) => history.records());
    const own = [...this.journals.values()].flatMap(({ records }) => [...records.values()]);
    return latest([...others, ...own]).reverse();
  }

  details(id: string): CallDetails | undefined {
    return this.kept.get(id)?.details;
  }

  argumentsToRepeat(id: string, to: Pick<CallRecord, 'serverKey' | 'toolName'>, edited: Arguments): Arguments {
    const call = this.records().find((each) => each.id === id);
    const kept = call?.serverKey === to.serverKey && call.toolName === to.toolName ? this.kept.get(id) : undefined;
    return unmask(edited, kept?.details.arguments, kept?.sent) as Arguments;
  }

  begin(
    call: Omit<CallRecord, 'id' | 'startedAt' | 'outcome'>,
    { sent, shown, folder, causeOf }: CallStart,
  ): RunningCall {
    const record: CallRecord = { ...call, id: randomUUID(), startedAt: Date.now(), outcome: 'running' };
    const started = performance.now();
    const journal = this.journalIn(this.directoryOf(folder));
    const put = (state: CallRecord, details: CallDetails): void => {
      this.keep(record.id, { details, sent });
      this.write(() => journal.put(state));
    };
    put(record, { arguments: shown });
    return {
      id: record.id,
      end: (ending) => {
        const durationMs = Math.round(performance.now() - started);
        const cause = causeOf(ending);
        put(
          { ...record, durationMs, outcome: outcomeOf(ending), ...(cause && { cause }) },
          { arguments: shown, ...ending },
        );
      },
    };
  }

  clear(): void {
    for (const history of this.histories.values()) this.write(() => history.clear());
    for (const journal of this.journals.values()) this.write(() => journal.clear());
  }

  /** Takes effect at once: a call that ends later keeps its unknown outcome. */
  async close(): Promise<void> {
    for (const history of this.histories.values()) history.dispose();
    for (const journal of this.journals.values()) this.write(() => journal.close());
    this.isClosed = true;
    this.emitter.dispose();
    await Promise.all(this.compacting);
  }

  private readonly directoryOf = memo((folder: Scope | undefined) =>
    journalDirectory(this.host.storageDirectory, folder),
  );

  private openHistory(directory: string): FolderHistory {
    return new FolderHistory(
      directory,
      () => this.journals.get(directory)?.path,
      () => this.write(() => this.journals.get(directory)?.followClearing()),
    );
  }

  private journalIn(directory: string): Journal {
    let journal = this.journals.get(directory);
    if (!journal) {
      journal = new Journal(directory, (id) => this.dropDetails(id));
      this.journals.set(directory, journal);
      // Whoever adds a file keeps them from piling up.
      this.compacting.push(compactJournals(directory).catch((error: unknown) => this.warn(error)));
    }
    return journal;
  }

  private keep(id: string, kept: Kept): void {
    this.dropDetails(id);
    const size = jsonLength(kept.details);
    for (const oldest of this.kept.keys()) {
      // A small call does not push out the huge result just before it.
      if (this.keptSize + size <= MAX_DETAIL_CHARACTERS || (this.kept.size < 10 && size < 100_000)) break;
      this.dropDetails(oldest);
    }
    this.kept.set(id, { ...kept, size });
    this.keptSize += size;
  }

  private dropDetails(id: string): void {
    this.keptSize -= this.kept.get(id)?.size ?? 0;
    this.kept.delete(id);
  }

  /** A full disk costs the history, not the call. */
  private write(change: () => void): void {
    if (this.isClosed) return;
    try {
      change();
    } catch (error) {
      this.warn(error);
    }
    this.announce();
  }

  private warn(error: unknown): void {
    this.host.log.warn(`Activity could not be saved: ${messageOf(error)}`);
  }

  private announce(): void {
    this.announcing ??= setImmediate(() => {
      this.announcing = undefined;
      this.emitter.fire();
    });
  }
}

function outcomeOf({ result, problem }: Omit<CallDetails, 'arguments'>): CallOutcome {
  if (problem) return problem.kind === 'cancelled' ? 'cancelled' : 'failed';
  return result?.isError ? 'error' : 'ok';
}
