import {
  misplacedEntries,
  needsAttention,
  stateWords,
  unreadableFiles,
  type Overview,
  type ServerStatus,
} from '../../contracts/status';
import { clip, count } from '../../contracts/text';
import { plainLabel } from '../plainText';

const NAMED_IN_TOOLTIP = 10;

export interface Summary {
  /** With `$(icon)`s. It holds only numbers, and no text from a file or a server. */
  readonly text: string;
  readonly tooltip: string;
}

/** One line for each server and file that needs the user. */
export function attentionLines(servers: readonly ServerStatus[], overview: Overview): string[] {
  return [
    ...unreadableFiles(overview).map(
      ({ name, scope, awaitsConsent }) =>
        `${name} (${scope.name}) ${awaitsConsent ? 'waits for your consent' : 'cannot be read'}`,
    ),
    ...misplacedEntries(overview).map(({ name, scope }) => `${name} (${scope.name}) has entries that are not used`),
    ...servers.filter(needsAttention).map(({ label, state, problem, changedTools }) => {
      const isUsable = state === 'connected' || state === 'idle';
      return `${clip(label, 60)}: ${isUsable ? count(changedTools, 'changed tool') : stateWords({ state, problem })}`;
    }),
  ];
}

/** Nothing while there is nothing to tell. */
export function summarize(servers: readonly ServerStatus[], overview: Overview): Summary | undefined {
  const attention = attentionLines(servers, overview);
  if (servers.length === 0 && attention.length === 0) return undefined;
  const enabled = servers.filter(({ state }) => state !== 'disabled' && state !== 'shadowed');
  const ready = enabled.filter(({ state }) => state === 'connected' || state === 'idle');
  const icon = enabled.some(({ state }) => state === 'starting') ? 'loading~spin' : 'plug';
  const tools = count(overview.directTools + overview.searchedTools, 'tool');
  const unnamed = attention.length - NAMED_IN_TOOLTIP;
  return {
    text: `$(${icon}) ${ready.length}/${enabled.length}${attention.length > 0 ? ` $(warning) ${attention.length}` : ''}`,
    tooltip: [
      `Patchbay: ${ready.length} of ${count(enabled.length, 'server')} ready, ${tools}`,
      ...attention.slice(0, NAMED_IN_TOOLTIP).map(plainLabel),
      ...(unnamed > 0 ? [`and ${unnamed} more`] : []),
    ].join('\n'),
  };
}
