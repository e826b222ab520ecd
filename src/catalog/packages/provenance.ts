import { join } from 'node:path';
import type { Provenance } from '../../contracts/catalog';
import { isRecord } from '../../contracts/json';
import { failure, messageOf } from '../../contracts/problem';
import { clip } from '../../contracts/text';
import { writePrivateFile } from '../../storage/files';
import { packagesFolder } from '../../storage/packagesFolder';
import { runNpm, type NpmHost } from './npm';
import { specOf, type PackageId } from './pin';

const LOOKUP_MS = 60_000;
const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall'];

/**
 * What the user's npm registry says about a package, without downloading it. Mirrors drop fields, and dependencies
 * are not looked at, so what it does not mention stays unknown.
 */
export async function lookUpProvenance(host: NpmHost, id: PackageId): Promise<Provenance> {
  const cwd = packagesFolder(host.storageDirectory);
  await writePrivateFile(join(cwd, 'package.json'), '{}', { durable: false });
  try {
    const args = ['view', specOf(id), '--json'];
    const answer: unknown = JSON.parse(
      await runNpm(host, { command: 'npm', args, cwd, signal: AbortSignal.timeout(LOOKUP_MS) }),
    );
    return provenanceOf(id, [answer].flat()[0]);
  } catch (error) {
    throw failure(
      'transport',
      `npm could not look up ${specOf(id)} (${messageOf(error)}). Check your network and npm settings.`,
    );
  }
}

function provenanceOf({ name }: PackageId, manifest: unknown): Provenance {
  const publisher = member(manifest, '_npmUser', 'name') ?? member(manifest, '_npmUser');
  const repository = member(manifest, 'repository', 'url') ?? member(manifest, 'repository');
  return {
    ...(typeof publisher === 'string' && { publisher: clip(publisher.replace(/ <.*/, ''), 200) }),
    ...(typeof repository === 'string' && { repository: clip(repository.replace(/^git\+|\.git$/g, ''), 2000) }),
    ...(INSTALL_SCRIPTS.some((script) => member(manifest, 'scripts', script)) && { installScripts: [name] }),
    ...(isRecord(member(manifest, 'dist', 'attestations', 'provenance')) && { attested: true }),
  };
}

function member(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
}
