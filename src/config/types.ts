import type { FieldProblem, ServerEntry } from '../contracts/config';
import type { Launch, Timeouts } from '../contracts/launch';
import type { Problem } from '../contracts/problem';
import type { FileError } from '../contracts/status';
import type { TextFile } from './textFile';

export interface ConfigEntry {
  readonly id: string;
  /** Missing when the entry is invalid. It may hold credentials that the user typed into the file. */
  readonly entry?: ServerEntry;
  readonly problems: readonly FieldProblem[];
  /** The entry as parsed, unknown keys and all. */
  readonly raw: unknown;
  /** Changes with the entry's content, and not with its formatting. */
  readonly revision: string;
  /** What was not carried over from another client's file. */
  readonly notes?: readonly string[];
}

export interface ConfigContent {
  readonly servers: ReadonlyMap<string, ConfigEntry>;
  /** The items of `include`, unchecked. */
  readonly include: readonly unknown[];
  /** Entries that stand where they are not used. */
  readonly misplaced?: FileError;
}

/** The content is that of the last readable version while `error` is set. */
export interface ConfigState extends ConfigContent {
  readonly exists: boolean;
  readonly error?: FileError;
}

export type ConfigChange =
  | { readonly kind: 'add'; readonly id: string; readonly entry: ServerEntry }
  /** Refused unless the entry on disk is still at `revision`. Keeps its comments and unknown keys. */
  | {
      readonly kind: 'replace';
      readonly id: string;
      readonly revision: string;
      readonly entry: ServerEntry;
      readonly newId?: string;
    }
  /** `change` gets the entry as it is on disk, again if another program writes meanwhile. Only what differs is written. */
  | { readonly kind: 'update'; readonly id: string; readonly change: (entry: ServerEntry) => ServerEntry }
  | { readonly kind: 'remove'; readonly id: string };

/** Some of an entry's fields, in Patchbay's spelling and unchecked. Over another entry, `null` takes a value away. */
export type Fields = Partial<Record<keyof ServerEntry, unknown>>;

export type FileChange =
  | ConfigChange
  /** For an entry over that of a weaker file. It is added if it is missing, and removed once it is empty. */
  | {
      readonly kind: 'override';
      readonly id: string;
      readonly change: (fields: Fields) => Fields;
      readonly newId?: string;
    }
  | { readonly kind: 'include'; readonly change: (include: readonly unknown[]) => readonly unknown[] };

export interface ResolveContext {
  /** `${workspaceFolder}`; missing in a window with no folder. */
  readonly folder?: string;
  /** Where relative paths start: the folder that owns the file, or the home folder for the user's file. */
  readonly base: string;
  readonly home: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The values that are stored, by name. */
  readonly secrets: ReadonlyMap<string, string>;
  readonly readFile?: (path: string, field: 'envFile' | 'caFile') => Promise<TextFile | undefined>;
}

export interface ResolvedServer {
  /** Missing while a secret is. */
  readonly launch?: Launch;
  /**
   * What the approval covers: the launch with each secret left as `${secret:NAME}` and each host variable as
   * `${env:NAME}`, unless that variable forms the command or the origin. Two different launches never share one.
   */
  readonly described: Launch;
  readonly hostVariables: readonly string[];
  /** Every value in the launch that counts as a credential, from whatever source. */
  readonly credentials: readonly string[];
  readonly envFile?: { readonly path: string; readonly variables: ReadonlyMap<string, string> };
  readonly timeouts: Timeouts;
}

export type Resolution = ({ readonly server: ResolvedServer } | { readonly problem: Problem }) & {
  /** The `envFile` and `caFile` that were read or missed: a change to one calls for resolving again. */
  readonly files: readonly string[];
};
