import { randomBytes } from 'node:crypto';
import { withDeadline } from '../contracts/async';
import { isRecord, parseJsonOrUndefined } from '../contracts/json';
import type { SecretStore } from '../contracts/ports';
import { failure, messageOf } from '../contracts/problem';
import { keyedDigest } from './digest';
import { mask } from './redaction';

const SECRET_FORMAT_VERSION = 1;
const ANSWER_MS = 30_000;

export interface StoredSecret {
  readonly value: string;
  /** The command line or origin that it was entered for, unless the entry did not expand at the time. */
  readonly enteredFor?: string;
  /** Stays in SecretStorage, so that no guess at the value can be checked against an approval on disk. */
  readonly salt: string;
}

export function newSecret(value: string, enteredFor?: string): StoredSecret {
  return { value, enteredFor, salt: randomBytes(16).toString('hex') };
}

export function fingerprint({ salt, value }: StoredSecret): string {
  return keyedDigest(salt, value);
}

export async function readSecret(store: SecretStore, name: string): Promise<StoredSecret | undefined> {
  const text = await store.get(name);
  if (text === undefined) return undefined;
  const stored = parseJsonOrUndefined(text);
  if (!isRecord(stored)) return undefined;
  if (stored.version !== SECRET_FORMAT_VERSION) {
    throw failure('secret', `The secret "${name}" was stored by a newer Patchbay. Update the extension.`);
  }
  const { value, enteredFor, salt } = stored;
  if (typeof value !== 'string' || typeof salt !== 'string') return undefined;
  return { value, salt, enteredFor: typeof enteredFor === 'string' ? enteredFor : undefined };
}

export async function writeSecret(store: SecretStore, name: string, secret: StoredSecret): Promise<void> {
  try {
    await store.store(name, JSON.stringify({ version: SECRET_FORMAT_VERSION, ...secret }));
  } catch (error) {
    const cause = mask(messageOf(error), [secret.value, JSON.stringify(secret.value).slice(1, -1)].filter(Boolean));
    throw failure(
      'secret',
      `The editor's secret storage refused "${name}" (${cause}), so nothing was saved. Unlock your keyring and try again.`,
    );
  }
}

/** A locked keyring can leave a request waiting for ever. */
export function withDeadlines(store: SecretStore): SecretStore {
  const inTime = <T>(work: Promise<T>): Promise<T> =>
    withDeadline(work, ANSWER_MS, () => {
      throw new Error('the secret storage did not answer');
    });
  return {
    keys: () => inTime(store.keys()),
    get: (key) => inTime(store.get(key)),
    store: (key, value) => inTime(store.store(key, value)),
    delete: (key) => inTime(store.delete(key)),
    onDidChange: (listener) => store.onDidChange(listener),
  };
}

/** The part of a store whose keys start with `prefix`, as a store of its own. */
export function within(parent: SecretStore, prefix: string): SecretStore {
  return {
    keys: async () =>
      (await parent.keys()).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length)),
    get: (key) => parent.get(prefix + key),
    store: (key, value) => parent.store(prefix + key, value),
    delete: (key) => parent.delete(prefix + key),
    onDidChange: (listener) =>
      parent.onDidChange((key) => {
        if (key.startsWith(prefix)) listener(key.slice(prefix.length));
      }),
  };
}

export async function readAll(store: SecretStore): Promise<Map<string, string>> {
  const contents = new Map<string, string>();
  for (const key of await store.keys()) {
    const value = await store.get(key);
    if (value !== undefined) contents.set(key, value);
  }
  return contents;
}

export async function replaceAll(store: SecretStore, contents: ReadonlyMap<string, string>): Promise<void> {
  const current = await readAll(store);
  for (const key of current.keys()) if (!contents.has(key)) await store.delete(key);
  for (const [key, value] of contents) if (current.get(key) !== value) await store.store(key, value);
}
