import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import type { CheckReport } from '../contracts/check';
import type { ServerKey } from '../contracts/identity';
import { failure, PatchbayError, type Problem } from '../contracts/problem';
import type { Denial } from '../contracts/sandbox';
import type { LayerStatus, ServerStatus } from '../contracts/status';
import type { ToolChange } from '../contracts/tools';
import { inventoryOf, isUsable, toolsWhere } from '../tools/search/inventory';
import { ToolIndex } from '../tools/search/toolIndex';
import { windowBlock } from '../trust/policy';
import type { KeyOffer } from '../workspace/edits/keyOffers/types';
import type { Caller, Layering, Sandboxing } from '../workspace/types';
import type { FolderWorkspace } from './folderWorkspace';
import { serversOf } from './selection';
import { terminalSignIn, type Terminal } from './terminal';
import { fileProblems, obstacleOf } from './waiting';

export interface FolderReport {
  readonly folder?: string;
  /** In a worktree: the folder whose approvals and secrets it uses. */
  readonly checkout?: string;
  readonly files: readonly (LayerStatus & { readonly scopeId: string })[];
  readonly fileProblems: readonly string[];
  /** Why no server at all may run. */
  readonly block?: Problem;
  readonly servers: readonly ReportedServer[];
}

export type ReportedServer = ServerStatus & { readonly obstacle?: Problem };

export interface FoundTool {
  readonly server: string;
  readonly name: string;
  readonly definition: Tool;
}

/** What a shell can ask of its folder, in whichever host. */
export interface Operations {
  report(): Promise<FolderReport>;
  /** Starts it if it may start, and resolves once it is no longer starting. */
  start(key: ServerKey): Promise<ReportedServer>;
  /** Starts it, and fails if it does not start. */
  check(key: ServerKey): Promise<CheckReport>;
  tools(options: { query?: string; server?: string; limit: number }): Promise<FoundTool[]>;
  /** The whole result, redacted and not cut to a model's limits. */
  call(key: ServerKey, toolName: string, args: Record<string, unknown>): Promise<CallToolResult>;
  /** What a sandbox refused during the last call that was answered. */
  lastDenials(): Promise<readonly Denial[]>;
  toolChanges(key: ServerKey): Promise<readonly ToolChange[]>;
  approve(key: ServerKey, hash: string): Promise<void>;
  acceptToolChanges(key: ServerKey, changes: readonly ToolChange[]): Promise<void>;
  setSecret(key: ServerKey, name: string, value: string): Promise<void>;
  keyOffers(key: ServerKey, name: string): Promise<KeyOffer[]>;
  /** Only for an answer at a terminal's prompt. */
  takeKey(key: ServerKey, name: string, offerId: string): Promise<void>;
  signIn(key: ServerKey, wantsCode: boolean): Promise<void>;
  readonly include: Layering['include'];
  readonly stopIncluding: Layering['stopIncluding'];
  readonly consent: Layering['consent'];
  readonly chooseRunner: Layering['chooseRunner'];
  readonly checkSandbox: Sandboxing['check'];
  /** Only for an answer at a terminal's prompt, like the next. */
  allow(key: ServerKey, denial: Denial): Promise<void>;
  readonly runWithoutSandbox: Sandboxing['runWithout'];
  readonly runWithSandbox: Sandboxing['runWith'];
}

interface Session {
  readonly terminal: Terminal;
  readonly signal: AbortSignal;
  readonly usesTools: boolean;
  readonly mayChange: boolean;
}

export function createOperations(opened: FolderWorkspace, session: Session): Operations {
  const { workspace } = opened;
  const { terminal, signal } = session;
  const reported = (server: ServerStatus): ReportedServer => ({ ...server, obstacle: obstacleOf(server, workspace) });
  const onlyIf =
    <Args extends unknown[], Result>(isAllowed: boolean, work: (...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      isAllowed ? work(...args) : Promise.reject(failure('policy', 'This connection was not opened for that.'));

  workspace.onDidChange((keys) => {
    for (const { label, progress } of [...keys].flatMap((key) => workspace.server(key) ?? []))
      if (progress) terminal.progress(`${label}: ${progress.step}`);
  });
  const start = async (key: ServerKey): Promise<ReportedServer> => reported(await workspace.settled(key, signal));

  const callerOf = (server: string): Caller => ({
    name: 'Shell',
    signal,
    onProgress: ({ progress, total, message = '' }) =>
      terminal.progress(`${server}: ${progress}${total === undefined ? '' : ` of ${total}`} ${message}`),
    elicit: (question) => terminal.elicit(server, question),
  });

  let lastDenials: readonly Denial[] = [];

  return {
    start,
    report: () =>
      Promise.resolve({
        folder: opened.scope?.folder,
        checkout: opened.scope?.checkout?.folder,
        files: workspace
          .overview()
          .files.flatMap(({ scope, layers }) =>
            layers
              .filter(({ layer, exists }) => exists || layer === 'shared')
              .map((file) => ({ ...file, scopeId: scope.id })),
          ),
        fileProblems: fileProblems(workspace),
        block: windowBlock(workspace.settings),
        servers: serversOf(workspace).map(reported),
      }),
    check: async (key) => {
      const { label, state, problem } = await workspace.settled(key, signal);
      const report = state === 'connected' && (await workspace.check(key));
      if (report) return report;
      throw new PatchbayError(problem ?? { kind: 'unavailable', message: `"${label}" stopped. Check it again.` });
    },
    tools: onlyIf(session.usesTools, async ({ query, server, limit }) => {
      await Promise.all(serversOf(workspace, { only: server }).map(({ key }) => workspace.started(key, signal)));
      const servers = inventoryOf(workspace, () => true).filter(({ label }) => label === (server ?? label));
      const matches = query
        ? (await new ToolIndex().search(servers, query)).best(limit, isUsable)
        : toolsWhere(servers, () => true).filter(isUsable);
      return matches.map(({ server, tool }) => ({
        server: server.label,
        name: tool.toolName,
        definition: tool.definition,
      }));
    }),
    call: onlyIf(session.usesTools, async (key, toolName, args) => {
      const isListed = (): boolean => workspace.toolRows(key).some((row) => row.toolName === toolName && !row.appOnly);
      const known = workspace.server(key);
      const { label, problem, offer } = known?.offer && isListed() ? known : await start(key);
      if (!problem && !isListed()) throw failure('usage', `"${label}" has no tool "${toolName}". Run: patchbay tools`);
      if (!offer || !isListed()) {
        const message = await workspace.refuseCall(key, toolName, args, callerOf(label));
        throw new PatchbayError({ kind: 'unavailable', ...problem, message });
      }
      terminal.progress(`${label}: calling ${toolName}`);
      const { id, result } = await workspace.call(key, toolName, args, callerOf(label));
      lastDenials = workspace.activity.details(id)?.denials ?? [];
      return result;
    }),
    lastDenials: () => Promise.resolve(lastDenials),
    toolChanges: (key) => Promise.resolve(workspace.trust.toolChanges(key)),
    approve: onlyIf(session.mayChange, (key, hash) => workspace.trust.approve(key, hash)),
    acceptToolChanges: onlyIf(session.mayChange, (key, changes) => workspace.trust.acceptToolChanges(key, changes)),
    setSecret: onlyIf(session.mayChange, (key, name, value) => workspace.edits.setSecret(key, name, value)),
    keyOffers: onlyIf(session.mayChange, async (key, name) => (await workspace.keyOffers()).list(key, name)),
    takeKey: onlyIf(session.mayChange, async (key, name, id) => (await workspace.keyOffers()).take(key, name, id)),
    include: onlyIf(session.mayChange, (...args) => workspace.layering.include(...args)),
    stopIncluding: onlyIf(session.mayChange, (...args) => workspace.layering.stopIncluding(...args)),
    consent: onlyIf(session.mayChange, (...args) => workspace.layering.consent(...args)),
    chooseRunner: onlyIf(session.mayChange, (...args) => workspace.layering.chooseRunner(...args)),
    checkSandbox: () => workspace.sandboxing.check(),
    allow: onlyIf(session.mayChange, (key, denial) => workspace.sandboxing.allow(key, denial, true)),
    runWithoutSandbox: onlyIf(session.mayChange, (...args) => workspace.sandboxing.runWithout(...args)),
    runWithSandbox: onlyIf(session.mayChange, (key) => workspace.sandboxing.runWith(key)),
    signIn: onlyIf(session.mayChange, (key, wantsCode) =>
      workspace.signIn(key, terminalSignIn(terminal, wantsCode), signal),
    ),
  };
}
