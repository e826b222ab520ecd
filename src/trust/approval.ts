import { isCredentialKey } from '../contracts/credentials';
import { scopeIdOf, USER_SCOPE_ID } from '../contracts/identity';
import type { Launch } from '../contracts/launch';
import type { ApprovalRequest } from '../contracts/status';
import { cleartextHostOf } from '../contracts/loopback';
import { factsOf, SANDBOX, targetOf } from './approvalFacts';
import { leadWith } from './approvalLead';
import type { Candidate } from './candidate';
import { keyedDigest } from './digest';
import type { Approval, Pairs, TrustRecord } from './record';
import { MASK } from './redaction';
import { fingerprint } from './secrets';

const MAX_APPROVALS = 200;
const RECENT_APPROVALS = 8;
const UNCONFINED = 'It is no longer sandboxed, so it can read your files and reach any host.';
const WAIVED = 'You have let it run without its sandbox on this machine, so the limits below do not apply.';

export interface Wanted extends Approval {
  /** The `configHash` with the open folder in it, as approvals that are already stored may have it. */
  readonly folderHash?: string;
}

/** What approving the candidate would store. */
export function approvalFor(candidate: Candidate, hashKey: string): Wanted {
  const { key, described } = candidate;
  const approved = scopeIdOf(key) === USER_SCOPE_ID ? inAnyFolder(described) : described;
  const configHash = keyedDigest(hashKey, [key, approved]);
  const secrets = [...candidate.secrets]
    .flatMap(([name, secret]) => (secret ? [[name, fingerprint(secret)] as const] : []))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    context: candidate.context,
    configHash,
    ...(approved !== described && { folderHash: keyedDigest(hashKey, [key, described]) }),
    secrets,
    hash: keyedDigest(hashKey, [configHash, secrets]),
    target: targetOf(candidate),
    facts: factsOf(candidate, hashKey),
  };
}

/** The open folder only narrows a sandbox, so a user's server needs no approval for each. */
function inAnyFolder(launch: Launch): Launch {
  if (launch.kind !== 'stdio' || !launch.sandbox?.folder) return launch;
  const { read, write, network, secrets } = launch.sandbox;
  return { ...launch, sandbox: { read, write, network, secrets } };
}

/** A secret that has gone missing takes no approval away; one that differs does, unless the user just `entered` it. */
export function findApproval(
  record: TrustRecord,
  wanted: Wanted,
  entered: readonly string[] = [],
): Approval | undefined {
  return record.approvals.find(({ configHash, secrets }) => {
    if (configHash !== wanted.configHash && configHash !== wanted.folderHash) return false;
    const approved = new Map(secrets);
    return wanted.secrets.every(([name, print]) => entered.includes(name) || approved.get(name) === print);
  });
}

/**
 * A user's server has an approval for each folder and one set of secrets, so an `entered` one renews each folder's
 * latest. It renews an older approval only if that sends it to the same place.
 */
export function withEnteredSecrets(record: TrustRecord, renewed: Approval, entered: readonly string[]): TrustRecord {
  const isEntered = ([name]: Pairs[number]): boolean => entered.includes(name);
  const isLatestElsewhere = (approval: Approval): boolean =>
    approval.context !== renewed.context &&
    record.approvals.find(({ context }) => context === approval.context) === approval;
  const approvals = record.approvals.map((approval) => {
    if (entered.length === 0 || !(approval.target === renewed.target || isLatestElsewhere(approval))) return approval;
    const secrets = [...approval.secrets.filter((pair) => !isEntered(pair)), ...renewed.secrets.filter(isEntered)];
    return { ...approval, secrets, hash: keyedDigest(renewed.hash, approval.hash) };
  });
  return withApproval({ ...record, approvals }, renewed);
}

/** Each folder's recent approvals are remembered, as for the entries of several branches. */
export function withApproval(record: TrustRecord, { folderHash: _, ...approval }: Wanted): TrustRecord {
  const all = [approval, ...record.approvals.filter(({ configHash }) => configHash !== approval.configHash)];
  const forgotten = all.filter(({ context }) => context === approval.context).slice(RECENT_APPROVALS);
  return withOnly(record, all.filter((each) => !forgotten.includes(each)).slice(0, MAX_APPROVALS));
}

/** Undoes the approvals given since `earlier`, and keeps what the user has decided since. */
export function withApprovalsOf(earlier: TrustRecord, current: TrustRecord): TrustRecord {
  const { rules } = withOnly(current, earlier.approvals);
  const isGone = (hash: string): boolean => !current.approvals.some((approval) => approval.hash === hash);
  const lost = earlier.rules.filter(
    ({ tool, grant }) => grant && isGone(grant.approval) && !rules.some((rule) => rule.tool === tool),
  );
  return { ...earlier, rules: [...rules, ...lost] };
}

/** What was granted under an approval ends with it. */
function withOnly(record: TrustRecord, approvals: readonly Approval[]): TrustRecord {
  const stands = (hash: string | undefined): boolean => approvals.some((standing) => standing.hash === hash);
  return {
    ...record,
    approvals,
    rules: record.rules.filter(({ grant }) => !grant || stands(grant.approval)),
    sampling: stands(record.sampling) ? record.sampling : undefined,
    earlierSampling: record.earlierSampling?.filter(stands),
  };
}

export function describeApproval(
  candidate: Candidate,
  wanted: Approval,
  record: TrustRecord,
  mayBeWaived = false,
): Omit<ApprovalRequest, 'label'> {
  // A waiver outlasts a changed secret, which asks for approval again.
  const isWaived = mayBeWaived && record.unconfined === wanted.configHash;
  const previous = record.approvals.find(({ context }) => context === wanted.context) ?? record.approvals[0];
  return {
    key: candidate.key,
    hash: wanted.hash,
    ...leadWith(candidate, wanted.facts, isWaived),
    changes: previous ? changesBetween(previous, wanted) : [],
    warnings: [
      ...movedSecrets(candidate, wanted, previous),
      ...(isSandboxed(previous) && !isSandboxed(wanted) && candidate.described.kind === 'stdio' ? [UNCONFINED] : []),
      ...(isWaived ? [WAIVED] : []),
      ...hiddenParts(wanted),
      ...exposedCredentials(candidate, wanted),
    ],
  };
}

function isSandboxed(approval: Approval | undefined): boolean {
  return approval?.facts.some(({ name }) => name === SANDBOX) ?? false;
}

function changesBetween(previous: Approval, wanted: Approval): ApprovalRequest['changes'] {
  const before = new Map(previous.facts.map((fact) => [fact.name, fact]));
  const after = new Map(wanted.facts.map((fact) => [fact.name, fact]));
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((name) => {
    const [old, now] = [before.get(name), after.get(name)];
    if (old?.digest === now?.digest) return [];
    const looksTheSame = now !== undefined && old?.value === now.value;
    return [{ name, before: old?.value, after: looksTheSame ? `${now.value} (with a different value)` : now?.value }];
  });
}

function movedSecrets({ secrets }: Candidate, wanted: Approval, previous: Approval | undefined): string[] {
  const approved = new Map(previous?.secrets);
  return [...secrets].flatMap(([name, secret]) => {
    if (!secret) return [];
    const boundTo = previous && approved.get(name) === fingerprint(secret) ? previous.target : secret.enteredFor;
    return boundTo === undefined || boundTo === wanted.target
      ? []
      : [`The secret "${name}" was given for ${boundTo}. Approving sends it to ${wanted.target}.`];
  });
}

/** An entry could call part of what it runs a credential, just to have it masked here. */
function hiddenParts({ facts }: Approval): string[] {
  return facts
    .filter(({ name, value }) => value.includes(MASK) && !isCredentialKey(name))
    .map(
      ({ name }) =>
        `Part of "${name}" is hidden because it looks like a credential. Read it in your files before you approve.`,
    );
}

function exposedCredentials({ secrets, credentials }: Candidate, { target }: Approval): string[] {
  return cleartextHostOf(target) && secrets.size + credentials.length > 0
    ? ['Its credentials travel over plain HTTP, where others on the network can read them.']
    : [];
}
