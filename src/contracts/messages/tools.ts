import * as z from 'zod';
import type { CallRecord } from '../activity';
import type { FormShapes } from '../formShape';
import type { ServerKey } from '../identity';
import type { Problem } from '../problem';
import type { Denial } from '../sandbox';
import type { Overview, ServerStatus } from '../status';
import type { Permission, ToolRow } from '../tools';
import { takes } from './protocol';

export interface ToolGroup extends Pick<
  ServerStatus,
  'key' | 'label' | 'state' | 'exposure' | 'exposureIsSet' | 'changedTools' | 'toolTokens'
> {
  readonly isOffered: boolean;
  readonly listed: number;
  readonly on: number;
  readonly off: number;
  readonly withheld: number;
}

export interface ToolItem extends Pick<ToolRow, 'toolName' | 'state' | 'change' | 'tokens'> {
  readonly serverKey: ServerKey;
  readonly server: string;
  /** The first sentence of its description, or why it is withheld. */
  readonly summary: string;
  readonly isRepaired: boolean;
}

/** One top-level argument of a tool, as the Tools view lists it. */
export interface Parameter {
  readonly name: string;
  readonly required: boolean;
  /** In words: "string", "array of integer". */
  readonly type: string;
  readonly description?: string;
  /** Each as JSON, like the default. */
  readonly choices?: readonly string[];
  readonly default?: string;
}

export interface ToolDetail extends Pick<ToolRow, 'name' | 'state' | 'change' | 'notes'> {
  readonly server: string;
  readonly description: string;
  readonly parameters: readonly Parameter[];
  readonly form: FormShapes;
  /** As indented JSON. */
  readonly inputSchema: string;
  readonly permission: Permission;
  /** What the server says of it, such as "read-only". */
  readonly claims: readonly string[];
}

export type ShownBlock =
  | { readonly kind: 'text'; readonly text: string }
  /** Its `note` says what a model would get instead. */
  | { readonly kind: 'image'; readonly url: string; readonly note?: string };

/** The first rows and columns of a list in a result, as text. A cell without a value is `null`. */
export interface ShownTable {
  /** Empty for the result itself. */
  readonly path: string;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
  readonly totalColumns: number;
  readonly totalRows: number;
}

/** How a result compares with its tool's `outputSchema`. */
export type OutputCheck =
  | { readonly verdict: 'fits' }
  | { readonly verdict: 'breaks'; readonly breaches: readonly Breach[]; readonly total: number }
  | { readonly verdict: 'unchecked'; readonly reason: string };

export interface Breach {
  /** Such as `structuredContent.rows[2].id`. */
  readonly path: string;
  readonly message: string;
}

/** A result, cut to what a page can show. */
export interface ShownResult {
  readonly isError: boolean;
  readonly blocks: readonly ShownBlock[];
  readonly structured?: string;
  readonly tables: readonly ShownTable[];
  /** All of it, indented, with long values shortened. */
  readonly json: string;
}

export interface ToolRun {
  readonly callId: string;
  readonly durationMs: number;
  readonly result: ShownResult;
  readonly forModel: readonly ShownBlock[];
  readonly textTokens: number;
  /** Missing if the tool has no output schema, or reported an error. */
  readonly outputCheck?: OutputCheck;
  readonly denials?: readonly Denial[];
}

export interface RunProgress {
  readonly progress: number;
  readonly total?: number;
  readonly message?: string;
}

export interface RunUnderWay {
  readonly callId: string;
  readonly progress?: RunProgress;
}

export interface ShownCall {
  /** Indented JSON. */
  readonly arguments: string;
  readonly result?: ShownResult;
  readonly problem?: Problem;
  readonly denials?: readonly Denial[];
  /** The `data` of the server's error, as text. */
  readonly errorData?: string;
  readonly log?: readonly string[];
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly total: number;
}

const serverKey = z.string();
const toolName = z.string();
const listing = { serverKey: serverKey.optional(), query: z.string(), limit: z.number().int().positive() };
const outcome = z.enum(['running', 'ok', 'error', 'failed', 'cancelled', 'unknown']);

export const toolsMessages = {
  'tools.groups': takes(z.object({})).streams<{ readonly groups: readonly ToolGroup[]; readonly overview: Overview }>(),
  'tools.list': takes(z.object(listing)).streams<Page<ToolItem>>(),
  /** `null` once the server no longer lists the tool. */
  'tools.detail': takes(z.object({ serverKey, toolName })).streams<ToolDetail | null>(),
  /** Without a name, all of the server's tools. */
  'tools.setEnabled': takes(z.object({ serverKey, toolName: toolName.optional(), enabled: z.boolean() })).returns(),
  /** With `repeats`, the id of a call in Activity, a mask in the JSON stands for that call's credential. */
  'tools.run': takes(z.object({ serverKey, toolName, json: z.string(), repeats: z.string().optional() })).returns<
    ToolRun,
    RunUnderWay
  >(),
  'activity.list': takes(z.object({ ...listing, outcome: outcome.optional() })).streams<Page<CallRecord>>(),
  /** `null` once a call's arguments and result have left memory. */
  'activity.details': takes(z.object({ id: z.string() })).returns<ShownCall | null>(),
  'activity.copy': takes(z.object({ id: z.string() })).returns(),
};
