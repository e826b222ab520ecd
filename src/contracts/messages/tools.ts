import { z } from 'zod';
import type { CallRecord } from '../activity';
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

/** One top-level argument of a tool, as a form shows it. */
export interface Parameter {
  readonly name: string;
  readonly required: boolean;
  /** In words: "string", "array of integer". */
  readonly type: string;
  readonly description?: string;
  /** `lines` is a list of strings, one on each line. */
  readonly control: 'text' | 'number' | 'integer' | 'choice' | 'lines' | 'json';
  /** Each as JSON, like the two below. */
  readonly choices?: readonly string[];
  readonly default?: string;
  readonly example?: string;
}

export interface ToolDetail extends Pick<ToolRow, 'name' | 'state' | 'change' | 'notes'> {
  readonly server: string;
  readonly description: string;
  readonly parameters: readonly Parameter[];
  /** As indented JSON. */
  readonly inputSchema: string;
  readonly permission: Permission;
  /** What the server says of it, such as "read-only". */
  readonly claims: readonly string[];
}

export type ShownBlock =
  { readonly kind: 'text'; readonly text: string } | { readonly kind: 'image'; readonly url: string };

/** A result, cut to what a page can show. */
export interface ShownResult {
  readonly isError: boolean;
  readonly blocks: readonly ShownBlock[];
  readonly structured?: string;
  /** All of it, indented, with long values shortened. */
  readonly json: string;
}

export interface ToolRun {
  readonly callId: string;
  readonly durationMs: number;
  readonly result: ShownResult;
  readonly forModel: readonly ShownBlock[];
  readonly textTokens: number;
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
