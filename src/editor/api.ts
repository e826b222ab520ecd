import type { Event } from '../contracts/events';
import type { ServerStatus } from '../contracts/status';
import type { ToolSnapshot } from '../contracts/tools';
import type { EditorContext } from './context';

/** What other extensions get from `activate`. It can approve nothing, and holds no credential. */
export interface PatchbayApi {
  servers(): readonly ServerStatus[];
  tools(): ToolSnapshot;
  readonly onDidChange: Event<void>;
}

export function createApi(context: EditorContext): PatchbayApi {
  const { manager } = context;
  return Object.freeze({
    servers: () => manager.servers(),
    tools: () => manager.snapshot(),
    onDidChange: manager.onDidChange,
  });
}
