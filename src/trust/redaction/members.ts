import { isCredentialKey } from '../../contracts/credentials';
import { isRecord } from '../../contracts/json';
import { MASK } from '../../contracts/text';

/** For a file, where even a number under a harmless name must not be a secret. */
export function maskNumbers(value: unknown, secrets: ReadonlySet<string | undefined>): unknown {
  return maskWhere(value, (leaf) => typeof leaf === 'number' && secrets.has(String(leaf)));
}

/** A short password or a PIN cannot be searched for, but is masked where it is all of a value. */
export function maskMembers(value: unknown, credentials: ReadonlySet<string>, key = ''): unknown {
  const isCredential = (leaf: unknown, name: string): boolean =>
    credentials.has(String(leaf).trim()) && (typeof leaf === 'string' || name === 'value' || isCredentialKey(name));
  return maskWhere(value, isCredential, key);
}

/** An item of a list stands under the list's key. */
function maskWhere(value: unknown, isSecret: (leaf: unknown, key: string) => boolean, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => maskWhere(item, isSecret, key));
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, maskWhere(item, isSecret, name)]));
  return isSecret(value, key) ? MASK : value;
}
