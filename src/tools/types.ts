import type { Tool } from '@modelcontextprotocol/client';
import type { Schema } from './schema/schema';

export interface UsableTool {
  /** The server's own name for it. */
  readonly toolName: string;
  /** The repaired copy, named as on a direct endpoint. */
  readonly definition: Tool;
  readonly repairs: readonly string[];
  /** As the server wrote them, where the copy leaves something out: for forms and checks, and never for a model. */
  readonly written?: { readonly inputSchema?: Schema; readonly outputSchema?: Schema };
  /** Where in the input schema a repair was made, as JSON pointers. */
  readonly places?: ReadonlyMap<string, ReadonlySet<string>>;
  readonly appOnly: boolean;
  readonly tokens: number;
}

export interface JudgedTools {
  readonly usable: readonly UsableTool[];
  readonly withheld: readonly { readonly name: string; readonly reason: string }[];
}
