import type { Node } from 'jsonc-parser';
import { fieldName, type FieldProblem, type ServerEntry } from '../contracts/config';
import { devSchema, oauthSchema, timeoutsSchema } from '../contracts/configSchema';
import { isRecord } from '../contracts/json';
import { hasAuthorizationHeader } from '../contracts/launch';
import type { LayerStatus } from '../contracts/status';
import { clip } from '../contracts/text';
import { credentialSpans } from './credentialSpans';
import { likelyKey } from './entry';
import { plaintextCredentials } from './extractSecrets';
import { EntryLocator, warning, type Finding, type FindingFix, type Span } from './findings';
import { grantsRights } from './import/dialect';
import { propertiesOf, propertyOf, type Property } from './jsonTree';
import { holdsOnlySwitches, orphan } from './layers/compose';
import { entryOver, partNames } from './layers/merge';
import { fetchedPackage } from './packages';
import { findUnresolved } from './resolve';
import { FIELDS, foldKey, isAnnotationKey, respell, type Respelt } from './spelling';
import { secretNames, secretReference, secretsIn, templatesOf, type Template } from './template';
import type { ConfigEntry, ResolveContext } from './types';
import { isCleartextRemote } from './url';

export interface Surroundings {
  /** Missing in an untrusted workspace, where no `envFile` is read. */
  readonly context?: Omit<ResolveContext, 'secrets'>;
  readonly layers?: {
    readonly isPersonal: boolean;
    /** False while a weaker file is unread, so that what an entry overrides is not known. */
    readonly isComplete: boolean;
    /** What the weaker files make of this server. */
    below(id: string): ConfigEntry | undefined;
    /** What came of an item of `include`, as last saved. */
    included(item: string): (LayerStatus & { readonly invalid: readonly string[] }) | undefined;
  };
  isSecretSet(id: string, name: string): boolean;
}

const ONLY_FOR = { command: ['args', 'cwd', 'sandbox'], url: ['headers', 'oauth', 'caFile'] } as const;
const UNUSED_BY = {
  device_code: ['callbackPort', 'redirectUri'],
  client_credentials: ['callbackPort', 'redirectUri', 'clientMetadataUrl'],
} as const;
const NESTED_KEYS = {
  dev: Object.keys(devSchema.shape),
  oauth: Object.keys(oauthSchema.shape),
  timeouts: Object.keys(timeoutsSchema.shape),
};
const PINNING = { npm: '@1.2.3', python: '@1.2.3', container: ':1.2.3' };

export async function diagnoseEntry(
  text: string,
  property: Property,
  own: ConfigEntry,
  surroundings: Surroundings,
): Promise<Finding[]> {
  const { id, raw } = own;
  const { layers } = surroundings;
  const base = layers?.below(id);
  const { entry, problems } = base ? entryOver(base, own) : layers?.isPersonal ? orphan(own) : own;
  const respelt = respell(isRecord(raw) ? raw : {});
  const locator = new EntryLocator(text, property, respelt.respellings);
  if (!base && layers?.isPersonal && holdsOnlySwitches(own)) {
    const message = 'No other file has a server of this name, so these switches have no effect here.';
    return layers.isComplete ? [warning('no-effect', property.keyNode, message)] : [];
  }
  const written = [
    ...problems
      .filter(({ code }) => code !== 'no-target' || layers?.isComplete !== false)
      .map((problem) => invalid(problem, locator)),
    ...unknownKeys(property.value, respelt),
    // Converting would drop a `null`, which has a meaning in an override.
    ...spellings(id, respelt, locator).filter(({ span }) => !base || !holdsNull(span, property.value)),
  ];
  if (!entry) return written;
  const parts = partNames(respelt.fields);
  const isOwn = ({ path: [field, key] }: Template): boolean =>
    parts.includes(`${field}`) || parts.includes(`${field}.${key}`);
  const texts = templatesOf(entry).filter((text) => !base || isOwn(text));
  const findings = [
    ...ineffectiveFields(entry, locator),
    ...ineffectiveOAuth(entry, locator),
    ...texts.flatMap((each) => plaintext(id, each, locator)),
    ...cleartext(entry, locator),
    ...unpinned(entry, locator),
    ...texts.flatMap((each) => missingSecrets(id, each, locator, surroundings)),
    ...(await unresolved(entry, locator, surroundings)),
  ];
  // What cannot be placed in an override belongs to the file under it.
  return [...written, ...findings.filter(({ span }) => !base || span !== property.keyNode)];
}

function holdsNull(key: Span, entry: Node): boolean {
  const value = propertiesOf(entry).find(({ keyNode }) => keyNode === key)?.value;
  return [value, ...propertiesOf(value).map((member) => member.value)].some((node) => node?.type === 'null');
}

function invalid({ path, message, at, code }: FieldProblem, locator: EntryLocator): Finding {
  const span = at === 'key' ? locator.key(path) : locator.value(path);
  const fix: FindingFix | undefined = code === 'needs-newer-version' ? { kind: 'set-version' } : undefined;
  return { code: 'invalid', severity: 'error', span, message, fix };
}

function unknownKeys(entry: Node, { unknownKeys: keys, fields }: Respelt): Finding[] {
  const nested = Object.entries(NESTED_KEYS).flatMap(([field, known]) => {
    const read = fields[field as keyof typeof NESTED_KEYS];
    return propertiesOf(propertyOf(entry, field)?.value)
      .filter(({ key }) => !known.includes(key) && isRecord(read) && key in read)
      .flatMap(({ key, keyNode }) => unknownKey(key, keyNode, known));
  });
  const unknown = new Set(keys);
  const own = propertiesOf(entry).filter(({ key }) => unknown.has(key));
  return [...own.flatMap(({ key, keyNode }) => unknownKey(key, keyNode, FIELDS)), ...nested];
}

export function unknownKey(key: string, span: Node, known: readonly string[]): Finding[] {
  if (isAnnotationKey(key)) return [];
  const ignored = (reason: string, fix?: FindingFix): Finding[] => [
    warning('unknown-key', span, `"${clip(key, 60)}" has no effect${reason}`, fix),
  ];
  if (grantsRights(key)) return ignored(': a file cannot grant rights. Use "Patchbay: Set Permission".');
  if (known === FIELDS && /timeout(?:sec|ms)?$/.test(foldKey(key))) {
    const advice = 'Write "timeouts": { "callSeconds": 60 }, or "connectSeconds".';
    return ignored(`: clients differ on its unit and on what it limits. ${advice}`);
  }
  const meant = likelyKey(key, known);
  if (!meant) return ignored(': Patchbay does not know it.');
  return ignored(`. Did you mean "${meant}"?`, { kind: 'replace', text: `"${meant}"` });
}

function spellings(id: string, { respellings, fields, problems }: Respelt, locator: EntryLocator): Finding[] {
  if (problems.length > 0) return [];
  return respellings.map(({ key, fields: fed }) => {
    const written = fed.filter((field) => fields[field] !== undefined).map((field) => `"${field}"`);
    const advice =
      written.length === 0
        ? 'Patchbay does not need it.'
        : written.join() === `"${key}"`
          ? 'Patchbay writes its value differently.'
          : `Patchbay's spelling is ${written.join(' and ')}.`;
    const message = `"${key}" is understood. ${advice}`;
    return { code: 'spelling', severity: 'info', span: locator.key([key]), message, fix: { kind: 'convert', id, key } };
  });
}

function ineffectiveFields(entry: ServerEntry, locator: EntryLocator): Finding[] {
  const missing = entry.url === undefined ? 'url' : 'command';
  return ONLY_FOR[missing]
    .filter((field) => entry[field] !== undefined)
    .map((field) => {
      const message = `"${field}" has no effect: it is for servers with a "${missing}".`;
      return warning('no-effect', locator.key([field]), message);
    });
}

function ineffectiveOAuth(entry: ServerEntry, locator: EntryLocator): Finding[] {
  const { oauth } = entry;
  if (!oauth?.grantType) return [];
  const ineffective = (field: string, reason: string): Finding =>
    warning('no-effect', locator.key(['oauth', field]), `"${field}" has no effect ${reason}.`);
  if (hasAuthorizationHeader(entry)) return [ineffective('grantType', 'while there is an Authorization header')];
  return UNUSED_BY[oauth.grantType]
    .filter((field) => oauth[field] !== undefined)
    .map((field) => ineffective(field, `with "${oauth.grantType}"`));
}

function plaintext(id: string, { template, path, key }: Template, locator: EntryLocator): Finding[] {
  return plaintextCredentials(key, template).map(({ start, end, isPlaceholder }) => {
    const span = locator.within(path, template.slice(start, end));
    const message = isPlaceholder
      ? `"${fieldName(path)}" holds a placeholder. Make it a secret, and enter the real value there.`
      : `"${fieldName(path)}" holds a credential in plain text. Move it to secret storage.`;
    return warning('plaintext-credential', span, message, { kind: 'move-to-secret', id, path });
  });
}

function cleartext(entry: ServerEntry, locator: EntryLocator): Finding[] {
  if (!isCleartextRemote(entry.url ?? '')) return [];
  // With a sample value for each variable, `Bearer ${env:TOKEN}` counts as the credential that it will be.
  const holdsCredential = ({ key, template }: Template): boolean =>
    credentialSpans(key, template.replace(/\$\{[^{}]*\}/g, 'a-value')).length > 0;
  if (!entry.oauth && secretNames(entry).length === 0 && !templatesOf(entry).some(holdsCredential)) return [];
  const message = 'Credentials go to this address over plain HTTP, so anyone on the way can read them. Use https://.';
  return [warning('cleartext-http', locator.value(['url']), message)];
}

function unpinned(entry: ServerEntry, locator: EntryLocator): Finding[] {
  const fetched = fetchedPackage(entry);
  if (!fetched || fetched.isPinned) return [];
  const { name, runner, index } = fetched;
  const span = locator.within(['args', index], entry.args?.[index] ?? '');
  const message = `${name} is not pinned, so new code can run without a new approval. Name a version: ${name}${PINNING[runner]}.`;
  return [warning('unpinned', span, message)];
}

function missingSecrets(id: string, text: Template, locator: EntryLocator, surroundings: Surroundings): Finding[] {
  const missing = [...new Set(secretsIn(text.template))].filter((name) => !surroundings.isSecretSet(id, name));
  return missing.map((name) => {
    const span = locator.within(text.path, secretReference(name));
    const message = `The secret "${name}" is not set, and the server waits for it.`;
    return warning('missing-secret', span, message, { kind: 'set-secret', id, name });
  });
}

async function unresolved(entry: ServerEntry, locator: EntryLocator, { context }: Surroundings): Promise<Finding[]> {
  if (!context) return [];
  const found = await findUnresolved(entry, { ...context, secrets: new Map() });
  const severity = entry.enabled === false ? 'info' : 'error';
  return found.map(({ path, source, message }) => ({
    code: 'unresolved',
    severity,
    span: locator.within(path, source),
    message,
  }));
}
