import { isForChat } from '../../contracts/layers';
import { LIMITS } from '../../contracts/limits';
import type { Settings } from '../../contracts/settings';
import { offerToClients, type Notice, type ServerStatus } from '../../contracts/status';
import { clip, count } from '../../contracts/text';
import { gatewayBlock, windowBlock } from '../../trust/policy';
import type { WorkspaceServer } from '../servers/server';

const MANY_LOCAL_SERVERS = 6;
const NAMED_SERVERS = 5;

export function toolsExposed(statuses: readonly ServerStatus[], exposure: string): { tools: number; tokens: number } {
  const exposed = statuses.filter((status) => status.exposure === exposure && isForChat(status));
  return {
    tools: exposed.reduce((sum, { toolCount }) => sum + toolCount, 0),
    tokens: exposed.reduce((sum, { toolTokens }) => sum + toolTokens, 0),
  };
}

export function noticesFor(
  servers: readonly WorkspaceServer[],
  statuses: readonly ServerStatus[],
  settings: Settings,
): Notice[] {
  const notices: Notice[] = [];
  const blocked = windowBlock(settings);
  if (blocked) notices.push({ id: 'blocked', severity: 'warning', message: blocked.message });
  if (areSecretsLost(servers)) {
    notices.push({
      id: 'secrets-lost',
      severity: 'warning',
      message:
        "The secret storage has lost all of Patchbay's secrets. That happens with no keyring, or in another browser. Enter them again; to keep them on Linux, run a keyring such as gnome-keyring.",
    });
  }
  const cutOff = statuses.filter((status) => offerToClients(status) && gatewayBlock(settings.policy, status.route));
  if (cutOff[0]) {
    const setting = gatewayBlock(settings.policy, cutOff[0].route);
    const names = clip(cutOff.map(({ label }) => label).join(', '), 200);
    notices.push({
      id: 'gateway-blocked',
      severity: 'info',
      message: `The setting ${setting} refuses the local address at which Patchbay offers ${names}. Chat reaches the tools through search, and gets no prompts or resources.`,
      setting,
    });
  }
  const direct = toolsExposed(statuses, 'direct').tools;
  if (direct > LIMITS.directTools) {
    notices.push({
      id: 'too-many-direct-tools',
      severity: 'warning',
      message: `${direct} tools are offered directly. Above ${LIMITS.directTools} they crowd the context of a model that does not defer tools by itself. Move servers behind search, or switch tools off.`,
      setting: 'patchbay.toolExposure',
    });
  }
  const moved = statuses.filter((status) => isMovedBehindSearch(status, settings));
  if (moved.length > 0)
    notices.push({
      id: 'moved-behind-search',
      severity: 'info',
      message: describeMove(moved),
      setting: 'patchbay.toolExposure',
    });
  if (!settings.extensionToolsEnabled && toolsExposed(statuses, 'search').tools > 0) {
    notices.push({
      id: 'search-unreachable',
      severity: 'warning',
      message:
        'Models cannot reach the servers behind search while chat.extensionTools.enabled is off. Turn it on, or make those servers direct.',
      setting: 'chat.extensionTools.enabled',
    });
  }
  const local = statuses.filter(
    ({ kind, state, start }) => kind === 'stdio' && state === 'connected' && start === 'eager',
  );
  if (local.length >= MANY_LOCAL_SERVERS) {
    notices.push({
      id: 'suggest-on-demand',
      severity: 'info',
      message: `${local.length} local servers are running. Started on demand, they keep their tools and use no memory until called.`,
      setting: 'patchbay.start',
    });
  }
  return notices;
}

export function isMovedBehindSearch(
  { exposure, exposureIsSet, toolCount, route }: ServerStatus,
  settings: Settings,
): boolean {
  const isChosenByAuto = settings.toolExposure === 'auto' && !exposureIsSet && !gatewayBlock(settings.policy, route);
  return isChosenByAuto && exposure === 'search' && toolCount > 0;
}

export function describeMove(moved: readonly ServerStatus[]): string {
  const named = moved.slice(0, NAMED_SERVERS).map(({ label, toolCount }) => `"${label}" (${count(toolCount, 'tool')})`);
  const others = moved.length > named.length ? [count(moved.length - named.length, 'other')] : [];
  // Not Intl.ListFormat, whose first use loads locale data in every agent's start.
  const subject = `${[named.join(', '), ...others].join(' and ')} ${moved.length === 1 ? 'is' : 'are'}`;
  return `${subject} behind search, since more than ${LIMITS.directTools} direct tools would crowd the model's context. The model can still find and call those tools. To choose for yourself, use Set Tool Exposure on a server, or switch tools off.`;
}

/** An approval remembers which secrets were set, so their absence can be told from never having entered them. */
function areSecretsLost(servers: readonly WorkspaceServer[]): boolean {
  if (servers.some(({ assessed }) => assessed.assessment?.outOfReach)) return false;
  const stored = servers.flatMap(({ assessed }) => [...(assessed.assessment?.secrets.values() ?? [])]);
  return !stored.some(Boolean) && servers.some(({ assessed }) => Boolean(assessed.approval?.secrets.length));
}
