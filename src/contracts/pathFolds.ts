/** A folder that the user knows, and the short name that stands for it. */
export interface PathFold {
  readonly path: string;
  readonly short: string;
}

/** Only a path's start is replaced, so the part that says where it leads always shows. Earlier folds go first. */
export function foldPaths(text: string, folds: readonly PathFold[]): string {
  return folds.reduce((folded, { path, short }) => {
    const literal = path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
    return folded.replace(new RegExp(`(?<=^|[\\s"'=])${literal}(?=$|[\\\\/"]|[,.] )`, 'g'), () => short);
  }, text);
}
