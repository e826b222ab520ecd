import { join } from 'node:path';
import { isRecord } from '../../contracts/json';
import { StoredDocument } from '../../storage/document';
import { specOf, type PackageId } from '../packages/pin';

type Hashes = Record<string, string>;

/** The registry is not asked again when a package first runs, so the hash that it listed at the install is kept. */
export class RegistryHashes {
  private readonly document: StoredDocument<Hashes>;

  constructor(storageDirectory: string) {
    this.document = new StoredDocument(join(storageDirectory, 'catalogs', 'registry-hashes.json'), {
      version: 1,
      isValid: (data): data is Hashes =>
        isRecord(data) && Object.values(data).every((hash) => typeof hash === 'string'),
    });
  }

  async get(id: PackageId): Promise<string | undefined> {
    return (await this.document.read())?.[specOf(id)];
  }

  async keep(id: PackageId, hash: string): Promise<void> {
    await this.document.update((hashes) => ({ ...hashes, [specOf(id)]: hash }));
  }
}
