import type { Tool } from '@modelcontextprotocol/client';
import { yieldIfDue } from '../../contracts/async';
import { append } from '../append';
import { weighTerms } from './fields';
import type { KnownServer, KnownTool } from './inventory';
import type { SplitTerms } from './words';

/** A tool's position, the term's strength for it, and its share of the name. */
const POSTING_LENGTH = 3;

/** One server's part of the index. Nothing in it depends on another server, so it lasts until its own tools change. */
export class Segment {
  /** For each term in turn, its number of postings and then those. One typed array takes a fraction of the memory. */
  private postings = new Float32Array();
  private readonly offsets = new Map<string, number>();
  /** The terms with each first letter, a space before each. One text is quicker to scan than many. */
  private readonly byInitial = new Map<string, string>();
  private readonly affinities = new Map<readonly string[], number>();
  private readonly compared = new WeakSet<readonly KnownTool[]>();

  private constructor(
    readonly label: string,
    readonly definitions: readonly Tool[],
  ) {}

  static async build(label: string, tools: readonly KnownTool[], split: SplitTerms): Promise<Segment> {
    const lists = new Map<string, number[]>();
    const serverTerms = split(label);
    let length = 0;
    for (const [position, tool] of tools.entries()) {
      await yieldIfDue();
      weighTerms(tool, serverTerms, split, (term, strength, nameShare) => {
        append(lists, term, position, strength, nameShare);
        length += POSTING_LENGTH;
      });
    }

    const segment = new Segment(
      label,
      tools.map(({ definition }) => definition),
    );
    segment.postings = new Float32Array(lists.size + length);
    const byInitial = new Map<string, string[]>();
    let offset = 0;
    for (const [term, list] of lists) {
      const paused = yieldIfDue();
      if (paused) await paused;
      segment.offsets.set(term, offset);
      append(byInitial, term.charAt(0), term);
      segment.postings[offset] = list.length / POSTING_LENGTH;
      segment.postings.set(list, offset + 1);
      offset += 1 + list.length;
    }
    for (const [initial, terms] of byInitial) segment.byInitial.set(initial, ['', ...terms].join(' '));
    return segment;
  }

  /** By definition, so that a guest's copy of a tool, or one that was switched off, counts as the same. */
  isOf({ label, tools }: KnownServer): boolean {
    const hasSameDefinitions = (): boolean =>
      tools.length === this.definitions.length &&
      tools.every(({ definition }, index) => definition === this.definitions[index]);
    if (label !== this.label || !(this.compared.has(tools) || hasSameDefinitions())) return false;
    this.compared.add(tools);
    return true;
  }

  /** How many tools hold the term. */
  holders(term: string): number {
    const offset = this.offsets.get(term);
    return offset === undefined ? 0 : this.at(offset);
  }

  forEachHolder(term: string, visit: (position: number, strength: number, nameShare: number) => void): void {
    const offset = this.offsets.get(term);
    if (offset === undefined) return;
    const end = offset + 1 + this.at(offset) * POSTING_LENGTH;
    for (let index = offset + 1; index < end; index += POSTING_LENGTH) {
      visit(this.at(index), this.at(index + 1), this.at(index + 2));
    }
  }

  /** How strongly its average tool holds any of these terms, from 0 to 1. Kept for each array. */
  affinity(terms: readonly string[]): number {
    const known = this.affinities.get(terms);
    if (known !== undefined) return known;
    const strengths = this.definitions.map(() => 0);
    for (const term of terms) {
      this.forEachHolder(
        term,
        (position, strength) => (strengths[position] = Math.max(strength, strengths[position] ?? 0)),
      );
    }
    const affinity = strengths.reduce((sum, strength) => sum + strength, 0) / strengths.length;
    this.affinities.set(terms, affinity);
    return affinity;
  }

  termsStartingLike(term: string): string {
    return this.byInitial.get(term.charAt(0)) ?? '';
  }

  private at(index: number): number {
    return this.postings[index] ?? 0;
  }
}
