import type { ToolChange } from './tools';

/** One tool in two lists, as in a `ToolChange`. A side is missing where the list lacks the tool. */
export interface ToolEdit {
  readonly toolName: string;
  readonly before?: string;
  readonly after?: string;
}

/** Names exactly the definition that the user has seen. */
export type ShownChange = Pick<ToolChange, 'toolName' | 'hash'>;

/** A stretch of text. A `gap` stands for lines that are the same on both sides. */
export interface Stretch {
  readonly kind: 'same' | 'added' | 'removed' | 'gap';
  readonly text: string;
}

export interface PartDifference {
  /** "Description", "Input schema". */
  readonly name: string;
  /** Prose is compared by words, and JSON by lines, each of which is a stretch. */
  readonly by: 'words' | 'lines';
  readonly stretches: readonly Stretch[];
  /** It goes on beyond what is here. */
  readonly isCut: boolean;
}

export interface ToolDifference {
  readonly toolName: string;
  readonly kind: 'added' | 'removed' | 'changed';
  readonly parts: readonly PartDifference[];
}
