import { createHash } from 'node:crypto';
import { access, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isRecord } from '../../contracts/json';
import type { Log } from '../../contracts/ports';
import { failure, type PatchbayError } from '../../contracts/problem';
import type { ReportStep } from '../../contracts/status';
import { StoredDocument } from '../../storage/document';
import { writePrivateFile } from '../../storage/files';
import { withLock } from '../../storage/lock';
import { NpmError, runNpm, type NpmHost } from './npm';
import { specOf, type PackageId } from './pin';

export interface PackageRequest {
  readonly id: PackageId;
  /** The hashes that its tarball must have, in npm's notation and of one algorithm. */
  readonly expected: readonly string[];
  readonly npm: string;
  readonly signal: AbortSignal;
  readonly report: ReportStep;
  readonly log: Log;
}

/** Written last: a folder without one is an install that did not finish. */
interface Receipt {
  /** What npm checked the tarball against. */
  readonly integrity: string;
}

interface Lockfile {
  readonly packages?: Record<string, { integrity?: string } | undefined>;
}

const RECEIPT_FORMAT = {
  version: 1,
  isValid: (data: unknown): data is Receipt => isRecord(data) && typeof data.integrity === 'string',
};
const INSTALL_MINUTES = 10;
const REMOVE = { recursive: true, force: true, maxRetries: 5 };

/** These override user settings that would leave the lockfile out, or let npm pass over the hash in it. */
const LOCKFILE_FLAGS = [
  '--package-lock=true',
  '--lockfile-version=3',
  '--omit-lockfile-registry-resolved=false',
  '--install-strategy=hoisted',
];

/** One npm project for each package and version, shared by all windows. */
export class PackageStore {
  constructor(private readonly host: NpmHost) {}

  /** Short, for Windows' path limit. */
  projectOf(id: PackageId): string {
    const digest = createHash('sha256').update(specOf(id)).digest('hex').slice(0, 12);
    return join(this.host.storageDirectory, 'packages', `${id.name.replace(/^.*\//, '').slice(0, 24)}-${digest}`);
  }

  folderOf(id: PackageId): string {
    return join(this.projectOf(id), 'node_modules', id.name);
  }

  async has(id: PackageId, expected: readonly string[] = []): Promise<boolean> {
    try {
      const [receipt] = await Promise.all([this.receiptOf(id).read(), access(join(this.folderOf(id), 'package.json'))]);
      return receipt !== undefined && expected.every((hash) => hash === receipt.integrity);
    } catch {
      return false;
    }
  }

  /** A hash that does not match is a `policy` failure. Nothing of a failed or cancelled install is kept. */
  async ensure(request: PackageRequest): Promise<void> {
    const { id, expected, report } = request;
    if (await this.has(id, expected)) return;
    report(`Installing ${specOf(id)}`);
    const deadline = AbortSignal.timeout(INSTALL_MINUTES * 60_000);
    const signal = AbortSignal.any([request.signal, deadline]);
    const project = this.projectOf(id);
    const installUnlessDone = async (): Promise<void> => {
      if (await this.has(id, expected)) return;
      try {
        await rm(project, REMOVE);
        await this.install({ ...request, signal });
      } catch (error) {
        await rm(project, REMOVE);
        throw error;
      }
    };
    try {
      await withLock(project, installUnlessDone, { signal, waitMs: Infinity });
    } catch (error) {
      if (deadline.aborted) throw new NpmError(undefined, `npm did not finish in ${INSTALL_MINUTES} minutes`);
      throw error instanceof NpmError && error.code === 'EINTEGRITY'
        ? mismatch(id, 'a download is not what its hash promises')
        : error;
    }
  }

  /** The expected hash goes into the lockfile, so npm checks the bytes that it unpacks, before any install script. */
  private async install({ id, expected, npm, signal, report, log }: PackageRequest): Promise<void> {
    const cwd = this.projectOf(id);
    const run = (...args: string[]): Promise<string> =>
      runNpm(this.host, { command: npm, args: [...args, ...LOCKFILE_FLAGS], cwd, signal, log });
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
    await run('ci');
    await this.receiptOf(id).update(() => ({ integrity }));
  }

  private receiptOf(id: PackageId): StoredDocument<Receipt> {
    return new StoredDocument(join(this.projectOf(id), 'receipt.json'), RECEIPT_FORMAT);
  }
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
