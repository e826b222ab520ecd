import { isAbsolute, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import type { WatchedFiles } from '../../contracts/launch';

/** Large, or written by programs. A wildcard does not lead into them. */
const ONLY_BY_NAME = ['node_modules', '.git', '.venv', '__pycache__', '.patchbay'];
/** What editors keep beside an open file. */
const EDITOR_LITTER = /^\..*\.sw[a-p]$|~$|^\.?#|^4913$|^\.DS_Store$|___jb_(?:tmp|old)___$/;

/** One pattern. What it matches counts with all that is inside. */
class Glob {
  /** The absolute path before the first wildcard. */
  readonly base: string;
  private readonly rest: string;
  private readonly matches: (path: string) => boolean;
  /** For each level down to the first that can match at any depth. */
  private readonly levels: ((name: string) => boolean)[];

  constructor(folder: string, pattern: string) {
    // In the editor's globs, parentheses are part of a name.
    const { base, glob } = picomatch.scan(pattern.replace(/\/+$/, '').replace(/[()]/g, '[$&]'), { unescape: true });
    const parts = glob === '' ? [] : glob.replace(/\{[^}]*\/.*/, '**').split('/');
    const open = parts.findIndex((part) => part.includes('**'));
    this.base = resolve(folder, base);
    this.rest = glob;
    this.matches = glob === '' ? () => true : picomatch(glob, { dot: true });
    this.levels = parts.slice(0, open < 0 ? undefined : open).map((part) => picomatch(part, { dot: true }));
  }

  covers(path: string): boolean {
    const names = namesFrom(this.base, path);
    if (names?.length === 0) return this.rest === '' || this.rest === '**';
    // `*` and `*.ts` mean files, and not what is in a folder of such a name.
    const coversInside = !/\*[^/]*$/.test(this.rest);
    const ends = (names ?? []).map((_name, at) => at + 1).slice(coversInside ? 0 : -1);
    return ends.some((end) => this.matches(names?.slice(0, end).join('/') ?? ''));
  }

  /** Whether the way to this path has no folder that only its name would open. */
  reaches(path: string): boolean {
    const names = namesFrom(this.base, path);
    return names?.every((name) => !ONLY_BY_NAME.includes(name) || this.rest.split(/[/{},]/).includes(name)) ?? false;
  }

  mayMatchIn(folder: string): boolean {
    if (namesFrom(folder, this.base)) return true;
    const fits = namesFrom(this.base, folder)?.every((name, at) => this.levels[at]?.(name) ?? this.isOpenEnded);
    return fits === true && this.reaches(folder);
  }

  private get isOpenEnded(): boolean {
    return /\*\*|\{[^}]*\//.test(this.rest) || !/\*[^/]*$/.test(this.rest);
  }
}

/** Which files are watched, and which folders must be looked into to find them. All paths are absolute. */
export class Globs {
  /** The folder itself, where that will do: it is there before a build makes `dist`, and after one deletes it. */
  readonly roots: string[];
  private readonly included: Glob[];
  private readonly excluded: Glob[];

  constructor({ folder, patterns }: WatchedFiles) {
    this.included = patterns.filter((each) => !each.startsWith('!')).map((each) => new Glob(folder, each));
    this.excluded = patterns.filter((each) => each.startsWith('!')).map((each) => new Glob(folder, each.slice(1)));
    this.roots = [...new Set(this.included.map(({ base }) => (namesFrom(folder, base) ? folder : base)))];
  }

  hasFile(path: string): boolean {
    if (EDITOR_LITTER.test(path.slice(path.lastIndexOf(sep) + 1))) return false;
    return this.included.some((glob) => glob.covers(path) && glob.reaches(path)) && !this.excludes(path);
  }

  needsFolder(path: string): boolean {
    // A file of any name stands for all, so that `!**/*.test.ts` closes no folder.
    return this.included.some((glob) => glob.mayMatchIn(path)) && !this.excludes(resolve(path, '\u0001', '\u0001'));
  }

  private excludes(path: string): boolean {
    return this.excluded.some((glob) => glob.covers(path));
  }
}

/** The steps from a folder down to a path, if that is in it. */
function namesFrom(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const names = way === '' ? [] : way.split(sep);
  return names[0] === '..' || isAbsolute(way) ? undefined : names;
}
