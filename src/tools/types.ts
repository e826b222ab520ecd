import type { Tool } from '@modelcontextprotocol/client';

export interface UsableTool {
  /** The server's own name for it. */
  readonly toolName: string;
  /** The repaired copy, named as on a direct endpoint. */
  readonly definition: Tool;
  readonly repairs: readonly string[];
  readonly appOnly: boolean;
  readonly tokens: number;
}

export interface JudgedTools {
  readonly usable: readonly UsableTool[];
  readonly withheld: readonly { readonly name: string; readonly reason: string }[];
}
