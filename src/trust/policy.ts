import { isRecord } from '../contracts/json';
import type { Launch } from '../contracts/launch';
import type { Problem } from '../contracts/problem';
import type { Settings } from '../contracts/settings';

type Rule =
  | { readonly by: 'name'; readonly name: string }
  | { readonly by: 'remote'; readonly pattern: string }
  | { readonly by: 'stdio'; readonly words: readonly string[] };

type Environment = Readonly<Record<string, string | undefined>>;

/** Why no server at all may run in this window, if so. */
export function windowBlock({ workspaceTrusted, policy: { access } }: Settings): Problem | undefined {
  if (!workspaceTrusted) {
    return {
      kind: 'policy',
      message: 'This workspace is not trusted, so no server starts. Trust it to use your servers.',
      fixes: [{ action: 'trust-workspace' }],
    };
  }
  return access === 'none' || access === 'registry'
    ? blockedBy('chat.mcp.access', `is "${access}", so Patchbay starts no server`)
    : undefined;
}

/** Applies the editor's allow and deny lists to the real command or URL, which the gateway hides from the editor. */
export function listBlock({ policy }: Settings, id: string, launch: Launch, env: Environment): Problem | undefined {
  const matches = (rule: Rule): boolean => ruleMatches(rule, id, launch);
  if (rulesIn(policy.deniedServers, env)?.some(matches))
    return blockedBy('chat.mcp.deniedServers', 'lists this server');
  const admits = (list: unknown): boolean => {
    const allowed = rulesIn(list, env);
    // As in the editor: once the list names any command or URL, a mere name admits no server of that kind.
    const exact = allowed?.filter((rule) => rule.by === launch.kind);
    return (exact?.length ? exact : allowed)?.some(matches) ?? true;
  };
  return admits(policy.allowedServers) && admits(policy.userAllowedServers)
    ? undefined
    : blockedBy('chat.mcp.allowedServers', 'does not list this server');
}

function blockedBy(setting: string, why: string): Problem {
  return {
    kind: 'policy',
    message: `The setting ${setting} ${why}. If your organization manages it, ask your administrator.`,
    fixes: [{ action: 'open-setting', setting }],
  };
}

function rulesIn(setting: unknown, env: Environment): Rule[] | undefined {
  if (!Array.isArray(setting)) return undefined;
  const expand = (text: string): string =>
    text.replace(/\$\{(?:env:)?(\w+)\}/g, (reference, name: string) => env[name] ?? reference);
  return setting.filter(isRecord).flatMap(({ serverName, serverUrl, serverCommand }): Rule[] => {
    if (Array.isArray(serverCommand)) return [{ by: 'stdio', words: serverCommand.map(String).map(expand) }];
    if (typeof serverUrl === 'string') return [{ by: 'remote', pattern: expand(serverUrl) }];
    return typeof serverName === 'string' ? [{ by: 'name', name: serverName }] : [];
  });
}

function ruleMatches(rule: Rule, id: string, launch: Launch): boolean {
  switch (rule.by) {
    case 'name':
      return rule.name === id;
    case 'remote':
      return launch.kind === 'remote' && urlMatches(rule.pattern, launch.url);
    case 'stdio':
      return launch.kind === 'stdio' && JSON.stringify(rule.words) === JSON.stringify([launch.command, ...launch.args]);
  }
}

/** Each part is matched by itself against the parsed URL, so a `*` in the host can never reach into the path. */
function urlMatches(pattern: string, address: string): boolean {
  if (pattern === '*') return true;
  const parts = /^([^:/]+):\/\/(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#]*)(?::([^/?#]*))?([^#]*)/.exec(pattern);
  if (!parts || !URL.canParse(address)) return false;
  const [, scheme = '', host = '', port, rest = ''] = parts;
  const url = new URL(address);
  const actualPort = url.port || (url.protocol === 'https:' ? '443' : '80');
  return (
    globMatches(scheme.toLowerCase(), url.protocol.slice(0, -1)) &&
    globMatches(host.toLowerCase(), url.hostname.replace(/\.$/, '')) &&
    (port === undefined ? url.port === '' || host.endsWith('*') : globMatches(port, actualPort)) &&
    globMatches(rest.replace(/^\?/, '/?') || '*', url.pathname + url.search)
  );
}

function globMatches(glob: string, text: string): boolean {
  const source = glob.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replace(/\*+/g, '.*');
  return new RegExp(`^${source}$`).test(text);
}
