import { randomUUID } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isRecord } from '../../contracts/json';
import { StoredDocument } from '../../storage/document';
import { endFamily } from './family';
import { pidNamespace, readProcessTable, type ProcessIdentity } from './table';

/** One server's processes, on disk for as long as they run, in case their host is killed. */
export interface ProcessRecord {
  readonly namespace: string;
  readonly host: ProcessIdentity;
  readonly processes: readonly ProcessIdentity[];
}

const FOLDER = 'processes';

function isIdentity(value: unknown): value is ProcessIdentity {
  return isRecord(value) && Number.isInteger(value.pid) && Number(value.pid) > 0 && typeof value.started === 'number';
}

function isValid(data: unknown): data is ProcessRecord {
  if (!isRecord(data) || typeof data.namespace !== 'string' || !isIdentity(data.host)) return false;
  return Array.isArray(data.processes) && data.processes.every(isIdentity);
}

export function processRecord(storageDirectory: string, name = `${randomUUID()}.json`): StoredDocument<ProcessRecord> {
  return new StoredDocument(join(storageDirectory, FOLDER, name), { version: 1, isValid });
}

/** Ends the servers of hosts that were killed. It never rejects: what it cannot read, it leaves. */
export async function reapOrphans(storageDirectory: string): Promise<void> {
  const names = await readdir(join(storageDirectory, FOLDER)).catch(() => []);
  const documents = names.filter((name) => name.endsWith('.json')).map((name) => processRecord(storageDirectory, name));
  if (documents.length === 0) return;
  const [table, namespace] = await Promise.all([readProcessTable(), pidNamespace()]);
  // Without a table every host would look dead.
  if (!table.has(process.pid)) return;
  await Promise.allSettled(
    documents.map(async (document) => {
      const record = await document.read();
      if (record?.namespace === namespace) {
        if (table.get(record.host.pid)?.started === record.host.started) return;
        await endFamily(record.processes);
      }
      await document.delete();
    }),
  );
}
