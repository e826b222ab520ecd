import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';
import { foldKey } from '../spelling';
import { mapTexts, optionalReference, secretReference, toSecretName } from '../template';
import { isVibeAuth, KEY_FIELDS, keyHeader, vibeOAuth, withRedirect } from './authorization';
import type { Client } from './clients';
import { readDev } from './dev';
import { asList, entriesOf, field, textField } from './fields';
import { readEditorSandbox } from './sandbox';
import { readTimeouts, TIMEOUT_KEYS } from './timeouts';
import { readToolLists, TOOL_LIST_KEYS } from './toolLists';
import type { Candidate } from './types';

/** Keys that let tools run unasked, or that run a command. Only the user can grant that, here. */
const RIGHTS = /^(?:autoapproved?(?:tools)?|alwaysallow|trust|headershelper|defaulttoolsapprovalmode)$/;
/** Keys that describe a server, or that only their own client needs. Nobody misses them. */
const DECORATION =
  /^(?:name|id|title|description|source|gallery|version|metadata|registry|icon(?:path)?|displayname|bundled|chatmenu|requiresoauth|scope|remoteconfigured|.?comments?|\W.*)$/;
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
    this.readGooseVariables();
    this.readUserVariables();
    this.readRequestOptions();
    this.readTimeouts();
    this.readSandbox();
    this.readDev();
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
    const fold = (key: string): string => (name === 'headers' ? key.toLowerCase() : key);
    const isNew = ([key]: [string, unknown]): boolean => !Object.keys(own).some((taken) => fold(taken) === fold(key));
    this.raw[name] = { ...own, ...Object.fromEntries(entriesOf(more).filter(isNew)) };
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

  private readToolLists(): void {
    const { included, excluded, notes } = readToolLists(this.candidate);
    for (const key of TOOL_LIST_KEYS) this.take(key);
    if (included && !field(this.raw, 'includeTools') && !field(this.raw, 'enabledTools'))
      this.raw.includeTools = included;
    if (excluded.length > 0) this.raw.excludeTools = excluded;
    this.notes.push(...notes);
  }

  /** Goose keeps the values of `env_keys` in its keyring. A remote server has its variables in its address and headers. */
  private readGooseVariables(): void {
    const kept = asList(this.take('envKeys')).map(
      (name) => [String(name), secretReference(toSecretName(String(name)))] as const,
    );
    const variables = new Map([...kept, ...entriesOf(this.take('envs'))]);
    if (!field(this.raw, 'uri')) return this.addTo('env', Object.fromEntries(variables));
    this.fillIn(/\$\{\s*(\w+)\s*\}|\$(\w+)/g, (name) =>
      variables.has(name) ? String(variables.get(name)) : undefined,
    );
  }

  /** LibreChat fills in `{{NAME}}` from what its user has entered, and from their account. */
  private readUserVariables(): void {
    const declared = new Map(entriesOf(this.take('customUserVars')));
    this.fillIn(/(?<!\$)\{\{\s*(\w+)\s*\}\}/g, (name) => {
      if (!declared.has(name) && !name.startsWith('LIBRECHAT_')) return undefined;
      const words = ['title', 'description'].flatMap((key) => textField(declared.get(name), key) ?? []);
      const prompt = words.join(': ').replace(/<[^<>]*>/g, '') || `What LibreChat puts in for {{${name}}}`;
      this.addTo('secretPrompts', { [toSecretName(name)]: clip(prompt, 500) });
      return secretReference(toSecretName(name));
    });
    if (this.take('startup') === false) this.raw.start ??= 'on-demand';
  }

  private fillIn(variable: RegExp, templateFor: (name: string) => string | undefined): void {
    const fill = (text: string): string =>
      text.replace(variable, (source, first?: string, second?: string) => templateFor(first ?? second ?? '') ?? source);
    for (const [key, value] of Object.entries(this.raw)) this.raw[key] = mapTexts(value, [], fill);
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
    const auth = isVibeAuth(field(this.raw, 'auth')) ? this.take('auth') : undefined;
    for (const headers of [field(auth, 'headers'), keyHeader(auth), keyHeader(this.raw)])
      this.addTo('headers', headers);
    for (const key of KEY_FIELDS) this.take(key);
    const scopes = this.take('scopes');
    if (scopes) this.addTo('oauth', { scopes });
    if (isRecord(field(this.raw, 'oauth'))) {
      const { oauth, note } = withRedirect(this.take('oauth'), this.candidate, this.client);
      this.raw.oauth = oauth;
      if (note) this.notes.push(note);
    }
    if (textField(auth, 'type') === 'oauth') this.addTo('oauth', vibeOAuth(auth));

    const options = this.take('requestOptions') ?? this.take('requestInit');
    this.addTo('headers', field(options, 'headers'));
    this.raw.caFile ??= textField(options, 'caBundlePath');
    if (field(options, 'verifySsl') === false) this.notes.push('Certificates are always checked. Set a "caFile".');
  }

  private readSandbox(): void {
    const read = readEditorSandbox(this.candidate);
    this.take('sandboxEnabled');
    if (!read) return;
    this.take('sandbox');
    this.raw.sandbox = read.sandbox;
    this.notes.push(...read.notes);
  }

  private readDev(): void {
    const { dev, notes } = readDev(this.take('dev'));
    if (dev) this.raw.dev = dev;
    this.notes.push(...notes);
  }

  private readTimeouts(): void {
    const { timeouts, notes } = readTimeouts(this.candidate, this.client);
    for (const key of TIMEOUT_KEYS) this.take(key);
    this.addTo('timeouts', timeouts);
    this.notes.push(...notes);
  }
}
