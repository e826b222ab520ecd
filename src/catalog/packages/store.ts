import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Log } from '../../contracts/ports';
import { failure, type PatchbayError } from '../../contracts/problem';
import type { SandboxPolicy } from '../../contracts/launch';
import type { ReportStep } from '../../contracts/status';
import type { Stored } from '../../contracts/stored';
import { StoredDocument } from '../../storage/document';
import { writePrivateFile } from '../../storage/files';
import { withLock, type Lock } from '../../storage/lock';
import { packagesFolder } from '../../storage/packagesFolder';
import type { LockedPackages } from './confinedScripts';
import { NpmError, runNpm, type NpmHost } from './npm';
import { specOf, type PackageId } from './pin';
import { markUsed, pruneUnused, RECEIPT, REMOVE } from './usage';

/** Sandboxed servers share a copy of their own: no script of it has run unconfined, and no bare server has kept data in it. */
export interface CopyId extends PackageId {
  readonly sandbox?: Pick<SandboxPolicy, 'network'>;
  /** For a Python package: the settings of uv that it was installed under. */
  readonly uv?: string;
}

export interface PackageRequest {
  readonly id: CopyId;
  /** The hashes that its tarball must have, in npm's notation and of one algorithm. */
  readonly expected: readonly string[];
  /** The user's npm, or what fills the folder in its place. */
  readonly installer: string | ((folder: string, signal: AbortSignal) => Promise<void>);
  readonly signal: AbortSignal;
  readonly report: ReportStep;
  readonly log: Log;
}

interface Lockfile {
  readonly packages?: LockedPackages;
}

const INSTALL_MINUTES = 10;

/** These override user settings that would leave the lockfile out, or let npm pass over the hash in it. */
const LOCKFILE_FLAGS = [
  '--package-lock=true',
  '--lockfile-version=3',
  '--omit-lockfile-registry-resolved=false',
  '--install-strategy=hoisted',
];

/**
 * One folder for each package and version, shared by all windows. An install never reuses a folder, since the npm
 * of a window that has lost its lock may still be writing there.
 */
export class PackageStore {
  private readonly root: string;

  constructor(private readonly host: NpmHost) {
    this.root = packagesFolder(host.storageDirectory);
  }

  /** The project of a finished install, which counts as used from now on. */
  async find(id: CopyId, expected: readonly string[] = []): Promise<string | undefined> {
    for (const project of await this.projectsOf(id)) {
      const receipt = await receiptOf(project)
        .read()
        .catch(() => undefined);
      if (!receipt || expected.some((hash) => hash !== receipt.integrity)) continue;
      await markUsed(project);
      if (existsSync(id.uv ? join(project, 'tools') : join(project, 'node_modules', id.name, 'package.json')))
        return project;
    }
    return undefined;
  }

  /** Gives the project. A hash that does not match is a `policy` failure. Nothing of a failed or cancelled install is kept. */
  async ensure(request: PackageRequest): Promise<string> {
    const { id, expected, report } = request;
    let project = await this.find(id, expected);
    if (project) return project;
    report(`Installing ${specOf(id)}`);
    const deadline = AbortSignal.timeout(INSTALL_MINUTES * 60_000);
    const signal = AbortSignal.any([request.signal, deadline]);
    const attempt = (lock: Lock): Promise<string | undefined> => this.installUnlessDone({ ...request, signal }, lock);
    try {
      while (!project) project = await withLock(join(this.root, nameOf(id)), attempt, { signal, waitMs: Infinity });
      return project;
    } catch (error) {
      if (deadline.aborted) throw new NpmError(undefined, `the install did not finish in ${INSTALL_MINUTES} minutes`);
      throw error instanceof NpmError && error.code === 'EINTEGRITY'
        ? mismatch(id, 'a download is not what its hash promises')
        : error;
    }
  }

  /** Removes the packages that no window has run or `wanted` for a month. */
  async prune(wanted: readonly CopyId[]): Promise<void> {
    for (const id of wanted) await this.find(id);
    await pruneUnused(this.root);
  }

  private async projectsOf(id: CopyId): Promise<string[]> {
    const names = await readdir(this.root).catch(() => []);
    return names.filter((name) => name.replace(/\.\d+$/, '') === nameOf(id)).map((name) => join(this.root, name));
  }

  /** Gives nothing if another window has taken over. */
  private async installUnlessDone(request: PackageRequest, lock: Lock): Promise<string | undefined> {
    const { id, expected } = request;
    const done = await this.find(id, expected);
    for (const other of await this.projectsOf(id)) {
      // Beside a good copy, the unfinished ones are of no use. Without one, the finished ones are damaged or wrong.
      const isFinished = existsSync(join(other, RECEIPT));
      if ((done ? !isFinished : isFinished) && lock.isHeld()) await rm(other, REMOVE).catch(() => undefined);
    }
    if (done) return done;
    const first = join(this.root, nameOf(id));
    let project = first;
    for (let n = 2; !(await mkdir(project, { recursive: true, mode: 0o700 })); n++) project = `${first}.${n}`;
    try {
      await receiptOf(project).write(await this.install(project, request), lock.assertHeld);
      await markUsed(project);
      return project;
    } catch (error) {
      if (!lock.isHeld()) return undefined;
      await rm(project, REMOVE);
      throw error;
    }
  }

  /** The expected hash goes into the lockfile, so npm checks the bytes that it unpacks, before any install script. */
  private async install(
    cwd: string,
    { id, expected, installer, signal, report, log }: PackageRequest,
  ): Promise<Stored<'receipt'>> {
    if (typeof installer !== 'string') return installer(cwd, signal).then(() => ({ integrity: '' }));
    const confined = id.sandbox && (await import('./confinedScripts'));
    const base = { command: installer, cwd, signal, log };
    const env = await confined?.forbidPrograms(cwd);
    const run = (...args: string[]): Promise<string> =>
      runNpm(this.host, { ...base, env, args: [...args, ...LOCKFILE_FLAGS] });
    const manifest = { private: true, dependencies: { [id.name]: id.version } };
    await writePrivateFile(join(cwd, 'package.json'), JSON.stringify(manifest), { durable: false });
    await run('install', '--package-lock-only', '--ignore-scripts');

    const lockPath = join(cwd, 'package-lock.json');
    const lock = JSON.parse(await readFile(lockPath, 'utf8')) as Lockfile;
    const locked = lock.packages?.[`node_modules/${id.name}`];
    if (!locked) throw new NpmError(undefined, 'this npm is older than version 7');
    const [integrity = locked.integrity ?? ''] = expected;
    if (expected.some((hash) => hash !== integrity)) throw mismatch(id, 'your catalogs list different hashes for it');
    if (expected.length > 0) {
      const offered = locked.integrity?.split(/\s+/).find((hash) => algorithmOf(hash) === algorithmOf(integrity));
      if (offered && offered !== integrity) {
        log.error(`Expected ${integrity}, but the registry states ${offered}.`);
        throw mismatch(id, 'it is not the package that the catalog lists');
      }
      locked.integrity = integrity;
      await writePrivateFile(lockPath, JSON.stringify(lock), { durable: false });
    }

    report(`Downloading ${specOf(id)}`);
    await run('ci', ...(confined ? ['--ignore-scripts'] : []));
    if (id.sandbox) await confined?.runScriptsConfined(this.host, base, lock.packages ?? {}, id.sandbox);
    return { integrity };
  }
}

/** Short, for Windows' path limit. */
function nameOf(id: CopyId): string {
  const digest = createHash('sha256')
    .update(`${specOf(id)}${id.sandbox ? ' sandboxed' : ''}${id.uv ?? ''}`)
    .digest('hex')
    .slice(0, 12);
  return `${id.name.replace(/^.*\//, '').slice(0, 24)}-${digest}`;
}

function receiptOf(project: string): StoredDocument<'receipt'> {
  return new StoredDocument(join(project, RECEIPT), 'receipt');
}

function algorithmOf(hash: string): string {
  return hash.slice(0, hash.indexOf('-'));
}

function mismatch(id: PackageId, detail: string): PatchbayError {
  return failure(
    'policy',
    `${specOf(id)} failed its integrity check and was not run: ${detail}. Check which registry your npm uses, and tell the catalog's publisher.`,
    { action: 'show-log' },
  );
}
