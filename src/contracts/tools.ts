import type { Tool } from '@modelcontextprotocol/client';
import type { Exposure } from './config';
import type { ServerKey } from './identity';

/** `allow` runs a searched tool without asking, `default` leaves it to the caller, `ask` is Patchbay's own dialog. */
export type Permission = 'allow' | 'default' | 'ask';

export const PERMISSION_WORDS: Readonly<Record<Permission, string>> = {
  allow: 'Run without asking',
  default: 'The caller confirms',
  ask: 'Always ask',
};

/** A tool that can be called now. The object stays the same for as long as nothing in it changes. */
export interface OfferedTool {
  /** `mcp__{server}__{tool}`, unique in the snapshot. */
  readonly name: string;
  readonly serverId: string;
  readonly serverKey: ServerKey;
  /** The server's own name for it, which goes on the wire. */
  readonly toolName: string;
  readonly description: string;
  readonly inputSchema: Tool['inputSchema'];
  /** The copy for models, redacted and repaired, under its name on a direct endpoint. Annotations are the server's claims. */
  readonly definition: Tool;
  readonly exposure: Exposure;
  /** Only the server's own MCP App may call it: never search or list it for a model. */
  readonly appOnly: boolean;
  readonly tokens: number;
}

/** A tool that a server listed and that a model can use, whether or not it is on offer now. */
export type NamedTool = Omit<OfferedTool, 'exposure'>;

/** A tool by its name in the snapshot, or by its name on one server's direct endpoint. */
export type ToolRef = { readonly name: string } | { readonly serverKey: ServerKey; readonly directName: string };

export interface ToolSnapshot {
  readonly revision: number;
  readonly tools: readonly OfferedTool[];
}

/** Any tool that a server listed, for the user's eyes. */
export interface ToolRow {
  readonly toolName: string;
  /** Missing when withheld. */
  readonly name?: string;
  readonly definition?: Tool;
  /** As the server wrote them, where `definition` leaves something out. */
  readonly written?: Partial<Record<'inputSchema' | 'outputSchema', Record<string, unknown>>>;
  readonly appOnly?: boolean;
  /** `off` is the user's switch, `held` waits for a review, `withheld` could not be repaired. */
  readonly state: 'on' | 'off' | 'held' | 'withheld';
  /** Why it is withheld, or what was repaired. */
  readonly notes: readonly string[];
  readonly change?: 'new' | 'changed';
  /** Its own setting, when it has one; else the server's applies. */
  readonly permission?: Permission;
  readonly tokens: number;
}

/** A definition that differs from the pinned one. The texts are sorted JSON with invisible characters spelt out. */
export interface ToolChange {
  readonly toolName: string;
  /** Missing for a new tool. */
  readonly before?: string;
  readonly after: string;
  /** Of the definition shown; accepting needs it. */
  readonly hash: string;
}
