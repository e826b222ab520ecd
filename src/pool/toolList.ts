import type { ServerCapabilities } from '@modelcontextprotocol/client';
import type { ToolListing } from '../connection/types';
import { yieldIfDue } from '../contracts/async';
import { deepFreeze } from '../contracts/json';
import type { JudgedTools } from '../tools/types';

/** What a server offered, redacted. */
export interface ToolList extends ToolListing {
  /** Of all the rest. */
  readonly digest: string;
  readonly capabilities: ServerCapabilities;
  readonly instructions?: string;
  readonly description?: string;
}

/** A list, judged tool by tool. */
export interface JudgedList extends Omit<ToolList, keyof ToolListing>, JudgedTools {}

const inUse = new Map<string, WeakRef<JudgedList>>();
const forgetting = new FinalizationRegistry<string>((digest) => inUse.get(digest)?.deref() ?? inUse.delete(digest));

/** Workspaces with the same list share one copy of it. */
export async function judgeList(list: ToolList, knownSound?: readonly string[]): Promise<JudgedList> {
  const { tools, rejected, digest, capabilities, instructions, description } = list;
  const known = inUse.get(digest)?.deref();
  if (known) return known;
  const { judgeTools } = await import('../tools/judge');
  const { usable, withheld, sound } = await judgeTools(tools, knownSound);
  for (const tool of usable) {
    deepFreeze(tool);
    await yieldIfDue();
  }
  const judged = {
    digest,
    capabilities,
    instructions,
    description,
    usable,
    sound,
    withheld: [...rejected, ...withheld],
  };
  inUse.set(digest, new WeakRef(judged));
  forgetting.register(judged, digest);
  return judged;
}
