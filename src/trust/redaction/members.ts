import { isCredentialKey } from '../../contracts/credentials';
import { isRecord } from '../../contracts/json';
import { MASK } from '../../contracts/text';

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
