import { isAbsolute, resolve, sep } from 'node:path';
import { fieldName, type FieldPath, type ServerEntry } from '../contracts/config';
import { AUTH_SCHEME, isPlaceholder } from '../contracts/credentials';
import type { DevOptions, Launch, RemoteLaunch, Timeouts, SandboxPolicy } from '../contracts/launch';
import { LIMITS } from '../contracts/limits';
import { failure, messageOf, problemOf, type Fix } from '../contracts/problem';
import { parseHostPattern } from '../contracts/hostPatterns';
import { percentDecoded } from '../contracts/text';
import { credentialSpans } from './credentialSpans';
import { parseEnvFile } from './envFile';
import { describe, Expander, literal, valueOf, type Piece, type Unresolved } from './expander';
import { escapeTemplate, mapTemplates, templatesOf } from './template';
import { readTextFile } from './textFile';
import type { Resolution, ResolveContext, ResolvedServer } from './types';
import { isServerUrl, originSpans, wantedUrl } from './url';

/** Expands an entry into what is run or contacted. Never rejects. */
export async function resolveServer(entry: ServerEntry, context: ResolveContext): Promise<Resolution> {
  const resolver = new Resolver(entry, context);
  try {
    return { server: await resolver.resolve(), files: resolver.files };
  } catch (error) {
    return { problem: problemOf(error), files: resolver.files };
  }
}

/** Each reference without a value, and each file that cannot be read, by its place in the entry. */
export async function findUnresolved(entry: ServerEntry, context: ResolveContext): Promise<readonly Unresolved[]> {
  const resolver = new Resolver(entry, context);
  try {
    await resolver.resolve();
    return [];
  } catch (error) {
    const { unresolved } = resolver.expander;
    const { message, fixes = [] } = problemOf(error);
    const path = fixes.flatMap((fix) => (fix.action === 'edit-config' && fix.field ? [fix.field] : []));
    return unresolved.length > 0 ? unresolved : [{ path, source: '', message }];
  }
}

class Resolver {
  readonly files: string[] = [];
  readonly expander: Expander;
  private fileVariables = new Map<string, string>();
  private readonly expanded = new Map<string, readonly Piece[]>();

  constructor(
    private readonly entry: ServerEntry,
    private readonly context: ResolveContext,
  ) {
    this.expander = new Expander(context);
  }

  async resolve(): Promise<ResolvedServer> {
    const { entry, expander } = this;
    // Each step's variables serve the next: the envFile's serve `env`, and both serve the other fields.
    const envFile = await this.readFile('envFile');
    this.fileVariables = parseEnvFile(envFile?.text ?? '');
    for (const [name, value] of this.fileVariables) expander.define(name, [literal(value)]);
    const env = Object.entries(entry.env ?? {}).map(([name, text]) => ({ name, pieces: this.at(text, ['env', name]) }));
    for (const { name, pieces } of env) if (isComplete(pieces)) expander.define(name, pieces);
    const present = { ...entry, env: this.withoutAbsent('env'), headers: this.withoutAbsent('headers') };

    const values = mapTemplates(present, ({ template, path }) => valueOf(this.at(template, path)));
    const commandFields =
      isPath(values.command ?? '') && !isAbsolute(values.command ?? '') ? ['command', 'cwd'] : ['command'];
    const descriptions = mapTemplates(present, ({ template, path }) => {
      const pieces = this.at(template, path);
      if (path[0] === 'url') return describe(pinOrigin(pieces));
      return describe([...commandFields, 'sandbox', 'dev'].includes(String(path[0])) ? pieces.map(pin) : pieces);
    });
    expander.throwIfUnresolved();
    const caFile = entry.url === undefined ? undefined : await this.readFile('caFile');
    const ca = caFile && { path: caFile.path, pem: caFile.text };
    if (!expander.lacksSecret) checkExpanded(values);
    this.refuseSecretsIn('dev');
    this.checkSandbox(values);

    return {
      launch: expander.lacksSecret ? undefined : this.launchOf(values, ca, (text) => text),
      described: this.launchOf(descriptions, ca, escapeTemplate),
      hostVariables: [...expander.hostVariables].sort(),
      credentials: this.credentialsOf(values),
      envFile: envFile && { path: envFile.path, variables: this.fileVariables },
      timeouts: timeoutsOf(entry),
    };
  }

  private at(template: string, path: FieldPath): readonly Piece[] {
    const key = JSON.stringify(path);
    const pieces = this.expanded.get(key) ?? this.expander.expand(template, path);
    this.expanded.set(key, pieces);
    return pieces;
  }

  private withoutAbsent(field: 'env' | 'headers'): Record<string, string> {
    const all = Object.entries(this.entry[field] ?? {});
    return Object.fromEntries(all.filter(([name, template]) => isComplete(this.at(template, [field, name]))));
  }

  private async readFile(field: 'envFile' | 'caFile'): Promise<{ path: string; text: string } | undefined> {
    const template = this.entry[field];
    if (template === undefined) return undefined;
    const pieces = this.at(template, [field]);
    this.expander.throwIfUnresolved();
    const usesSecret = pieces.some(({ from }) => from === 'secret');
    if (usesSecret && this.expander.lacksSecret) return undefined;
    const path = resolve(this.context.base, valueOf(pieces));
    this.files.push(path);
    const fixes: Fix[] = [{ action: 'edit-config', field }];
    if (field === 'caFile') fixes.unshift({ action: 'pick-ca-file' });
    const refusal = (reason: string): Error =>
      failure('config', `The "${field}" ${usesSecret ? template : path} ${reason}`, ...fixes);
    const file = await (this.context.readFile?.(path, field) ?? readTextFile(path)).catch((error: unknown) => {
      throw refusal(`cannot be read. ${messageOf(error)}`);
    });
    if (!file) throw refusal('does not exist. Create it, or correct the path.');
    if (field === 'caFile' && !/-----BEGIN (?:TRUSTED )?CERTIFICATE-----/.test(file.text)) {
      throw refusal('holds no PEM certificate. Choose a file with a BEGIN CERTIFICATE line.');
    }
    return { path, text: file.text };
  }

  /** `quote` is for text that joins the launch without having been expanded. */
  private launchOf(fields: ServerEntry, ca: RemoteLaunch['ca'], quote: (text: string) => string): Launch {
    const { command = '', args = [], url, transport = 'auto', headers = {}, oauth, protocol = 'legacy' } = fields;
    const dev = devOf(fields, quote(this.context.base));
    const common = { protocol, ...(fields.roots === false && { roots: fields.roots }), ...(dev && { dev }) };
    if (url !== undefined) {
      const trimmed = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, value.trim()]));
      const options = { ...(oauth && { oauth }), ...(ca && { ca }) };
      return { kind: 'remote', url: url.trim(), transport, headers: trimmed, ...options, ...common };
    }
    const cwd = resolvePath(quote(this.context.base), fields.cwd ?? '');
    const fromFile = Object.fromEntries([...this.fileVariables].map(([name, value]) => [name, quote(value)]));

    const env = { ...fromFile, ...fields.env };
    const sandbox = fields.sandbox && { sandbox: this.policyOf(fields.sandbox, quote) };
    return {
      kind: 'stdio',
      command: isPath(command) ? resolvePath(cwd, command) : command,
      args,
      cwd,
      env,
      ...sandbox,
      ...common,
    };
  }

  private policyOf(sandbox: NonNullable<ServerEntry['sandbox']>, quote: (text: string) => string): SandboxPolicy {
    const { read = [], write = [], network = [], secrets = {} } = typeof sandbox === 'object' ? sandbox : {};
    const { base, folder } = this.context;
    // An optional variable that is not set lists nothing, and not the folder.
    const paths = (list: readonly string[]): string[] =>
      list
        .filter(Boolean)
        .map((path) => resolvePath(quote(base), path).replace(/(?<![\\/])$/, /[\\/]$/.test(path) ? sep : ''));
    return {
      read: paths(read),
      write: paths(write),
      network: network.filter(Boolean),
      secrets,
      ...(folder && { folder }),
    };
  }

  private refuseSecretsIn(field: 'sandbox' | 'dev'): void {
    const pieces = templatesOf({ [field]: this.entry[field] }).flatMap(({ template, path }) => this.at(template, path));
    if (!pieces.some(({ from }) => from === 'secret')) return;
    const message = `"${field}" cannot hold a secret, since its approval must show it all.`;
    throw failure('config', message, { action: 'edit-config', field });
  }

  private checkSandbox({ sandbox, url }: ServerEntry): void {
    if (typeof sandbox !== 'object' || url !== undefined) return;
    const refuse = (reason: string): never => {
      throw failure('config', `"sandbox" ${reason}`, { action: 'edit-config', field: 'sandbox' });
    };
    this.refuseSecretsIn('sandbox');
    const hosts = [sandbox.network ?? [], ...Object.values(sandbox.secrets ?? {})].flat();
    if (hosts.some((host) => host && !parseHostPattern(host)))
      refuse('has a variable whose value is no host. Correct that.');
    const unknown = Object.keys(sandbox.secrets ?? {}).find(
      (name) => !Object.hasOwn(this.entry.env ?? {}, name) && !this.fileVariables.has(name),
    );
    if (unknown)
      refuse(`has "${unknown}" under "secrets", which is no variable of "env". Name the variable that has the key.`);
  }

  private credentialsOf(values: ServerEntry): string[] {
    const texts = [
      ...this.fileVariables,
      ...templatesOf(values).map(({ key, template }) => [key, template] as const),
      ...[...this.expander.credentials].map((value) => ['', value] as const),
    ];
    const found = texts
      .flatMap(([key, text]) => credentialSpans(key, text).map(({ start, end }) => text.slice(start, end)))
      .filter((value) => !isPlaceholder(value));
    const all = [...this.expander.credentials, ...found].flatMap((value) => [
      value,
      value.trim().replace(AUTH_SCHEME, ''),
      percentDecoded(value),
    ]);
    return [...new Set(all)].filter(Boolean);
  }
}

/** What has no effect is left out, and so asks for no approval. */
function devOf({ dev = {}, url }: ServerEntry, folder: string): DevOptions | undefined {
  const patterns = [dev.watch ?? []].flat().flatMap((pattern) => globFrom(folder, pattern) ?? []);
  const watch = patterns.some((pattern) => !pattern.startsWith('!')) && { folder, patterns };
  const { type, debugpyPath } = (url === undefined && dev.debug) || {};
  const program = type === 'debugpy' && debugpyPath;
  const debug = type && {
    type,
    ...(program && { debugpyPath: isPath(program) ? resolvePath(folder, program) : program }),
  };
  return watch || debug ? { ...(watch && { watch }), ...(debug && { debug }) } : undefined;
}

/** The folder's own name is taken off, since it may hold brackets or other characters that a glob would read. */
function globFrom(folder: string, pattern: string): string | undefined {
  const slashed = (path: string): string => (sep === '/' ? path : path.replaceAll(sep, '/'));
  const sign = pattern.startsWith('!') ? '!' : '';
  const glob = slashed(pattern.slice(sign.length));
  const prefix = [`${slashed(folder)}/`, './'].find((start) => glob.startsWith(start)) ?? '';
  return glob === '' ? undefined : sign + (glob.slice(prefix.length) || '.');
}

function isComplete(pieces: readonly Piece[]): boolean {
  return pieces.every(({ from }) => from !== 'nowhere');
}

function isPath(command: string): boolean {
  return command.includes('/') || command.includes(sep);
}

/** A host variable that decides what is run or contacted counts by its value. */
function pin(piece: Piece): Piece {
  return piece.from === 'host' ? literal(piece.value) : piece;
}

function pinOrigin(pieces: readonly Piece[]): Piece[] {
  // A stand-in for each secret keeps the description the same before and after the secret is entered.
  const texts = pieces.map(({ from, value }) => (from === 'secret' ? 'secret' : value));
  const spans = originSpans(texts.join(''));
  let end = 0;
  return pieces.map((piece, index) => {
    const start = end;
    end += texts[index]?.length ?? 0;
    return spans.some((span) => start < span.end && end > span.start) ? pin(piece) : piece;
  });
}

/** A description that starts with a reference is left whole: resolving `..` would drop the reference from it. */
function resolvePath(base: string, path: string): string {
  if (!`${base}${path}`.includes('${')) return resolve(base, path);
  return isAbsolute(path) || /^\$\{/.test(path) ? path : [base, path].filter(Boolean).join(sep);
}

/** What the file's own checks could not see, because it came from a variable. The messages quote no value. */
function checkExpanded(values: ServerEntry): void {
  const refuse = (path: FieldPath, reason: string): never => {
    const message = `Once its variables are filled in, "${fieldName(path)}" ${reason}`;
    throw failure('config', message, { action: 'edit-config', field: String(path[0]) });
  };
  if (values.command?.trim() === '') refuse(['command'], 'is empty. Give its variable a value.');
  if (values.url !== undefined && !isServerUrl(values.url)) {
    refuse(['url'], `is not ${wantedUrl(values.url)}. Check their values.`);
  }
  for (const { template: value, path } of templatesOf(values)) {
    if (value.includes('\0')) refuse(path, 'holds a NUL character. Check their values.');
    if (path[0] === 'headers' && /[^\t\x20-\x7e\x80-\xff]/.test(value.trim())) {
      refuse(path, 'holds a line break or another character that a header cannot carry. Enter the value again.');
    }
  }
}

function timeoutsOf({ url, timeouts }: ServerEntry): Timeouts {
  const connectSeconds = url === undefined ? LIMITS.stdioConnectSeconds : LIMITS.remoteConnectSeconds;
  return { connectSeconds, listSeconds: LIMITS.listSeconds, callSeconds: LIMITS.callSeconds, ...timeouts };
}
