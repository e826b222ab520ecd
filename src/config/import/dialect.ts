import { foldKey } from '../spelling';
import { optionalReference } from '../template';
import type { Client } from './clients';
import { asList, entriesOf, field, textField } from './fields';
import { readTimeouts, TIMEOUT_KEYS } from './timeouts';
import type { Candidate } from './types';

/** Keys that let tools run unasked, or that run a command. Only the user can grant that, here. */
const RIGHTS = /^(?:autoapproved?(?:tools)?|alwaysallow|trust|headershelper|defaulttoolsapprovalmode)$/;
/** Keys that describe a server, or that only their own client needs. Nobody misses them. */
const DECORATION =
  /^(?:name|id|title|description|source|gallery|version|metadata|registry|icon|scope|remoteconfigured|.?comments?|\W.*)$/;
const DENY_LISTS = ['disabledMcpServers', 'disabledMcpjsonServers', 'excludeMCPServers'];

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

  /** What the entry has under that name already wins. */
  private addTo(name: string, more: unknown): void {
    if (entriesOf(more).length === 0) return;
    const own = Object.fromEntries(entriesOf(this.take(name)));
    this.raw[name] = { ...own, ...Object.fromEntries(entriesOf(more)), ...own };
  }

  private dropRights(): void {
    const keys = Object.keys(this.raw).filter(grantsRights);
    const granted = keys.filter((key) => {
      const value = this.take(key);
      return Array.isArray(value) ? value.length > 0 : Boolean(value);
    });
    const tools = entriesOf(field(this.raw, 'tools'));
    if (tools.some(([, tool]) => field(tool, 'approvalMode'))) granted.push('approval_mode');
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

  /** Claude Code and Gemini CLI keep their switches in lists outside the entry. */
  private readSwitches(): void {
    const { name, document } = this.candidate;
    const mcp = field(document, 'mcp');
    const allowed = asList(field(mcp, 'allowed') ?? field(document, 'allowMCPServers'));
    const denied = [field(mcp, 'excluded'), ...DENY_LISTS.map((key) => field(document, key))].flatMap(asList);
    const says = (key: string, words: RegExp): boolean => words.test(textField(this.raw, key) ?? '');
    const isOff = says('disabled', /^(?:true|yes|on|1)$/i) || says('enabled', /^(?:false|no|off|0)$/i);
    const isUnlisted = allowed.length > 0 && !allowed.includes(name);
    this.take('disabled');
    this.take('enabled');
    if (isOff || isUnlisted || denied.includes(name)) this.raw.enabled = false;
  }

  /** Copilot has a list of names; Codex a table for each tool; opencode switches `server_tool` for the whole file. */
  private readToolLists(): void {
    const { name: server = '', document } = this.candidate;
    const tools = this.take('tools');
    const named = asList(tools).filter((tool) => typeof tool === 'string');
    if (named.length > 0 && !named.includes('*')) this.raw.includeTools ??= named;

    const excluded = [this.take('excludeTools') ?? [], this.take('disabledTools') ?? []].flat();
    for (const [name, tool] of entriesOf(tools)) if (field(tool, 'enabled') === false) excluded.push(name);
    for (const [pattern, isOn] of entriesOf(field(document, 'tools'))) {
      if (isOn !== false || !pattern.startsWith(server)) continue;
      if (pattern.includes('*')) this.notes.push(`The tools that "${pattern}" switches off there are on here.`);
      else if (pattern.startsWith(`${server}_`)) excluded.push(pattern.slice(server.length + 1));
    }
    if (excluded.length > 0) this.raw.excludeTools = [...new Set(excluded)];
  }

  /** Codex names the host's variables in place of writing references. It passes on only those that are set. */
  private readForwardedVariables(): void {
    for (const item of asList(this.take('envVars'))) {
      const name = typeof item === 'string' ? item : textField(item, 'name');
      if (name) this.addTo('env', { [name]: optionalReference(name) });
    }
    for (const [header, variable] of entriesOf(this.take('envHttpHeaders'))) {
      this.addTo('headers', { [header]: optionalReference(String(variable)) });
    }
  }

  private readRequestOptions(): void {
    if (field(this.raw, 'command')) return;
    const variable = this.take('bearerTokenEnvVar');
    const token =
      typeof variable === 'string' ? `\${env:${variable}}` : (this.take('bearerToken') ?? this.take('apiKey'));
    if (token && typeof token === 'string') this.addTo('headers', { Authorization: `Bearer ${token}` });
    const scopes = this.take('scopes');
    if (scopes) this.addTo('oauth', { scopes });

    const options = this.take('requestOptions') ?? this.take('requestInit');
    this.addTo('headers', field(options, 'headers'));
    this.raw.caFile ??= textField(options, 'caBundlePath');
    if (field(options, 'verifySsl') === false) this.notes.push('Certificates are always checked. Set a "caFile".');
  }

  private readTimeouts(): void {
    const { timeouts, notes } = readTimeouts(this.candidate, this.client);
    for (const key of TIMEOUT_KEYS) this.take(key);
    this.addTo('timeouts', timeouts);
    this.notes.push(...notes);
  }
}
