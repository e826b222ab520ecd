import * as vscode from 'vscode';
import type { PolicySettings } from '../contracts/settings';

export type ReadSetting = (name: string) => unknown;

/** From 1.130 on, the editor holds a provided definition to its allow and deny lists. */
function appliesLists(): boolean {
  // Not `localeCompare`, whose first use would double the time of activation.
  const [major = 0, minor = 0] = vscode.version.split('.').map(Number);
  return major > 1 || minor >= 130;
}

/** The value in effect and the user's own both hold, so a workspace can tighten the policy and never loosen it. */
export function readPolicy(configuration: vscode.WorkspaceConfiguration, read: ReadSetting): PolicySettings {
  const both = (name: string): unknown[] => {
    const { globalValue, defaultValue } = configuration.inspect(`chat.${name}`) ?? {};
    return [read(`chat.${name}`), globalValue, defaultValue];
  };
  // An extension sees an organization's value in the place of the default.
  const [allowedServers, userAllowedServers, managedAllowedServers] = both('mcp.allowedServers');
  return {
    access: both('mcp.access').find((access) => access === 'none' || access === 'registry'),
    pluginsOnly: both('customizations.strictPluginOnlyCustomization').includes(true),
    managedOnly: both('mcp.allowManagedServersOnly').includes(true),
    managedAllowedServers,
    allowedServers,
    userAllowedServers,
    deniedServers: both('mcp.deniedServers').flat(),
    coversGateway: appliesLists(),
  };
}
