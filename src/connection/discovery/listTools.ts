import { yieldIfDue } from '../../contracts/async';
import { canonicalJson, isDeeperThan, isRecord } from '../../contracts/json';
import { LIMITS } from '../../contracts/limits';
import { followCursors, type PageRead } from '../../contracts/pages';
import { failure, METHOD_NOT_FOUND, problemOf, type PatchbayError } from '../../contracts/problem';
import { count } from '../../contracts/text';
import type { ClientSession } from '../clientSession';
import type { ListedTool, ToolListing } from '../types';
import { scanHeaderParams, type HeaderParam } from './headerParams';

export interface Discovered {
  readonly listing: ToolListing;
  /** By tool name. */
  readonly headerParams: ReadonlyMap<string, readonly HeaderParam[]>;
  /** Says so when the list could not be read to its end. */
  readonly cut?: string;
}

export const NO_TOOLS: Discovered = { listing: { tools: [], rejected: [] }, headerParams: new Map() };

/** Reads every page, and judges each tool by itself. `last` is the list that this one replaces. */
export async function listTools(session: ClientSession, signal: AbortSignal, last?: Discovered): Promise<Discovered> {
  const collector = new ToolCollector(session.isModern && session.options.launch.kind === 'remote');
  let isCut = false;
  const readPage = async (params?: Record<string, unknown>): Promise<PageRead> => {
    const page = await session.send('tools/list', params, { signal });
    const tools = page.tools === null || (params && page.tools === undefined) ? [] : page.tools;
    if (!Array.isArray(tools)) throw badList('has no "tools" array');
    for (const tool of tools) {
      isCut = collector.isFull;
      if (isCut) return { total: collector.size };
      collector.add(tool);
      await yieldIfDue();
    }
    // Only the modern era says that an empty cursor is a cursor. Older servers mean "no more" by it.
    return { cursor: page.nextCursor === '' && !session.isModern ? undefined : page.nextCursor, total: collector.size };
  };
  try {
    const fault = await followCursors(readPage, { hasWholeList: last && !last.cut });
    if (fault && collector.size === 0) throw badList(fault);
    return collector.result(isCut ? "is past Patchbay's limit" : fault);
  } catch (error) {
    const hasNoTools = problemOf(error).rpc?.code === METHOD_NOT_FOUND && !last?.listing.tools.length;
    if (!hasNoTools) throw error;
    return session.capabilities.tools
      ? { ...NO_TOOLS, cut: 'The server declares tools, but cannot list any.' }
      : NO_TOOLS;
  }
}

function badList(fault: string): PatchbayError {
  return failure('protocol', `The server's list of tools ${fault}. Report this to its author.`, { action: 'show-log' });
}

class ToolCollector {
  private readonly tools = new Map<string, ListedTool>();
  private readonly rejected: ToolListing['rejected'][number][] = [];
  private readonly headerParams = new Map<string, readonly HeaderParam[]>();
  private seen = 0;
  private bytes = 0;

  constructor(private readonly usesHeaderParams: boolean) {}

  get size(): number {
    return this.tools.size;
  }

  get isFull(): boolean {
    return this.tools.size + this.rejected.length >= LIMITS.serverTools || this.bytes > LIMITS.messageBytes;
  }

  add(tool: unknown): void {
    this.seen++;
    if (!hasName(tool)) {
      this.rejected.push({ name: `(tool ${this.seen} of the list)`, reason: 'It has no name.' });
      return;
    }
    const reason = this.admit(tool);
    if (reason) this.rejected.push({ name: tool.name, reason });
  }

  result(fault: string | undefined): Discovered {
    const kept = count(this.tools.size, 'tool');
    return {
      listing: { tools: [...this.tools.values()], rejected: this.rejected },
      headerParams: this.headerParams,
      ...(fault && { cut: `The server's list ${fault}. Only its first ${kept} are offered.` }),
    };
  }

  /** Returns why the tool was not taken. */
  private admit(tool: ListedTool): string | undefined {
    if (isDeeperThan(tool, LIMITS.toolDepth)) return `Its definition is nested over ${LIMITS.toolDepth} levels deep.`;
    const bytes = Buffer.byteLength(JSON.stringify(tool));
    if (bytes > LIMITS.toolBytes) return 'Its definition is larger than 1 MiB.';
    const earlier = this.tools.get(tool.name);
    if (earlier) {
      const isRepeat = canonicalJson(earlier) === canonicalJson(tool);
      return isRepeat ? undefined : 'The server lists two different tools by this name. The first one is used.';
    }
    const params = this.usesHeaderParams ? scanHeaderParams(tool.inputSchema) : [];
    if (typeof params === 'string') return params;
    if (params.length > 0) this.headerParams.set(tool.name, params);
    this.tools.set(tool.name, tool);
    this.bytes += bytes;
    return undefined;
  }
}

function hasName(tool: unknown): tool is ListedTool {
  return isRecord(tool) && typeof tool.name === 'string' && tool.name !== '';
}
