// Every format that Patchbay stores. Names from users and servers are stored in pairs, and never as object keys.
import type {
  AuthorizationServerMetadata,
  OAuthClientInformationMixed,
  Prompt,
  Resource,
  ResourceTemplateType,
  ServerCapabilities,
} from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import { isRecord } from './json';
import type { PolicySettings } from './settings';
import { WRITTEN_AT_START } from './storedAtStart';

const text = z.string();
const optionalText = z.optional(text);
const listOf = <T extends z.ZodMiniType>(item: T): z.ZodMiniReadonly<z.ZodMiniArray<T>> => z.readonly(z.array(item));
const pairOf = <T extends z.ZodMiniType>(
  value: T,
): z.ZodMiniReadonly<z.ZodMiniTuple<readonly [typeof text, T], null>> => z.readonly(z.tuple([text, value]));
const pairs = listOf(pairOf(text));

/** A configuration as the user approves it. */
const approval = z.object({
  /** The window's folder: a user-level server can expand differently in each. */
  context: text,
  /** Covers everything but the secrets' values. */
  configHash: text,
  /** The fingerprint of each secret that is set. */
  secrets: pairs,
  /** Covers both. */
  hash: text,
  /** The command line or the origin. */
  target: text,
  /** Its lines, with credentials masked. `digest` tells whether a masked value changed. */
  facts: listOf(z.object({ name: text, value: text, digest: text })),
});

const permissionRule = z.object({
  /** Missing for the whole server. */
  tool: optionalText,
  permission: z.enum(['allow', 'default', 'ask']),
  /** What `allow` was given for: an approval's hash, and each tool's definition. */
  grant: z.optional(z.object({ approval: text, definitions: pairs })),
});

/** The outcome of one sign-in. Its client and its refresh token go to its own issuer and nowhere else. */
const grant = z.object({
  id: text,
  /** How many times its refresh token has been replaced. */
  rotations: z.number(),
  /** As discovered at sign-in. Servers from before protected-resource metadata have no `metadata`. */
  issuer: z.object({
    url: text,
    metadata: z.optional(z.custom<AuthorizationServerMetadata>(isRecord)),
    revocationEndpoint: optionalText,
    /** The resource indicator. An older grant may have none, and is then refreshed as it was issued: without one. */
    resource: optionalText,
  }),
  client: z.object({
    source: z.enum(['configured', 'metadata-url', 'registered', 'entered']),
    information: z.custom<OAuthClientInformationMixed>((client) => isRecord(client) && 'client_id' in client),
    redirectUri: text,
  }),
  scope: optionalText,
  /** Missing once the issuer has refused them. `renewAt` is shortly before the access token expires. */
  tokens: z.optional(z.object({ access: text, refresh: optionalText, renewAt: z.optional(z.number()) })),
  clientWasRefused: z.optional(z.boolean()),
});

/** One value in the system's keychain, cut into items that are numbered from 0. */
const keychainItems = { name: text, parts: z.int() };

const keychain = z.object({
  isChosen: z.boolean(),
  copies: listOf(
    z.object({
      key: text,
      ...keychainItems,
      /** Of the editor's value under this key, salt or tokens included. Missing while the editor has none. */
      digest: optionalText,
      /** A command stored it, and no window has taken it back yet. */
      isNewer: z.boolean(),
    }),
  ),
  /** To delete once they are due. */
  unused: listOf(z.object({ ...keychainItems, due: z.number() })),
  /** The editor's keys that all machines share, once a window has looked. */
  shared: z.optional(listOf(text)),
  /** Why a window could not copy a value. */
  obstacle: optionalText,
  /** The D-Bus address at which the keychain was last written. */
  bus: optionalText,
});

const processIdentity = z.object({ pid: z.int().check(z.positive()), started: z.number() });

/** A terminal agent that the user has connected. Its `id` is in the client's config, and grants nothing by itself. */
export const agentsSchema = z.array(
  z.object({
    id: text,
    name: text,
    token: text,
    /** The one server that it may use. Without it, the agent gets the search pair over all servers. */
    server: z.optional(z.object({ key: text, label: text })),
    createdAt: z.number(),
  }),
);

export const windowSchema = z.object({
  pid: z.int(),
  port: z.int(),
  nonce: text,
  folders: listOf(text),
  startedAt: z.int(),
  /** What the `patchbay` command proves itself with, if it speaks this version. */
  command: z.optional(z.object({ version: z.int(), key: text })),
});

const settings = z.object({
  workspaceTrusted: z.boolean(),
  toolExposure: z.enum(['auto', 'direct', 'search']),
  start: z.enum(['eager', 'on-demand']),
  idleSeconds: z.number(),
  trustReadOnlyHints: z.boolean(),
  toolChanges: z.enum(['notify', 'hold']),
  requireSandbox: z.optional(z.boolean()),
  policy: z.custom<PolicySettings>(isRecord),
  extensionToolsEnabled: z.boolean(),
});

/** A signed catalog as it is published: the catalog's bytes and their Ed25519 signature, both in base64. */
export const envelopeSchema = z.object({ payload: text, signature: text });

const version1 = <T extends z.ZodMiniType>(schema: T): { version: number; schema: T } => ({ version: 1, schema });

export const FORMATS = {
  approvalKey: version1(text),
  /** What the user has decided about one server. */
  trust: version1(
    z.object({
      approvals: listOf(approval),
      rules: listOf(permissionRule),
      /** The hashes of the approvals under which the server may use the host's models: the last, and the others. */
      sampling: optionalText,
      earlierSampling: z.optional(listOf(text)),
      /** The `configHash` that may run without its sandbox on this machine. */
      unconfined: optionalText,
      /** The saved calls that the user lets run after each restart: each one's name, and a digest of what it sends where. */
      afterRestart: z.optional(pairs),
      /** Here so that it follows a rename, and goes with the server. */
      origin: z.optional(z.object({ source: optionalText, name: text, digests: pairs })),
    }),
  ),
  /** In the secret storage: a saved call's arguments with their credentials, and what they were entered for. */
  callCredentials: version1(z.object({ content: text, target: optionalText, arguments: z.custom<object>(isRecord) })),
  /** Each tool's name and `pinText`, as first seen or last accepted. A tool that vanishes keeps its pin. */
  pins: version1(pairs),
  /** What a server last offered under the `approval` of this hash, redacted. Only a cache, like its prompts. */
  tools: version1(
    z.object({
      approval: text,
      /** For a watched server: a digest of its files as they were then. */
      sources: optionalText,
      digest: text,
      capabilities: z.custom<ServerCapabilities>(isRecord),
      instructions: optionalText,
      description: optionalText,
      tools: listOf(z.object({ name: text })),
      rejected: listOf(z.object({ name: text, reason: text })),
      /** The tools whose schema this `revision` of the review left as it was, and the digest of each tool's `pinText`. */
      findings: z.optional(z.object({ revision: text, sound: listOf(text), definitions: listOf(text) })),
    }),
  ),
  prompts: version1(z.object({ approval: text, prompts: z.array(z.custom<Prompt>(isRecord)) })),
  /** As of its last start. Those under its `roots` of that time are no other folder's. */
  resources: version1(
    z.object({
      approval: text,
      roots: listOf(text),
      resources: z.array(z.custom<Resource>(isRecord)),
      resourceTemplates: z.array(z.custom<ResourceTemplateType>(isRecord)),
    }),
  ),
  /** Which keys of the secret storage hold one server's values. */
  slots: version1(
    z.object({
      /** Newest first. Two clients of one machine each have a storage, and so a key, of their own. */
      slots: listOf(pairOf(listOf(text))),
      /** Any other name is looked up under this prefix, where values were kept when all machines shared them. */
      shared: optionalText,
    }),
  ),
  keychain: version1(keychain),
  usedSharedValues: version1(z.boolean()),
  litter: version1(listOf(z.object({ key: text, due: z.number() }))),
  /** The last write of each browser to its secret storage, newest first. */
  browserWrites: version1(listOf(z.object({ browser: text, revision: z.number(), at: z.number() }))),
  secret: version1(
    z.object({
      value: text,
      /** The command line or origin that it was entered for, unless the entry did not expand at the time. */
      enteredFor: optionalText,
      /** Stays in the secret storage, so that no guess at the value can be checked against an approval on disk. */
      salt: text,
    }),
  ),
  grant: version1(grant),
  /** The issuer that gets a service's client secret, by a digest of the server's origin and the client's ID. */
  issuers: version1(z.record(text, text)),
  rotations: version1(z.record(text, z.number())),
  /** One server's processes, for as long as they run, in case their host is killed. */
  processes: version1(z.object({ namespace: text, host: processIdentity, processes: listOf(processIdentity) })),
  /** One line of a journal. */
  call: version1(
    z.object({
      id: text,
      /** "Chat", "Sidebar", or a terminal agent's name. */
      caller: text,
      serverKey: text,
      server: text,
      toolName: text,
      startedAt: z.number(),
      durationMs: z.optional(z.number()),
      /** `error` is the tool's own `isError`; `failed` is any other failure; `unknown` was cut off by its host's end. */
      outcome: z.enum(['running', 'ok', 'error', 'failed', 'cancelled', 'unknown']),
      /** Of an `error` or a `failed` call, masked and cut. */
      cause: optionalText,
    }),
  ),
  agents: version1(agentsSchema),
  window: { version: WRITTEN_AT_START.window, schema: windowSchema },
  /** The user's and the organization's, without any workspace's. */
  editorSettings: {
    version: WRITTEN_AT_START.editorSettings,
    schema: z.object({
      terminalAgents: z.boolean(),
      fastStart: z.boolean(),
      catalogs: z.optional(z.unknown()),
      settings,
    }),
  },
  /** A folder's scope as a window names it, and the settings in which that window differed. */
  knownFolder: {
    version: WRITTEN_AT_START.knownFolder,
    schema: z.object({ id: text, name: text, folder: text, overrides: z.partial(settings) }),
  },
  /** An agent's connection, for as long as it lasts. `pid` is its host's, and `running` has the labels of servers. */
  connection: version1(
    z.object({ pid: z.int(), client: text, folder: text, startedAt: z.number(), running: listOf(text) }),
  ),
  /** A client whose config Patchbay has connected. If it had a file before, a copy of that lies beside this. */
  connectedClient: version1(z.object({ hadFile: z.boolean() })),
  /** For one scope: the files outside it that may be read, and who runs a file that a client reads by itself. */
  includeChoices: version1(
    z.object({
      readable: listOf(text),
      runners: listOf(z.object({ file: text, client: text, runner: z.enum(['patchbay', 'client']) })),
    }),
  ),
  catalog: version1(envelopeSchema),
  registryHashes: version1(z.record(text, text)),
  /** Written last: a folder without one is an install that did not finish. npm checked the tarball against it. */
  receipt: version1(z.object({ integrity: text })),
};

export type FormatName = keyof typeof FORMATS;
export type Stored<Name extends FormatName> = Readonly<z.infer<(typeof FORMATS)[Name]['schema']>>;
