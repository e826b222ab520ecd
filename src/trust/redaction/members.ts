import { isCredentialKey } from '../../contracts/credentials';
import { isRecord } from '../../contracts/json';
import { MASK } from '../../contracts/text';

/** For a file, where even a number under a harmless name must not be a secret. */
export function maskNumbers(value: unknown, secrets: ReadonlySet<string | undefined>): unknown {
  if (Array.isArray(value)) return value.map((item) => maskNumbers(item, secrets));
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, maskNumbers(item, secrets)]));
  return typeof value === 'number' && secrets.has(String(value)) ? MASK : value;
}

/** A short password or a PIN cannot be searched for, but is masked where it is all of a value. */
export function maskMembers(value: unknown, credentials: ReadonlySet<string>, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => maskMembers(item, credentials, key));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, maskMembers(item, credentials, name)]),
    );
  if (!credentials.has(String(value).trim())) return value;
  return typeof value === 'string' || key === 'value' || isCredentialKey(key) ? MASK : value;
}
