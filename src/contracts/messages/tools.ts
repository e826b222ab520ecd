import type { ServerKey } from '../identity';

export interface ToolsRoutes {
  tools: { readonly serverKey?: ServerKey };
  try: { readonly serverKey: ServerKey; readonly toolName: string };
  activity: { readonly serverKey?: ServerKey };
}

export const toolsMessages = {};
