import type { CheckFinding, CheckReport, Severity } from '../../contracts/check';
import { LIMITS } from '../../contracts/limits';
import type { ServerWarning } from '../../contracts/status';
import { count } from '../../contracts/text';
import { NO_DESCRIPTION } from '../../tools/judge';
import type { UsableTool } from '../../tools/types';
import type { ServerFacts } from '../servers/serverView';

const COSTLY_TOOL_TOKENS = 1_000;
const COSTLY_SERVER_TOKENS = 20_000;
const SHOWN_PLACES = 20;

/** Missing until the server has listed its tools. */
export function checkReport(
  { placement: { label }, known, warnings }: ServerFacts,
  slips: readonly (readonly [string, Severity])[],
): CheckReport | undefined {
  if (!known) return undefined;
  const { usable, withheld } = known.list;
  const tools = usable
    .filter(({ appOnly }) => !appOnly)
    .map(({ toolName, tokens }) => ({ name: toolName, tokens }))
    .sort((a, b) => b.tokens - a.tokens);
  const tokens = tools.reduce((sum, tool) => sum + tool.tokens, 0);
  const findings: CheckFinding[] = [
    ...warnings.flatMap(findingsInWarning),
    ...slips.map(([slip, severity]) => ({ error, warning })[severity]('protocol', `The server ${slip}.`)),
    ...withheld.map(({ name, reason }) => error('dropped', `Patchbay drops this tool. ${reason}`, name)),
    ...usable.flatMap((tool) => [...findingsInName(tool.toolName), ...findingsInRepairs(tool)]),
    ...findingsInCosts(tools, tokens),
  ];
  const [errors, others] = (['error', 'warning'] as const).map((wanted) =>
    findings.filter(({ severity }) => severity === wanted),
  ) as [CheckFinding[], CheckFinding[]];
  return {
    server: label,
    errors: errors.length,
    warnings: others.length,
    findings: [...errors, ...others],
    tokens,
    tools,
  };
}

function findingsInWarning({ kind, message }: ServerWarning): CheckFinding[] {
  if (kind === 'output') return [error('stdout', message)];
  return kind === 'refresh' ? [error('listing', message)] : [];
}

function findingsInName(name: string): CheckFinding[] {
  const { toolNameCharacters: most, directToolNameCharacters: safe } = LIMITS;
  const refused = [...new Set(name.match(/[^\w-]/gu))].map((character) => JSON.stringify(character)).join(', ');
  const length = `Its name has ${count(name.length, 'character')}`;
  const findings = refused
    ? [error('name', `Its name has ${refused}. Model providers take only letters, digits, "_" and "-".`, name)]
    : [];
  if (name.length > most) findings.push(error('name', `${length}. Model providers take at most ${most}.`, name));
  else if (name.length > safe) {
    findings.push(warning('name', `${length}, and clients add a prefix. Keep it to ${safe}, or it may be cut.`, name));
  }
  return findings;
}

function findingsInRepairs({ toolName, repairs, repairDetails }: UsableTool): CheckFinding[] {
  return repairs.map((repair) => {
    if (repair === NO_DESCRIPTION) {
      return warning('description', 'It has no description, so a model must guess when to use it.', toolName);
    }
    const { severity = 'error', places = [] } = repairDetails?.get(repair) ?? {};
    const finding = { error, warning }[severity];
    const all = [...places];
    const more = all.length > SHOWN_PLACES ? ` These are the first ${SHOWN_PLACES} of ${all.length} places.` : '';
    return {
      ...finding('schema', `Its schema needs a repair that other clients may not make. ${repair}${more}`, toolName),
      ...(all.length > 0 && { places: all.slice(0, SHOWN_PLACES) }),
    };
  });
}

function* findingsInCosts(tools: CheckReport['tools'], total: number): Iterable<CheckFinding> {
  if (tools.length > LIMITS.directTools) {
    const advice = `Over ${LIMITS.directTools} leave a client little room for other servers.`;
    yield warning('cost', `It has ${count(tools.length, 'tool')}. ${advice}`);
  }
  if (total > COSTLY_SERVER_TOKENS) {
    yield warning(
      'cost',
      `Its definitions cost about ${count(total, 'token')} in every request. Shorten or merge them.`,
    );
  }
  for (const { name, tokens } of tools.filter((tool) => tool.tokens > COSTLY_TOOL_TOKENS)) {
    const advice = 'Shorten its description or its schema.';
    yield warning('cost', `Its definition costs about ${count(tokens, 'token')} in every request. ${advice}`, name);
  }
}

function error(code: CheckFinding['code'], message: string, tool?: string): CheckFinding {
  return { severity: 'error', code, tool, message };
}

function warning(code: CheckFinding['code'], message: string, tool?: string): CheckFinding {
  return { severity: 'warning', code, tool, message };
}
