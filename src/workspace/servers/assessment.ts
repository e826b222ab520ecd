import { findKeys } from '../../config/keySources';
import { withNestedCredentials } from '../../config/nestedCredentials';
import { resolveServer } from '../../config/resolve';
import type { ResolvedServer } from '../../config/types';
import { inTurn } from '../../contracts/async';
import type { ServerEntry } from '../../contracts/config';
import { scopeIdOf, type Scope, type ServerKey } from '../../contracts/identity';
import { canonicalJson } from '../../contracts/json';
import type { KeySource } from '../../contracts/launch';
import { PatchbayError, type Problem } from '../../contracts/problem';
import { approvalFor, type Wanted } from '../../trust/approval';
import type { Candidate } from '../../trust/candidate';
import { digest } from '../../trust/digest';
import type { StoredSecret } from '../../trust/secrets';
import { SecretStorageError } from '../../trust/secretStorage/values';
import type { ServerVault } from '../../trust/serverVault';
import type { WorkspaceContext } from '../context';
import { resolveInWorktree } from './worktreeResolution';

export type Secrets = ReadonlyMap<string, StoredSecret | undefined>;

/** An entry, expanded, with the approval that it needs. */
export interface Prepared {
  readonly resolved: ResolvedServer;
  readonly candidate: Candidate;
  readonly wanted: Wanted;
  readonly keys: readonly KeySource[];
}

export interface Assessment {
  readonly secrets: Secrets;
  /** The `envFile` and `caFile`. */
  readonly files: readonly string[];
  /** One of these two. */
  readonly prepared?: Prepared;
  readonly problem?: Problem;
  /** Why a stored secret or sign-in cannot be had for now. Without its secrets, an entry has neither of the above. */
  readonly outOfReach?: Problem;
}

/** The stored value, if any, of each of these secrets. A passing failure leaves the `known` ones in use. */
export async function readSecrets(vault: ServerVault, names: readonly string[], known?: Secrets): Promise<Secrets> {
  try {
    return new Map(await Promise.all(names.map(async (name) => [name, await vault.secret(name)] as const)));
  } catch (error) {
    if (!(error instanceof SecretStorageError)) throw error;
    if (names.every((name) => known?.get(name))) return new Map(names.map((name) => [name, known?.get(name)]));
    throw new PatchbayError({ ...error.problem, fixes: [{ action: 'restart' }] });
  }
}

export async function assess(
  context: WorkspaceContext,
  { key, scope }: { readonly key: ServerKey; readonly scope: Scope },
  entry: ServerEntry,
  secrets: Secrets,
  checkout = checkoutOf(context, key, scope),
): Promise<Assessment> {
  const { home, env } = context.host;
  const folder = scope.folder ?? context.folders()[0]?.folder;
  const values = new Map([...secrets].flatMap(([name, secret]) => (secret ? [[name, secret.value] as const] : [])));
  const place = { base: scope.folder ?? home, home, env, secrets: values };
  const resolution = await inTurn(() =>
    folder && checkout
      ? resolveInWorktree(entry, { ...place, folder }, checkout)
      : resolveServer(entry, { ...place, folder }),
  );
  const { files } = resolution;
  if ('problem' in resolution) return { secrets, files, problem: resolution.problem };

  const resolved = resolution.server;
  const { described, hostVariables, credentials } = resolved;
  const candidate: Candidate = {
    key,
    context: checkout || (folder ?? ''),
    described,
    hostVariables,
    credentials,
    secrets,
  };
  const hashKey = await context.vault.hashKey();
  return inTurn(() => {
    const wanted = approvalFor(candidate, hashKey);
    const keys = findKeys(entry, resolved, { secrets: values, env });
    return { secrets, files, prepared: { resolved, candidate, wanted, keys } };
  });
}

/** The folder that a server is approved for, where that is not the one that it runs in. Else empty. */
export function checkoutOf(context: WorkspaceContext, key: ServerKey, scope: Scope): string {
  if (scope.folder === undefined) return context.folders()[0]?.checkout?.folder ?? '';
  return scope.checkout && scopeIdOf(key) !== scope.id ? scope.checkout.folder : '';
}

export function credentialsIn({ secrets, prepared }: Assessment): string[] {
  const stored = [...secrets.values()].flatMap((secret) => (secret ? [secret.value] : []));
  return [...stored, ...(prepared?.resolved.credentials ?? [])].flatMap(withNestedCredentials);
}

export function missingSecrets(secrets: Secrets): string[] {
  return [...secrets].filter(([, secret]) => !secret).map(([name]) => name);
}

/** Equal for two entries that run or contact exactly the same thing, however they spell it. Never stored. */
export function launchDigest(assessment: Assessment | undefined): string | undefined {
  const launch = assessment?.prepared?.resolved.launch;
  return launch && digest(canonicalJson(launch));
}
