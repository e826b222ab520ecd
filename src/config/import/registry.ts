import type { ServerEntry } from '../../contracts/config';
import { isCredentialKey } from '../../contracts/credentials';
import { isRecord } from '../../contracts/json';
import { clip } from '../../contracts/text';
import { escapeTemplate, toSecretName } from '../template';
import { asList, field, textField } from './fields';

/** A value that a registry entry leaves to the user. */
export interface RegistryInput {
  /** Legal as a secret's name. */
  readonly name: string;
  readonly description?: string;
  readonly isSecret: boolean;
  readonly isRequired: boolean;
  readonly default?: string;
  readonly choices?: readonly string[];
  readonly format?: string;
}

/**
 * The text to write for an input, or `undefined` to leave out the argument, variable or header that holds it.
 * `isVariable` says that the input is an environment variable of the same name.
 */
export type FillInput = (input: RegistryInput, isVariable?: boolean) => string | undefined;

/** One way to run a server: one of its packages, or one of its remotes. */
export interface RegistryOption {
  readonly kind: 'npm' | 'pypi' | 'oci' | 'nuget' | 'remote';
  /** The package's name, or the URL. */
  readonly identifier: string;
  readonly version?: string;
  readonly inputs: readonly RegistryInput[];
  /** Not yet checked: pass it to `normalizeEntry`. */
  entry(fill: FillInput): ServerEntry;
}

export interface RegistryServer {
  readonly name: string;
  /** The name without its namespace. */
  readonly id: string;
  /** Packages first, in the file's order. */
  readonly options: readonly RegistryOption[];
  /** Why each of the other packages and remotes cannot be used. */
  readonly problems: readonly string[];
}

type PackageKind = Exclude<RegistryOption['kind'], 'remote'>;
const RUNNERS: Readonly<Record<PackageKind, { readonly command: string; readonly args: readonly string[] }>> = {
  npm: { command: 'npx', args: ['-y'] },
  pypi: { command: 'uvx', args: [] },
  oci: { command: 'docker', args: ['run', '-i', '--rm'] },
  nuget: { command: 'dnx', args: ['--yes'] },
};

/** Reads a `server.json` in any of the schema's revisions, bare or inside the `{ server }` of the registry's API. */
export function readServerJson(json: unknown): RegistryServer | undefined {
  const server = field(json, 'server') ?? json;
  const name = textField(server, 'name');
  const [packages, remotes] = [asList(field(server, 'packages')), asList(field(server, 'remotes'))];
  const read = [...packages.filter(isRecord).map(packageOption), ...remotes.filter(isRecord).map(remoteOption)];
  if (name === undefined || read.length === 0) return undefined;
  return {
    name,
    id: shortId(name),
    options: read.filter((option) => typeof option !== 'string'),
    problems: read.filter((option) => typeof option === 'string'),
  };
}

/** `com.stripe/mcp` is better known as `stripe`. */
function shortId(name: string): string {
  const [namespace = '', last = namespace] = name.split('/');
  return /^(?:mcp|server|mcp-server)$/i.test(last) ? (namespace.split('.').at(-1) ?? last) : last;
}

function packageOption(item: unknown): RegistryOption | string {
  const type = textField(item, 'registryType') ?? textField(item, 'registryName') ?? 'unknown';
  const kind = (type === 'docker' ? 'oci' : type) as PackageKind;
  const identifier = textField(item, 'identifier') ?? textField(item, 'name') ?? '';
  const transport = textField(field(item, 'transport'), 'type') ?? 'stdio';
  const subject = `The ${clip(type, 20)} package ${clip(identifier, 100)}`.trim();
  if (!Object.hasOwn(RUNNERS, kind)) return `${subject} is of a kind that Patchbay cannot run. Install it yourself.`;
  if (!/^[\w@][\w@./:+[\],-]*$/.test(identifier)) return `${subject} has no usable name.`;
  if (transport !== 'stdio') return `${subject} serves HTTP. Start it yourself, and add its URL.`;
  const version = textField(item, 'version');

  return withInputs({ kind, identifier, version }, (fill) => {
    const runner = RUNNERS[kind];
    const variables = asList(field(item, 'environmentVariables'));
    const env = namedValues(variables, (input) =>
      fill(
        input,
        variables.some((each) => textField(each, 'name') === input.name),
      ),
    );
    const runtime = argumentsOf(field(item, 'runtimeArguments'), fill).filter((arg) => !runner.args.includes(arg));
    const forwarded = kind === 'oci' ? Object.keys(env).filter((name) => !runtime.includes(name)) : [];
    const own = argumentsOf(field(item, 'packageArguments'), fill);
    const reference = escapeTemplate(packageReference(kind, identifier, version));
    // After `--from` or `--package`, the publisher's arguments name the package and the program themselves.
    const isNamed = runtime.some((arg) => /^--(?:from|package)\b/.test(arg)) && !runtime.at(-2)?.startsWith('--');
    const args = [
      ...runner.args,
      ...forwarded.flatMap((name) => ['-e', name]),
      ...runtime,
      ...(isNamed ? [] : [reference]),
      ...(kind === 'nuget' && own.length > 0 ? ['--'] : []),
      ...own,
    ];
    return { command: runner.command, args, ...(Object.keys(env).length > 0 && { env }) };
  });
}

function packageReference(kind: PackageKind, identifier: string, version: string | undefined): string {
  if (!version) return identifier;
  if (kind === 'oci') return /[:@][^/]*$/.test(identifier) ? identifier : `${identifier}:${version}`;
  return `${identifier}@${version}`;
}

function remoteOption(item: unknown): RegistryOption | string {
  const url = textField(item, 'url');
  if (!url) return 'A remote has no URL.';
  const isSse = (textField(item, 'type') ?? textField(item, 'transportType')) === 'sse';
  return withInputs({ kind: 'remote', identifier: url }, (fill) => {
    const headers = namedValues(field(item, 'headers'), fill);
    return {
      url: valueOf({ value: url, variables: field(item, 'variables'), isRequired: true }, 'url', fill) ?? url,
      transport: isSse ? 'sse' : 'streamable-http',
      protocol: isSse ? 'legacy' : 'auto',
      ...(Object.keys(headers).length > 0 && { headers }),
    };
  });
}

function withInputs(about: Omit<RegistryOption, 'inputs' | 'entry'>, entry: RegistryOption['entry']): RegistryOption {
  const inputs = new Map<string, RegistryInput>();
  entry((input) => {
    if (!inputs.has(input.name)) inputs.set(input.name, input);
    return input.name;
  });
  return { ...about, inputs: [...inputs.values()], entry };
}

function namedValues(items: unknown, fill: FillInput): Record<string, string> {
  return Object.fromEntries(
    asList(items).flatMap((item) => {
      const name = textField(item, 'name');
      const value = name && valueOf(item, name, fill);
      return name && value !== undefined ? [[name, value]] : [];
    }),
  );
}

function argumentsOf(items: unknown, fill: FillInput): string[] {
  return asList(items).flatMap((item, index) => {
    const name = textField(item, 'name');
    const flag = textField(item, 'type') === 'named' && name ? [escapeTemplate(name)] : [];
    const takesValue = ['value', 'default', 'valueHint', 'choices', 'format', 'isSecret'].some((key) =>
      field(item, key),
    );
    if (flag.length > 0 && !takesValue && /^(?:-[ity]|--(?:rm|yes|init|stdio))$/.test(name ?? '')) return flag;
    const hint = flag.length > 0 ? name : (textField(item, 'valueHint') ?? name);
    const value = valueOf(item, hint ?? `argument${index + 1}`, fill);
    if (value === undefined) return [];
    if (flag.length > 0 && textField(item, 'format') === 'boolean') return value === 'false' ? [] : flag;
    return [...flag, value];
  });
}

/** A fixed `value` may hold `{name}` variables. Without one, the item itself is the input. */
function valueOf(item: unknown, name: string, fill: FillInput): string | undefined {
  const template = textField(item, 'value');
  if (template === undefined) return fill(inputOf(name, item));
  const variables = field(item, 'variables');
  const pieces = template.split(/(\$?\{[\w.-]+\})/).map((piece, index) => {
    if (index % 2 === 0) return escapeTemplate(piece);
    const variable = piece.replace(/[${}]/g, '');
    const declared = isRecord(variables) && Object.hasOwn(variables, variable) ? variables[variable] : undefined;
    const input = inputOf(variable, declared ?? item);
    const isRequired = input.isRequired || field(item, 'isRequired') === true;
    return fill({ ...input, isRequired, description: input.description ?? textField(item, 'description') });
  });
  return pieces.includes(undefined) ? undefined : pieces.join('');
}

function inputOf(name: string, item: unknown): RegistryInput {
  const choices = asList(field(item, 'choices')).filter((choice) => typeof choice === 'string');
  const format = textField(item, 'format');
  const isSecret = field(item, 'isSecret');
  return {
    name: toSecretName(name),
    description: textField(item, 'description'),
    isSecret: typeof isSecret === 'boolean' ? isSecret : isCredentialKey(name) && format !== 'filepath',
    isRequired: field(item, 'isRequired') === true,
    default: textField(item, 'default'),
    choices: choices.length > 0 ? choices : undefined,
    format,
  };
}
