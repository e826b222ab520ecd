import { setImmediate } from 'node:timers/promises';
import type { Recorder, Traffic } from '../../connection/wire/traffic';
import { yieldIfDue } from '../../contracts/async';
import { Emitter } from '../../contracts/events';
import { TRACE_LIMITS, type TraceDetail, type TraceRow, type TraceState } from '../../contracts/trace';
import type { ServerMasks } from '../../trust/redaction';
import { excerptOf, textOf, type Excerpt } from './excerpt';
import { Masker } from './masker';
import { namesOf } from './names';
import { replayableOf, type Replayable } from './replayable';

/** Who leases an instance. */
export interface Holder {
  readonly role: string;
}

export interface TraceEntry {
  readonly row: TraceRow;
  readonly text: string;
  readonly isCut: boolean;
}

interface Entry {
  row: TraceRow;
  text: string;
  isCut: boolean;
  characters: number;
  readonly startedAt: number;
  readonly opens?: string;
  replayable?: Replayable;
  /** Until its turn has come. Meanwhile it is not shown. */
  unmasked?: Pick<Traffic, 'title' | 'secrets'> & { readonly excerpt: Excerpt };
}

/** The traffic of all instances of one server. Recording only takes a bounded copy; masking follows in slices. */
export class Trace {
  private readonly changes = new Emitter();
  readonly onDidChange = this.changes.event;
  /** By id. The ids run from `oldest` to `newest` without a gap. */
  private readonly entries = new Map<number, Entry>();
  private readonly exchanges = new Map<string, Entry>();
  private readonly agents = new WeakMap<Holder, string>();
  private readonly masker: Masker;
  private agentCount = 0;
  private oldest = 1;
  private newest = 0;
  private lastMasked = 0;
  private isMasking = false;
  private characters = 0;
  private dropped = 0;
  private isPaused = false;

  constructor(masks: ServerMasks) {
    this.masker = new Masker(masks);
  }

  /** Without a holder, the instance is a draft's test. */
  recorderFor(holder: Holder | undefined): Recorder | undefined {
    if (this.isPaused) return undefined;
    return {
      record: (traffic) => this.record(traffic, this.nameOf(holder)),
      noteStatus: (id, status) => this.amend(this.entries.get(id), { status }),
      isOpen: (exchange) => this.exchanges.has(exchange),
    };
  }

  /** Oldest first. */
  shown(): TraceEntry[] {
    return [...this.entries.values()].filter(({ unmasked }) => !unmasked);
  }

  state(): TraceState {
    return { rows: this.shown().map(({ row }) => row), dropped: this.dropped, isPaused: this.isPaused };
  }

  detail(id: number): TraceDetail | undefined {
    const entry = this.entries.get(id);
    if (!entry || entry.unmasked) return undefined;
    return { text: entry.text, isCut: entry.isCut, canReplay: entry.replayable !== undefined };
  }

  replayable(id: number): Replayable | undefined {
    return this.entries.get(id)?.replayable;
  }

  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    this.changes.fire();
  }

  clear(): void {
    while (this.entries.size > 0) this.dropOldest();
    this.dropped = 0;
    this.changes.fire();
  }

  private nameOf(holder: Holder | undefined): string {
    if (!holder) return 'Test';
    if (holder.role === 'window') return 'Editor';
    const name = this.agents.get(holder) ?? `Agent ${++this.agentCount}`;
    this.agents.set(holder, name);
    return name;
  }

  private record(traffic: Traffic, instance: string): number {
    const { kind, direction, bytes, isProbe, opens, closes = '', title, secrets } = traffic;
    const id = ++this.newest;
    const startedAt = performance.now();
    const request = this.exchanges.get(closes);
    this.exchanges.delete(closes);
    this.amend(request, { counterpart: id });
    // A request that was only accepted has its answer on another stream.
    const carried = kind === 'response' && request?.row.status !== 202 ? request?.row.status : undefined;
    const excerpt = excerptOf(traffic.body);
    const entry: Entry = {
      row: {
        ...{ id, at: Date.now(), instance, kind, direction, title: '', bytes, isProbe },
        isError: traffic.isError || undefined,
        status: traffic.status ?? carried,
        counterpart: request?.row.id,
        durationMs: request && Math.round((startedAt - request.startedAt) * 10) / 10,
      },
      ...{ text: '', isCut: false, characters: excerpt.characters, startedAt, opens },
      replayable:
        kind === 'request' && direction === 'sent' && excerpt.isWhole ? replayableOf(excerpt.value) : undefined,
      unmasked: { excerpt, title, secrets },
    };
    this.entries.set(id, entry);
    if (opens) this.exchanges.set(opens, entry);
    this.grow(entry.characters);
    if (!this.isMasking) void this.maskAll();
    return id;
  }

  private amend(entry: Entry | undefined, changes: Partial<TraceRow>): void {
    if (!entry) return;
    entry.row = { ...entry.row, ...changes };
    this.changes.fire();
  }

  private async maskAll(): Promise<void> {
    this.isMasking = true;
    try {
      // The message is on its way, and its delivery goes first.
      await setImmediate();
      for (let entry; (entry = this.entries.get(Math.max(this.lastMasked + 1, this.oldest))); await yieldIfDue()) {
        this.lastMasked = entry.row.id;
        await this.mask(entry);
      }
    } finally {
      this.isMasking = false;
    }
  }

  private async mask(entry: Entry): Promise<void> {
    if (!entry.unmasked) return;
    const { excerpt, title, secrets } = entry.unmasked;
    const body = await this.masker.mask(excerpt.value, secrets);
    const ownTitle = title && String(await this.masker.mask(title));
    if (!this.entries.has(entry.row.id)) return;
    const { id, kind, counterpart = Infinity } = entry.row;
    const request = counterpart < id ? this.entries.get(counterpart)?.row : undefined;
    const shown = textOf(body, excerpt);
    const names = namesOf(kind, body, ownTitle, excerpt.isShortened ? shown.text : undefined);
    const before = entry.characters;
    Object.assign(entry, shown, { unmasked: undefined });
    entry.characters = shown.text.length + (entry.replayable ? excerpt.characters : 0);
    this.grow(entry.characters - before);
    this.amend(entry, { title: request?.title ?? names.title, rpcId: names.rpcId ?? request?.rpcId });
  }

  private grow(characters: number): void {
    this.characters += characters;
    while (this.entries.size > TRACE_LIMITS.entries || this.characters > TRACE_LIMITS.characters) this.dropOldest();
  }

  private dropOldest(): void {
    const entry = this.entries.get(this.oldest);
    this.entries.delete(this.oldest++);
    this.characters -= entry?.characters ?? 0;
    this.dropped++;
    if (entry?.opens && this.exchanges.get(entry.opens) === entry) this.exchanges.delete(entry.opens);
  }
}
