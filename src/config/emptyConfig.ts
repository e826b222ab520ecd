import { existsSync, readFileSync, rmSync } from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { CONFIG_VERSION } from '../contracts/configSchema';
import { canonicalJson, parseJsonOrUndefined } from '../contracts/json';
import { withLock } from '../storage/lock';
import { realLocation } from './watch';

const EMPTY = canonicalJson({ version: CONFIG_VERSION, mcpServers: {} });

/**
 * Call it before an edit that may be taken back. If there is no file yet, it gives a function that deletes the file,
 * and the folder made for it, unless anything else has been put there since.
 */
export function cleanupForNewConfig(path: string): (() => Promise<void>) | undefined {
  const target = realLocation(path);
  if (existsSync(target)) return undefined;
  const hadFolder = existsSync(dirname(target));
  return async () => {
    await withLock(target, () => {
      const content = existsSync(target) && parseJsonOrUndefined(readFileSync(target, 'utf8'));
      if (content && canonicalJson(content) === EMPTY) rmSync(target);
      return Promise.resolve();
    });
    if (!hadFolder) await rmdir(dirname(target)).catch(() => undefined);
  };
}
