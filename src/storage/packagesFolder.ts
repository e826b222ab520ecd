import { join } from 'node:path';

export function packagesFolder(storageDirectory: string): string {
  return join(storageDirectory, 'packages');
}
