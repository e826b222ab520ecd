import type { Launch, RemoteLaunch, StdioLaunch, SandboxPolicy } from '../contracts/launch';
import { hasSocketScheme, socketOf } from '../contracts/serverUrl';
import { commandLine, revealInvisible } from '../contracts/text';
import type { Candidate } from './candidate';
import { keyedDigest } from './digest';
import type { Fact } from './record';
import { mask, Redactor } from './redaction';
import { fingerprint } from './secrets';

/** The order of reading: what it is, what it can reach, what it is given, and then the rest. */
const RANKS = ['target', 'reach', 'given', 'detail', 'folder'] as const;

/** A line without a rank is a detail. `covers` is what counts as a change, where that is more than the text. */
type Line = readonly [name: string, text: string | undefined, rank?: (typeof RANKS)[number], covers?: string];

/** Here a credential's place is known, so far shorter ones are masked than in a server's output. */
const MIN_MASKED_LENGTH = 4;

export const SANDBOX = 'Sandbox';
export const SANDBOX_LISTS = { read: 'Can read', write: 'Can write', network: 'Can reach' };
const STAND_IN = 'Stand-in for ';

/** The lines that the user reads before approving. */
export function factsOf(candidate: Candidate, hashKey: string): Fact[] {
  const show = presenter(candidate);
  return linesOf(candidate).flatMap(([name, text, , covers]) =>
    text === undefined
      ? []
      : [{ name: onOneLine(name), value: show(text), digest: keyedDigest(hashKey, covers ?? text) }],
  );
}

/** The candidate's facts, the weightiest first. Facts are stored, so they do not carry their rank. */
export function byRank(candidate: Candidate, facts: readonly Fact[]): Fact[] {
  const ranks = new Map(linesOf(candidate).map(([name, , rank]) => [onOneLine(name), rank]));
  const placeOf = ({ name }: Fact): number => RANKS.indexOf(ranks.get(name) ?? 'detail');
  return facts.toSorted((a, b) => placeOf(a) - placeOf(b));
}

function linesOf({ described, secrets, hostVariables }: Candidate): Line[] {
  return [
    ...launchLines(described),
    ['Protocol', described.protocol === 'legacy' ? undefined : described.protocol],
    ['Workspace folders', described.roots === false ? 'not shared' : undefined],
    ...[...secrets].map(([name, secret]): Line => [
      `Secret ${name}`,
      secret ? 'stored' : 'not set yet',
      'given',
      secret && fingerprint(secret),
    ]),
    ['Host variables', [...hostVariables].sort().join(', ') || undefined, 'given'],
  ];
}

/** The facts that say what a sandboxed server can reach. */
export function reachAmong(facts: readonly Fact[]): Pick<Fact, 'name' | 'value'>[] {
  return facts
    .filter(({ name }) => [SANDBOX, ...Object.values(SANDBOX_LISTS)].includes(name) || name.startsWith(STAND_IN))
    .map(({ name, value }) => ({ name, value }));
}

/** Where a secret goes: the command line, or the URL's origin or socket. */
export function targetOf(candidate: Candidate): string {
  const { described } = candidate;
  return described.kind === 'stdio' ? presenter(candidate)(commandLine(described)) : onOneLine(originOf(described.url));
}

/** Unmasked. */
export function launchLines(launch: Launch): Line[] {
  return [...(launch.kind === 'stdio' ? stdioLines(launch) : remoteLines(launch)), ...devLines(launch)];
}

function devLines({ kind, dev: { watch, debug } = {} }: Launch): Line[] {
  const effect = kind === 'stdio' ? 'restarts it with the new code' : 'reconnects it';
  const debugpy = debug?.type === 'debugpy' && `debugpy${debug.debugpyPath ? `, run as ${debug.debugpyPath}` : ''}`;
  return [
    [
      'Watches',
      watch &&
        `${watch.patterns.join(', ')} in ${watch.folder}. A change there ${effect}, and the tools that it then has are accepted unasked`,
    ],
    ['Debugging', debug && `It can be run under ${debugpy || "Node's debugger"}, which opens a port on this machine`],
  ];
}

function stdioLines(launch: StdioLaunch): Line[] {
  return [
    ['Runs', commandLine(launch), 'target'],
    ['In folder', launch.cwd, 'folder'],
    ...Object.entries(launch.env).map(([name, value]): Line => [`Variable ${name}`, value]),
    ...(launch.sandbox ? sandboxLines(launch.sandbox) : []),
  ];
}

function sandboxLines({ read, write, network, secrets }: SandboxPolicy): Line[] {
  const list = (items: readonly string[], none: string): string =>
    items.map((item) => (item.includes(',') ? JSON.stringify(item) : item)).join(', ') || none;
  const hosts = network.map((host) =>
    host.replace(/^\*(?=:|$)/, 'any host but this machine').replace('machine:', 'machine on port '),
  );
  return [
    [SANDBOX, 'It gets the system, its own program, a private home, and only what follows', 'reach'],
    [SANDBOX_LISTS.read, list(read, write.length > 0 ? 'only what it can write' : 'none of your files'), 'reach'],
    [SANDBOX_LISTS.write, list(write, 'none of your files'), 'reach'],
    [SANDBOX_LISTS.network, list(hosts, 'no host'), 'reach'],
    ...Object.entries(secrets).map(([name, to]): Line => [
      STAND_IN + name,
      `Only HTTPS requests to ${list(to, 'no host')} get the real value`,
      'reach',
    ]),
  ];
}

function remoteLines({ url, transport, headers, oauth, ca }: RemoteLaunch): Line[] {
  return [
    ['Contacts', url, 'target'],
    ['Local socket', socketOf(url)?.path, 'target'],
    ['Transport', transport === 'auto' ? undefined : transport],
    ...Object.entries(headers).map(([name, value]): Line => [`Header ${name}`, value]),
    ['OAuth grant', oauth?.grantType],
    ['OAuth client', oauth?.clientId],
    ['OAuth client secret', oauth?.clientSecret],
    ['OAuth client metadata', oauth?.clientMetadataUrl],
    ['OAuth scopes', oauth?.scopes?.join(' ')],
    ['OAuth callback port', oauth?.callbackPort?.toString()],
    ['OAuth redirect', oauth?.redirectUri],
    ['Trusts certificates from', ca?.path, 'detail', ca && ca.path + ca.pem],
  ];
}

/** A URL whose host holds a reference does not parse, and is cut by hand. */
function originOf(url: string): string {
  if (hasSocketScheme(url)) return socketOf(url)?.place ?? url.replace(/[?#].*/s, '');
  if (URL.canParse(url) && !new URL(url).host.includes('${')) return new URL(url).origin;
  return url.replace(/^(\w+:\/\/)(?:[^/\\?#]*@)?([^/\\?#]*).*$/s, '$1$2');
}

function presenter({ credentials, secrets }: Candidate): (text: string) => string {
  const stored = new Set([...secrets.values()].map((secret) => secret?.value));
  const written = credentials.filter((value) => value.length >= MIN_MASKED_LENGTH && !stored.has(value));
  // A description spells a literal `${` as `$${`, and a command line escapes quotes.
  const spellings = written.flatMap((value) => [
    value,
    value.replaceAll('${', () => '$${'),
    value.replaceAll('"', '\\"'),
  ]);
  const redactor = new Redactor();
  for (const credential of credentials) redactor.add(credential);
  return (text) => onOneLine(redactor.redact(mask(text, spellings)));
}

/** A line break would let a value pose as further lines of the dialog. */
function onOneLine(text: string): string {
  return revealInvisible(text).replaceAll('\n', '‹U+000A›').replaceAll('\t', '‹U+0009›');
}
