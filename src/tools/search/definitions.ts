import type { Tool } from '@modelcontextprotocol/client';
import { contributes } from '../../../package.json';

/** The search pair as MCP tools, in the same words that the manifest gives the editor. */
export const SEARCH_PAIR_DEFINITIONS: readonly Tool[] = contributes.languageModelTools.map((tool) => ({
  name: tool.name,
  title: tool.displayName,
  description: tool.modelDescription,
  inputSchema: tool.inputSchema as unknown as Tool['inputSchema'],
}));
