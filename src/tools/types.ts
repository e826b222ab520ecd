import type { Tool } from '@modelcontextprotocol/client';
import type { RepairDetails } from './schema/rewrite';
import type { Schema } from './schema/schema';

export interface UsableTool {
  /** The server's own name for it. */
  readonly toolName: string;
  /** The repaired copy, named as on a direct endpoint. */
  readonly definition: Tool;
  readonly repairs: readonly string[];
  /** As the server wrote them, where the copy leaves something out: for forms and checks, and never for a model. */
  readonly written?: { readonly inputSchema?: Schema; readonly outputSchema?: Schema };
  readonly repairDetails?: ReadonlyMap<string, RepairDetails>;
  readonly appOnly: boolean;
  readonly tokens: number;
}

export interface JudgedTools {
  readonly usable: readonly UsableTool[];
  readonly withheld: readonly { readonly name: string; readonly reason: string }[];
  /** The tools whose input schema needed no change, by the server's names. */
  readonly sound: readonly string[];
}
