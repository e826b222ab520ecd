import { secretNames } from '../../config/template';
import type { ServerEntry } from '../../contracts/config';
import type { Scope } from '../../contracts/identity';
import { findApproval, withEnteredSecrets } from '../../trust/approval';
import { EMPTY_RECORD, type TrustRecord } from '../../trust/record';
import { encodeSecret, newSecret, type StoredSecret } from '../../trust/secrets';
import { SECRET, type ServerVault } from '../../trust/serverVault';
import type { VaultChange } from '../../trust/vaultChange';
import { assess, launchDigest, readSecrets, type Secrets } from '../servers/assessment';
import { identityOf } from '../servers/placements';
import type { WorkspaceContext } from '../context';

export interface Saving {
  readonly scope: Scope;
  readonly id: string;
  readonly entry: ServerEntry;
  /** Where its secrets and approvals are until now. A new server has none. */
  readonly from?: ServerVault;
  /** What the user has given, or cleared. */
  readonly entered: Secrets;
  /** The `launchDigest`s that the user has approved for it by other means. */
  readonly approvedLaunches?: readonly (string | undefined)[];
  /** For an undo: puts earlier approvals back first. */
  readonly restore?: (record: TrustRecord) => TrustRecord;
}

/** An empty value clears a secret. */
export function enteredSecrets(values: Readonly<Record<string, string>> = {}): Secrets {
  return new Map(Object.entries(values).map(([name, value]) => [name, value === '' ? undefined : newSecret(value)]));
}

/** The entry's secrets as they will be once the `entered` ones are stored. */
export async function secretsAfter(
  from: ServerVault | undefined,
  entry: ServerEntry,
  entered: Secrets,
): Promise<Secrets> {
  const names = secretNames(entry);
  const kept =
    from &&
    (await readSecrets(
      from,
      names.filter((name) => !entered.has(name)),
    ));
  return new Map(names.map((name) => [name, entered.get(name) ?? kept?.get(name)]));
}

/**
 * What saving an entry changes in the vault. No second click is needed where the user has only entered secrets for an
 * approved server, or where exactly this launch is one that they approved, for a test or before a credential moved.
 */
export async function changeForSaving(context: WorkspaceContext, saving: Saving): Promise<VaultChange> {
  const { scope, id, entry, from, entered, approvedLaunches = [], restore } = saving;
  const key = identityOf(context.vault, scope, id);
  const vault = context.vault.of(key);
  const mayCarry = entered.size > 0 || approvedLaunches.some(Boolean);
  // An untrusted workspace does not get to choose which files are read.
  const assessment =
    mayCarry && context.settings().workspaceTrusted
      ? await assess(context, { key, scope }, entry, await secretsAfter(from, entry, entered))
      : undefined;
  const wanted = assessment?.prepared?.wanted;
  const bound = (secret: StoredSecret): string =>
    encodeSecret({ ...secret, enteredFor: secret.enteredFor ?? wanted?.target });

  const names = [...entered.keys()];
  const launch = launchDigest(assessment);
  const carry = (current: TrustRecord): TrustRecord => {
    const record = restore?.(current) ?? current;
    if (!wanted || findApproval(record, wanted)) return record;
    const isApproved = findApproval(record, wanted, names) ?? (launch && approvedLaunches.includes(launch));
    return isApproved ? withEnteredSecrets(record, wanted, names) : record;
  };
  const record = (await from?.trust.read()) ?? EMPTY_RECORD;
  return {
    vault,
    startOver: from?.basePath === vault.basePath ? undefined : { from },
    values: new Map([...entered].map(([name, secret]) => [SECRET + name, secret && bound(secret)])),
    trust: carry(record) === record ? undefined : carry,
  };
}
