import type { Exposure, StartMode } from '../../contracts/config';
import { deepFreeze } from '../../contracts/json';
import { hasAuthorizationHeader, signsInAsService } from '../../contracts/launch';
import type { Provenance } from '../../contracts/layers';
import { memo, stable } from '../../contracts/memo';
import type { Redact } from '../../contracts/ports';
import type { Denial } from '../../contracts/sandbox';
import type { Settings } from '../../contracts/settings';
import type { ApprovalRequest, ServerStatus } from '../../contracts/status';
import { revealInvisible } from '../../contracts/text';
import type { NamedTool, OfferedTool, ToolRef, ToolRow } from '../../contracts/tools';
import { describeApproval } from '../../trust/approval';
import { reachAmong } from '../../trust/approvalFacts';
import { Permissions } from '../../trust/permissions';
import { withPermittedFixes } from '../../trust/policy';
import { redactJson } from '../../trust/redaction';
import type { Availability } from './availability';
import type { Assessed, Placement } from './gate';
import type { ToolRecord } from './knownTools';
import { nameTools, rowsOf, toolStates, type ToolLists } from './toolRows';

export interface ServerFacts extends Pick<ServerStatus, 'warnings' | 'signedIn' | 'protocolVersion' | 'isDebugged'> {
  readonly placement: Placement;
  readonly assessed: Assessed;
  readonly settings: Settings;
  readonly start: StartMode;
  readonly availability: Availability;
  readonly isWaived: boolean;
  readonly denials: readonly Denial[];
  /** Under whatever approval: the user sees a stopped server's tools too. */
  readonly known?: ToolRecord;
}

/** The tools that a server's switches and pins let through. */
interface SwitchedOn {
  readonly byName: ReadonlyMap<string, NamedTool>;
  /** Of the tools that a model sees. */
  readonly toolCount: number;
  readonly tokens: number;
}

const NO_TOOLS: SwitchedOn = { byName: new Map(), toolCount: 0, tokens: 0 };
const NO_DIFFERENCES: ToolRecord['differences'] = new Map();

/** One server as callers see it. Each part is derived when asked for, and stays the same object until its facts change. */
export class ServerView {
  private readonly stableLists = stable<ToolLists>();
  private readonly stableStatus = stable<ServerStatus>();
  private readonly named = memo(nameTools);
  private readonly indexed = memo((tools: readonly NamedTool[]) => ({
    byName: new Map(tools.map((tool) => [tool.name, tool])),
    byDirectName: new Map(tools.map((tool) => [tool.definition.name, tool])),
  }));
  private readonly states = memo(toolStates);
  private readonly rowsFor = memo(rowsOf);
  private readonly switchedOnAmong = memo(switchedOnAmong);
  private readonly permissionsFor = memo(
    (...inputs: ConstructorParameters<typeof Permissions>) => new Permissions(...inputs),
  );
  private readonly offeredFor = memo(({ byName }: SwitchedOn, exposure: Exposure): readonly OfferedTool[] =>
    [...byName.values()].map((tool) => Object.freeze({ ...tool, exposure })),
  );

  constructor(
    private readonly redact: Redact,
    private current: ServerFacts,
  ) {}

  get facts(): ServerFacts {
    return this.current;
  }

  update(facts: ServerFacts): void {
    this.current = facts;
  }

  /** Every usable tool of its last list. */
  get tools(): readonly NamedTool[] {
    const { known, placement } = this.facts;
    return this.named(known?.list, placement.label, placement.id, placement.key);
  }

  tool(ref: ToolRef): NamedTool | undefined {
    const { byName, byDirectName } = this.indexed(this.tools);
    return 'name' in ref ? byName.get(ref.name) : byDirectName.get(ref.directName);
  }

  get rows(): readonly ToolRow[] {
    return this.rowsFor(this.facts.known?.list, this.tools, this.stateOf, this.differences, this.permissions);
  }

  get switchedOn(): SwitchedOn {
    return this.switchedOnAmong(this.tools, this.stateOf);
  }

  get callable(): SwitchedOn {
    return this.facts.availability.kind === 'offered' ? this.switchedOn : NO_TOOLS;
  }

  get permissions(): Permissions {
    const { assessed, known } = this.facts;
    return this.permissionsFor(assessed.record, assessed.approval?.hash, known?.definitions);
  }

  /** Whether callers skip their own confirmation for it. */
  runsUnasked(toolName: string): boolean {
    const claimsReadOnly = this.switchedOn.byName.get(toolName)?.definition.annotations?.readOnlyHint === true;
    return this.permissions.of(toolName) === 'allow' || (claimsReadOnly && this.facts.settings.trustReadOnlyHints);
  }

  offered(exposure: Exposure): readonly OfferedTool[] {
    return this.offeredFor(this.callable, exposure);
  }

  status(exposure: Exposure): ServerStatus {
    const { placement, assessed, availability, start, warnings, signedIn, protocolVersion, isWaived, denials } =
      this.facts;
    const { key, id, label, route, scope, provenance } = placement;
    const { entry } = placement.config;
    const { condition, kind } = availability;
    const prepared = assessed.assessment?.prepared;
    const tools = 'tools' in availability ? availability.tools : undefined;
    const offer = tools && {
      generation: tools.approval.slice(0, 16),
      capabilities: tools.list.capabilities,
      instructions: tools.list.instructions,
      description: tools.list.description,
    };
    const status: ServerStatus = {
      ...{ key, id, label, route, scope },
      ...provenance,
      enabled: entry?.enabled !== false,
      ...condition,
      problem: condition.problem && redactJson(withPermittedFixes(condition.problem, this.facts.settings), this.redact),
      warnings,
      approval:
        condition.state === 'needs-approval' && prepared
          ? withProvenance(
              {
                ...describeApproval(
                  prepared.candidate,
                  prepared.wanted,
                  assessed.record,
                  !this.facts.settings.requireSandbox,
                ),
                label,
              },
              provenance,
            )
          : undefined,
      kind: entry && (entry.url === undefined ? 'stdio' : 'remote'),
      target: prepared?.wanted.target,
      secrets: [...(assessed.assessment?.secrets ?? [])].map(([name, secret]) => ({
        name,
        isSet: secret !== undefined,
        prompt: Object.entries(entry?.secretPrompts ?? {}).find(([prompted]) => prompted === name)?.[1],
      })),
      sandbox:
        entry?.sandbox && entry.url === undefined
          ? {
              ...{ isWaived, denials },
              generation: assessed.approval?.configHash.slice(0, 16),
              reach: reachAmong(prepared?.wanted.facts ?? []),
              standIns: entry.sandbox === true ? [] : Object.keys(entry.sandbox.secrets ?? {}),
            }
          : undefined,
      ...{ signedIn, protocolVersion },
      ...(this.facts.isDebugged && { isDebugged: true }),
      canSignIn: entry?.url !== undefined && !hasAuthorizationHeader(entry) && !signsInAsService(entry),
      offer: kind === 'offered' ? offer : undefined,
      expected: kind === 'expected' ? offer : undefined,
      ...{ start, exposure },
      exposureIsSet: entry?.exposure !== undefined,
      permission: this.permissions.ofServer,
      toolCount: this.callable.toolCount,
      toolTokens: this.callable.tokens,
      changedTools: kind === 'barred' ? 0 : this.differences.size,
    };
    return deepFreeze(this.stableStatus(status));
  }

  private get differences(): ToolRecord['differences'] {
    return this.facts.known?.differences ?? NO_DIFFERENCES;
  }

  private get stateOf(): ReturnType<typeof toolStates> {
    const { includeTools, excludeTools } = this.facts.placement.config.entry ?? {};
    const lists = this.stableLists({ includeTools, excludeTools });
    return this.states(lists, this.differences, this.facts.settings.toolChanges === 'hold');
  }
}

/** A personal file may have come with a clone, and an included one may ask for what Patchbay does not do. */
function withProvenance(request: ApprovalRequest, { source, overrides, notes }: Provenance): ApprovalRequest {
  if (source.layer === 'shared' && overrides.length === 0) return request;
  const files = revealInvisible([source, ...overrides].map(({ name }) => name).join(', changed by '));
  const warnings = [...request.warnings, ...notes.map((note) => revealInvisible(note))];
  return { ...request, facts: [...request.facts, { name: 'From', value: files }], warnings };
}

function switchedOnAmong(tools: readonly NamedTool[], stateOf: ReturnType<typeof toolStates>): SwitchedOn {
  const on = tools.filter(({ toolName }) => stateOf(toolName) === 'on');
  const visible = on.filter(({ appOnly }) => !appOnly);
  return {
    byName: new Map(on.map((tool) => [tool.toolName, tool])),
    toolCount: visible.length,
    tokens: visible.reduce((sum, { tokens }) => sum + tokens, 0),
  };
}
