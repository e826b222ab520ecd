import { DAY_SECONDS } from '../../contracts/configSchema';
import { foldKey } from '../spelling';
import { optionalReference } from '../template';
import type { Client } from './clients';
import { asList, entriesOf, field, textField } from './fields';
import type { Candidate } from './types';

/** Keys that let tools run unasked, or that run a command. Only the user can grant that, here. */
const RIGHTS = /^(?:autoapproved?(?:tools)?|alwaysallow|trust|headershelper|defaulttoolsapprovalmode)$/;
/** Keys that describe a server, or that only their own client needs. Nobody misses them. */
const DECORATION =
  /^(?:name|id|title|description|source|gallery|version|metadata|registry|icon|scope|remoteconfigured|.?comments?|\W.*)$/;
/** The longest `timeout` that the clients which count in seconds accept. */
const MOST_SECONDS = 3600;

export function grantsRights(key: string): boolean {
  return RIGHTS.test(foldKey(key));
}

export function isDecoration(key: string): boolean {
  return DECORATION.test(foldKey(key));
}

/** Rewrites the keys whose meaning depends on the client, or on the rest of its file. `respell` reads the others. */
export class DialectReader {
  readonly notes: string[] = [];
  private readonly raw: Record<string, unknown>;

  constructor(
    private readonly candidate: Candidate,
    private readonly client: Client | undefined,
  ) {
    this.raw = Object.fromEntries(entriesOf(candidate.raw));
  }

  read(): Record<string, unknown> {
    this.dropRights();
    this.chooseTarget();
    this.readSwitches();
    this.readToolLists();
    this.readForwardedVariables();
    this.readRequestOptions();
    this.readTimeouts();
    return this.raw;
  }

  private take(name: string): unknown {
    const value = field(this.raw, name);
    for (const key of Object.keys(this.raw)) if (foldKey(key) === foldKey(name)) delete this.raw[key];
    return value;
  }

  private addTo(name: string, entries: readonly (readonly [string, unknown])[]): void {
    if (entries.length === 0) return;
    this.raw[name] = { ...Object.fromEntries(entries), ...Object.fromEntries(entriesOf(this.take(name))) };
  }

  private dropRights(): void {
    const keys = Object.keys(this.raw).filter(grantsRights);
    const granted = keys.filter((key) => {
      const value = this.take(key);
      return Array.isArray(value) ? value.length > 0 : Boolean(value);
    });
    if (entriesOf(field(this.raw, 'tools')).some(([, tool]) => field(tool, 'approvalMode')))
      granted.push('approval_mode');
    for (const key of granted) {
      const right = foldKey(key) === 'headershelper' ? 'runs a command' : 'lets tools run without asking';
      this.notes.push(`"${key}" ${right}, so it is not carried over.`);
    }
  }

  /** With both a command and a URL, clients go by the `type`, and else run the command. */
  private chooseTarget(): void {
    for (const key of ['command', 'url', 'serverUrl', 'httpUrl']) if (field(this.raw, key) === '') this.take(key);
    if (field(this.raw, 'httpUrl') ?? field(this.raw, 'serverUrl')) this.take('url');
    const urlKey = ['url', 'serverUrl', 'httpUrl'].find((key) => field(this.raw, key));
    // Beside a command, people write "type": "python" and the like, and their clients ignore it.
    if (!urlKey && field(this.raw, 'command')) for (const key of ['type', 'transportType']) this.take(key);
    if (/^(?:stdio|https?|sse|mcp|jsonrpc)/i.test(textField(this.raw, 'protocol') ?? '')) this.take('protocol');
    if (!urlKey || !field(this.raw, 'command')) return;
    const type = ['type', 'transportType', 'transport'].map((key) => textField(this.raw, key)).find(Boolean);
    const isRemote = /http|sse|remote/i.test(type ?? '');
    for (const key of isRemote ? ['command', 'args'] : [urlKey]) this.take(key);
    this.notes.push(`It has both a command and a URL. The ${isRemote ? 'URL' : 'command'} was taken.`);
  }

  private readSwitches(): void {
    const { name, document } = this.candidate;
    const mcp = field(document, 'mcp');
    const allowed = field(mcp, 'allowed') ?? field(document, 'allowMCPServers');
    const lists = ['disabledMcpServers', 'disabledMcpjsonServers', 'excludeMCPServers'].map((key) =>
      field(document, key),
    );
    const isListedOff = [...lists, field(mcp, 'excluded')].some((list) => asList(list).includes(name));
    const isOff =
      /^true$/i.test(textField(this.raw, 'disabled') ?? '') || /^false$/i.test(textField(this.raw, 'enabled') ?? '');
    this.take('disabled');
    this.take('enabled');
    if (isOff || isListedOff || (asList(allowed).length > 0 && !asList(allowed).includes(name)))
      this.raw.enabled = false;
  }

  /** Copilot has a list of names; Codex a table for each tool; opencode switches `server_tool` for the whole file. */
  private readToolLists(): void {
    const tools = this.take('tools');
    const named = asList(tools).filter((tool) => typeof tool === 'string');
    if (named.length > 0 && !named.includes('*')) this.raw.includeTools ??= named;
    const prefix = `${this.candidate.name}_`;
    const off = [
      ...entriesOf(tools).flatMap(([name, tool]) => (field(tool, 'enabled') === false ? name : [])),
      ...entriesOf(field(this.candidate.document, 'tools')).flatMap(([name, isOn]) =>
        isOn === false && name.startsWith(prefix) && !name.includes('*') ? name.slice(prefix.length) : [],
      ),
    ];
    const excluded = [...asList(this.take('excludeTools')), ...asList(this.take('disabledTools')), ...off];
    if (excluded.length > 0) this.raw.excludeTools = [...new Set(excluded)];
  }

  /** Codex names the host's variables in place of writing references. It passes on only those that are set. */
  private readForwardedVariables(): void {
    const names = asList(this.take('envVars')).map((item) =>
      typeof item === 'string' ? item : textField(item, 'name'),
    );
    this.addTo(
      'env',
      names.flatMap((name) => (name ? [[name, optionalReference(name)] as const] : [])),
    );
    const headers = entriesOf(this.take('envHttpHeaders')).map(
      ([name, variable]) => [name, optionalReference(String(variable))] as const,
    );
    const [variable, token] = [this.take('bearerTokenEnvVar'), this.take('bearerToken') ?? this.take('apiKey')];
    const bearer = typeof variable === 'string' ? `\${env:${variable}}` : token;
    this.addTo('headers', [
      ...headers,
      ...(typeof bearer === 'string' ? [['Authorization', `Bearer ${bearer}`] as const] : []),
    ]);
    const scopes = this.take('scopes');
    if (scopes) this.addTo('oauth', [['scopes', scopes]]);
  }

  private readRequestOptions(): void {
    for (const options of [this.take('requestOptions'), this.take('requestInit')]) {
      this.addTo('headers', entriesOf(field(options, 'headers')));
      this.raw.caFile ??= textField(options, 'caBundlePath');
      if (field(options, 'verifySsl') === false)
        this.notes.push('Certificates are always checked. Set a "caFile" instead.');
    }
  }

  private readTimeouts(): void {
    const { document } = this.candidate;
    const isOpencode =
      /^(?:local|remote)$/.test(textField(this.candidate.raw, 'type') ?? '') && field(document, 'mcp') !== undefined;
    const seconds = (key: string): number => Number(this.take(key));
    const timeouts = {
      connectSeconds:
        seconds('startupTimeoutSec') || (seconds('startupTimeoutMs') || seconds('connectionTimeout')) / 1000,
      listSeconds: isOpencode ? seconds('timeout') / 1000 : NaN,
      callSeconds: seconds('toolTimeoutSec') || this.callSeconds() || Number(field(document, 'context_server_timeout')),
    };
    const stated = Object.entries(timeouts).filter(([, value]) => value > 0);
    this.addTo(
      'timeouts',
      stated.map(([name, value]) => [name, Math.min(Math.max(value, 1), DAY_SECONDS)]),
    );
  }

  /** People copy `timeout` between clients that disagree on its unit, so its size has the last word. */
  private callSeconds(): number {
    const written = this.take('timeout');
    const timeout = Number(written);
    if (!(timeout > 0)) {
      if (written) this.notes.push('"timeout" is not a number, so it is left out.');
      return NaN;
    }
    const hasGeminiKeys = ['trust', 'httpUrl'].some((key) => field(this.candidate.raw, key) !== undefined);
    const unit = this.client?.timeoutUnit ?? (hasGeminiKeys ? 'milliseconds' : undefined);
    const isMilliseconds = timeout > MOST_SECONDS || (unit === 'milliseconds' && timeout >= 1000);
    const read = isMilliseconds ? 'milliseconds' : 'seconds';
    if (read !== unit) this.notes.push(`"timeout": ${timeout} was read as ${read}.`);
    return isMilliseconds ? timeout / 1000 : timeout;
  }
}
