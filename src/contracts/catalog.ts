import * as z from 'zod';
import { sandboxSchema } from './configSchema';
import type { ServerKey } from './identity';

const text = (maximum: number): z.ZodString => z.string().min(1).max(maximum);
const link = z.url({ protocol: /^https?$/ }).max(2000);
const templateText = z.string().max(10_000);

/** One value that the guided form asks for. The template refers to it as `${secret:NAME}` or `${setup:NAME}`. */
const setupFieldSchema = z.object({
  name: z.string().regex(/^[\w.-]{1,100}$/),
  label: text(200),
  /** A `flag` adds no text: the rest of its inner list of `args` is there while its value is `true`. */
  kind: z.enum(['secret', 'text', 'number', 'folder', 'file', 'choice', 'flag']),
  required: z.boolean(),
  description: text(1000).optional(),
  default: text(2000).optional(),
  /** The default of an install that is sandboxed. */
  sandboxDefault: text(2000).optional(),
  placeholder: text(200).optional(),
  choices: z.array(text(200)).min(1).max(100).optional(),
  /** Its value has a line for each time that its argument is given. */
  repeated: z.boolean().optional(),
});

/** What is written to `mcp.json`. Whatever refers to an optional field that was left empty is left out. */
const templateSchema = z.strictObject({
  command: text(2000).optional(),
  /** An inner list is a flag with its value: they stay or go together. */
  args: z
    .array(z.union([templateText, z.array(templateText).max(10)]))
    .max(200)
    .optional(),
  env: z.record(text(200), templateText).optional(),
  url: text(2000).optional(),
  transport: z.enum(['auto', 'streamable-http', 'sse']).optional(),
  headers: z.record(text(200), templateText).optional(),
  oauth: z
    .strictObject({
      clientId: text(2000).optional(),
      scopes: z.array(text(200)).optional(),
      callbackPort: z.int().min(1).max(65_535).optional(),
    })
    .optional(),
  protocol: z.enum(['legacy', 'auto', '2026-07-28']).optional(),
  roots: z.boolean().optional(),
  share: z.boolean().optional(),
});

/** A missing member means "unknown". */
const provenanceSchema = z.object({
  /** Of the npm package's tarball, as npm writes it. */
  integrity: z
    .string()
    .regex(/^sha512-[A-Za-z0-9+/]{86}==$/, 'Expected a sha512 hash, as `npm view PACKAGE dist.integrity` prints it')
    .optional(),
  publisher: text(200).optional(),
  repository: link.optional(),
  /** The packages, dependencies included, that run a script when they are installed. */
  installScripts: z.array(text(214)).max(200).optional(),
  attested: z.boolean().optional(),
});

export const catalogEntrySchema = z.object({
  /** Also the server's id in `mcp.json`, unless that is taken. */
  id: z.string().regex(/^[A-Za-z0-9][\w.-]{0,63}$/),
  name: text(200),
  description: text(1000),
  category: text(50),
  maker: text(200),
  license: text(100).optional(),
  homepage: link.optional(),
  /** Whether the catalog's author started it and listed its tools, or only read its docs. */
  checked: z.enum(['ran', 'docs']).optional(),
  server: templateSchema,
  /** It may refer to `${setup:NAME}`. An address stands for its host, and `FILE/..` for the file's folder. */
  sandbox: z.optional(sandboxSchema),
  /** Why a local server has no policy. */
  unconfined: text(500).optional(),
  setup: z.array(setupFieldSchema).max(100).optional(),
  /** It needs a sign-in in the browser, unless the form is given a token. */
  signIn: z.boolean().optional(),
  /** The services that a local server talks to. */
  contacts: z.array(text(200)).max(50).optional(),
  /** Why its maker advises against it. */
  deprecated: text(500).optional(),
  notes: z.array(text(500)).max(20).optional(),
  provenance: provenanceSchema.optional(),
});

/** What a signature covers. The entries are judged one by one, so that a bad one does not take the rest with it. */
export const catalogSchema = z.object({
  version: z.literal(1),
  /** Rises with each publication. */
  sequence: z.int().min(0),
  expires: z.iso.datetime({ offset: true }),
  entries: z.array(z.unknown()).max(5000),
});

export type SetupField = z.infer<typeof setupFieldSchema>;
export type ServerTemplate = z.infer<typeof templateSchema>;
export type PolicyTemplate = z.infer<typeof sandboxSchema>;
export type Provenance = z.infer<typeof provenanceSchema>;
export type CatalogEntry = z.infer<typeof catalogEntrySchema>;
export type CatalogDocument = z.infer<typeof catalogSchema>;

/** By field name. `null` clears a value that is kept. */
export type SetupValues = Readonly<Record<string, string | null>>;

export interface CatalogSource {
  readonly kind: 'bundled' | 'signed' | 'registry';
  readonly name: string;
}

/** An entry with where it came from. */
export interface Listing {
  /** Unique among all sources. */
  readonly ref: string;
  readonly source: CatalogSource;
  readonly entry: CatalogEntry;
  /** A hash that the registry lists for the npm package, in npm's notation. */
  readonly registryHash?: string;
}

export interface SourceStatus {
  readonly name: string;
  /** Why the last refresh was refused, and which entries were left out. */
  readonly problems: readonly string[];
}

export interface SetupRequest {
  readonly fields: readonly SetupField[];
  /** What the plain fields start with. */
  readonly values: SetupValues;
  /** Fields with a value that is not shown, and that an empty answer keeps. */
  readonly kept: readonly string[];
  /** Why the last answer was refused, by field name. */
  readonly errors: Readonly<Record<string, string>>;
  /** The same, when no single field is at fault. */
  readonly problem?: string;
}

/** Holds no credential. */
export interface UpdateSummary {
  readonly from: string;
  readonly to: string;
  readonly aspects: readonly {
    readonly name: string;
    readonly removed: readonly string[];
    readonly added: readonly string[];
  }[];
}

/** `review`, `setup` and `approval` wait for the user. */
export type JobStep =
  | { readonly stage: 'saving' | 'approval' | 'connecting' | 'sign-in' | 'rolling-back' }
  | { readonly stage: 'review'; readonly summary: UpdateSummary }
  | { readonly stage: 'setup'; readonly request: SetupRequest };

/** An install, a later setup, an update or a move into the sandbox that is under way. */
export interface JobStatus {
  readonly id: string;
  readonly kind: 'install' | 'setup' | 'update' | 'sandboxing';
  readonly serverKey?: ServerKey;
  readonly step: JobStep;
}

/** A listing's server in `mcp.json`. Whether that is approved or connected, only its own status says. */
export interface Installed {
  readonly key: ServerKey;
  readonly update?: string;
  readonly canSetUp: boolean;
  /** It is off, and lacks an answer that it needs. */
  readonly isUnfinished?: boolean;
  readonly canSandbox?: boolean;
}

/** A listing as the view shows it. */
export interface CatalogRow {
  readonly ref: string;
  readonly source: CatalogSource;
  readonly entry: Omit<CatalogEntry, 'server'>;
  readonly kind: 'npm' | 'local' | 'remote';
  /** The command line or the URL. */
  readonly target: string;
  readonly hasHash: boolean;
  /** Of the installed local server, else of an install. One that is off with no obstacle is on offer. */
  readonly sandbox?: { readonly isOn: boolean; readonly obstacle?: string };
  readonly installed?: Installed;
  /** Its further servers, such as one for another folder. */
  readonly others?: readonly Installed[];
  readonly job?: JobStatus;
}

export interface CatalogPage {
  /** With every row that has a job, whatever the filter. */
  readonly rows: readonly CatalogRow[];
  readonly remaining: number;
  readonly categories: readonly string[];
  readonly sources: readonly SourceStatus[];
}

export interface RegistryPage {
  readonly host: string;
  /** Missing until the user has searched it for this query. */
  readonly result?: {
    readonly rows: readonly CatalogRow[];
    /** Servers that it lists and Patchbay cannot install, with the reason. */
    readonly leftOut: readonly string[];
    readonly hasMore: boolean;
    readonly isLoading: boolean;
    readonly problem?: string;
  };
}
