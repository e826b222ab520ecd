export const SAVED_CALL_NAME_CHARACTERS = 100;

/** A call in `calls.json`. Holds no credential. */
export interface SavedCall {
  readonly name: string;
  readonly toolName: string;
  /** The arguments as indented JSON, with a mask in the place of each credential. */
  readonly json: string;
  /** Changes with all of the above. Whatever acts on a call names it by this, and so acts on what was shown. */
  readonly revision: string;
  /** Why its entry in the file is no call. */
  readonly fault?: string;
  /** `missing` if it has masks, and this machine does not have what they stand for; `exposed` if the file has one. */
  readonly credentials: 'none' | 'kept' | 'missing' | 'exposed';
  /** `outdated` was chosen for other arguments, another tool, or another command or origin, and is off. */
  readonly afterRestart: 'on' | 'off' | 'outdated';
}

export interface SavedCallList {
  readonly calls: readonly SavedCall[];
  readonly path: string;
  /** Why the file cannot be read. */
  readonly problem?: string;
}

/** Why the calls were not run after a restart. */
export type SkippedRestart = 'crashed' | 'looping';

const REPEATS_PREFIX = 'saved:';

/** For a run's `repeats`: the masks in its arguments stand for this call's credentials. */
export function repeatsOf({ revision }: SavedCall): string {
  return REPEATS_PREFIX + revision;
}

/** `undefined` for a call in Activity. */
export function revisionIn(repeats: string | undefined): string | undefined {
  return repeats?.startsWith(REPEATS_PREFIX) ? repeats.slice(REPEATS_PREFIX.length) : undefined;
}
