import * as z from 'zod';
import type { FieldProblem, ServerEntry } from '../config';
import type { ServerKey } from '../identity';
import { isRecord } from '../json';
import type { LayerFile, WritableLayer } from '../layers';
import { LIMITS } from '../limits';
import type { ApprovalRequest, TrialReport } from '../status';
import { takes } from './protocol';

export interface OpenedServer {
  readonly form: ServerForm;
  /** Where it can be saved: the files of every scope for a new server, and of its own for a saved one. */
  readonly places: readonly { readonly scopeId: string; readonly layer: WritableLayer; readonly label: string }[];
  /** The file that defines a saved server. */
  readonly source?: LayerFile;
  /** The fields in which mcp.json has a credential in plain text. */
  readonly exposed: readonly string[];
  /** The entry has changed on disk since it was opened. */
  readonly isStale: boolean;
  readonly isRemoved?: boolean;
}

/** The filled form, or the names to pick from when the text has several servers. */
export type Pasted =
  { readonly form: ServerForm; readonly notes: readonly string[] } | { readonly choices: readonly string[] };

/** A problem's path starts with `id` for the server's name. */
export type Checked<Value> =
  | { readonly value: Value; readonly problems?: undefined }
  | { readonly value?: undefined; readonly problems: readonly FieldProblem[] };

const text = z.string().max(LIMITS.configBytes, 'The text is longer than the 4 MiB that mcp.json can hold');

/** One environment variable or header. */
const pair = z.object({
  name: text,
  value: text,
  /** What an empty value stands for. It refers to secrets, and never holds one. */
  kept: text.optional(),
  /** Set when `kept` refers to a secret. `held` is with the host until it is saved, and `in-file` is in mcp.json. */
  secret: z.enum(['stored', 'held', 'in-file', 'missing']).optional(),
  /** The user's own choice. Without one, `isPlain` decides. */
  plain: z.boolean().optional(),
});

/** A server while it is edited. What the host sends holds no credential; what the webview sends may. */
const form = z.object({
  id: text,
  scopeId: z.string(),
  layer: z.enum(['shared', 'personal']).optional(),
  kind: z.enum(['stdio', 'remote']),
  // A draft may be wrong in any field. `normalizeEntry` checks them, and says where.
  fields: z.custom<Omit<ServerEntry, 'env' | 'headers'>>(isRecord),
  env: z.array(pair).readonly(),
  headers: z.array(pair).readonly(),
  /** The user asked for the credentials that mcp.json has in plain text to be moved to secret storage. */
  movesExposed: z.boolean().optional(),
});

const formId = z.string();

/** While the JSON view is open, `json` is the entry, and `form` is what it was made from. */
const draft = z.object({ formId, form, json: text.optional() });

export type Pair = Readonly<z.infer<typeof pair>>;
export type ServerForm = Readonly<z.infer<typeof form>>;
export type Draft = Omit<z.infer<typeof draft>, 'formId'>;

export const editorMessages = {
  /** The form stays open, and the host holds its credentials, until this is cancelled. */
  'editor.open': takes(z.object({ formId, serverKey: z.string().optional() })).streams<OpenedServer>(),
  'editor.paste': takes(draft.extend({ text, pick: z.string().optional() })).returns<Pasted>(),
  'editor.check': takes(draft).returns<readonly FieldProblem[]>(),
  /** The same draft for the other view: as JSON for a form, and as a form for JSON. */
  'editor.convert': takes(draft).returns<Checked<Draft>>(),
  'editor.save': takes(draft).returns<Checked<ServerKey>>(),
  'editor.prepareTest': takes(draft).returns<Checked<ApprovalRequest>>(),
  /** Pushes each step as it begins. */
  'editor.runTest': takes(z.object({ formId, hash: z.string() })).returns<TrialReport, string>(),
};
