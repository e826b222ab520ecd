import { dirname, isAbsolute } from 'node:path';
import type { FieldPath, ServerEntry } from '../../contracts/config';
import { isCredential } from '../../contracts/credentials';
import { clip } from '../../contracts/text';
import { programName } from '../commandLine';
import { secretNames } from '../resolve';
import {
  EDITOR_VARIABLES,
  escapeTemplate,
  mapTemplates,
  parseTemplate,
  secretReference,
  toSecretName,
} from '../template';
import { mayBeHttpUrl } from '../url';
import { clientOf, GEMINI } from './clients';
import { asList, field, textField } from './fields';

/** Patchbay's own escape; Continue's `${{ … }}`; `${…}`; opencode's `{env:X}`; Gemini's `$X`; PowerShell's `$env:X`. */
const VARIABLE =
  /\$\$\{|\$\{\{\s*(?:secrets|inputs|env)\.(?<block>[\w./-]+)\s*\}\}|\$\{(?<body>(?:[^{}]|\{[^{}]{0,500}\}){0,500})\}|\$?\{(?<kind>env|file):(?<target>[^{}]{1,500})\}|(?<![\w$])\$(?<powershell>env:)?(?<bare>[A-Za-z_]\w*)/g;
const WORKSPACE =
  /^(?:workspaceRoot|workspaceFolder:.*|(?:local|container)WorkspaceFolder|CLAUDE_PROJECT_DIR|(?:env:)?PWD|cwd)(?::-.*)?$/;
/** Values that only the other client can supply, so the user is asked. */
const ASKED = /^(?:command:|config:|user_config\.|file:|secrets?\.)(.+)$/;
const URL_PLACEHOLDER = /<[^<>]{1,80}>|(?<!\$)\{[\w-]{1,80}\}|(?<=:)[A-Z_]{4,40}(?=\/|$)|^YOUR\w{1,80}/g;
const SHELL = /^(?:(?:ba|z|da|k|fi|a)?sh|pwsh|powershell)$/;
const INTERPRETER = /^(?:node|bun|deno|python[\d.]*|perl|ruby)$/;

export interface Translation {
  readonly entry: ServerEntry;
  readonly notes: readonly string[];
}

/** Rewrites other clients' variables as Patchbay's, and escapes text that only looks like one. */
export function translateVariables(entry: ServerEntry, document: unknown, fileName: string | undefined): Translation {
  const notes = new Set<string>();
  const prompts: Record<string, string> = {};
  const isGemini = clientOf(fileName) === GEMINI;

  const ask = (name: string, source: string): string => {
    prompts[toSecretName(name)] = `The value of ${clip(source, 200)}`;
    return secretReference(toSecretName(name));
  };

  const translateBraced = (source: string, body: string, path: FieldPath): string => {
    if (WORKSPACE.test(body) && !(body === 'PWD' && isScript(entry, path))) return '${workspaceFolder}';
    if (/^(?:CLAUDE_PLUGIN_ROOT|extensionPath|__dirname)$/.test(body)) {
      if (fileName && isAbsolute(fileName))
        return escapeTemplate(dirname(fileName).replace(/[\\/]\.claude-plugin$/, ''));
      notes.add(`Replace ${source} with the folder of the plugin.`);
      return `\${env:${body}}`;
    }
    const asked = ASKED.exec(body)?.[1];
    if (asked) return ask(asked, source);
    const hostName = /^(?:(?:local|container)Env:|env\.|ENV:)(\w+)/.exec(body)?.[1];
    if (hostName) return `\${env:${hostName}}`;
    const [part] = parseTemplate(source);
    if (part?.kind === 'secret' || EDITOR_VARIABLES.includes(body) || body.startsWith('env:')) return source;
    if (part?.kind === 'env' && !isScript(entry, path) && !expandsItself(entry, part.name, path)) return source;
    if (
      part?.kind === 'env' &&
      !Object.hasOwn(entry.env ?? {}, part.name) &&
      !/^(?:HOME|PATH|USER|PWD)$/.test(part.name)
    ) {
      notes.add(`${source} is left for the script to expand. To give it your own ${part.name}, add that to "env".`);
    }
    return escapeTemplate(source);
  };

  // With a placeholder for its host or port it is no URL, so the user is asked for that part.
  const url =
    entry.url === undefined || mayBeHttpUrl(entry.url)
      ? entry.url
      : entry.url.replace(URL_PLACEHOLDER, (source) => ask(source, source));

  const translated = mapTemplates({ ...entry, url }, (template, path) =>
    template.replace(VARIABLE, (source: string, ...rest: unknown[]) => {
      const { block, body, kind, target = '', powershell, bare } = rest.at(-1) as Partial<Record<string, string>>;
      if (block !== undefined) return secretReference(toSecretName(block.split('/').at(-1) ?? block));
      if (body !== undefined) return translateBraced(source, body, path);
      if (kind !== undefined)
        return kind === 'env' ? `\${env:${target}}` : ask(target.split(/[\\/]/).at(-1) ?? '', source);
      if (bare === undefined || isScript(entry, path)) return source;
      // Elsewhere than in Gemini's file, a `$` is more often part of a password or a query.
      const isVariable =
        isGemini ||
        powershell !== undefined ||
        template.endsWith(`Bearer ${source}`) ||
        /^(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|HOME|PWD|PATH|USER|TOKEN)$/.test(bare);
      return isVariable ? translateBraced(`\${${bare}}`, bare, path) : source;
    }),
  );

  const used = secretNames(translated);
  const known = Object.entries({ ...prompts, ...inputPrompts(document), ...entry.secretPrompts });
  const secretPrompts = Object.fromEntries(known.filter(([name]) => used.includes(name)));
  return { entry: { ...translated, secretPrompts }, notes: [...notes] };
}

/** Whether the argument is code: what follows `bash -c` or `node -e`, also behind `wsl` or `docker run`. */
function isScript({ command = '', args = [] }: ServerEntry, [name, index]: FieldPath): boolean {
  if (name !== 'args' || typeof index !== 'number') return false;
  const flag = args[index - 1] ?? '';
  const ranBy = (program: RegExp): boolean =>
    [command, ...args.slice(0, index)].some((word) => program.test(programName(word)));
  if (/^-(?:[a-z]{0,3}c|command)$/i.test(flag) && ranBy(SHELL)) return true;
  return /^(?:-[ce]|--eval)$/.test(flag) && INTERPRETER.test(programName(args[index - 2] ?? command));
}

/** mcp-remote fills in `${NAME}` from its own environment, which keeps the value off the command line. */
function expandsItself({ args = [], env = {} }: ServerEntry, name: string, path: FieldPath): boolean {
  const isHeader = path[0] === 'args' && args[Number(path[1]) - 1] === '--header';
  return isHeader && Object.hasOwn(env, name) && args.some((arg) => arg.includes('mcp-remote'));
}

function inputPrompts(document: unknown): Record<string, string> {
  return Object.fromEntries(
    asList(field(document, 'inputs')).flatMap((input) => {
      const options = asList(field(input, 'options')).map((option) => textField(option, 'value') ?? String(option));
      // The default of a password is a credential, and a prompt is written to the file.
      const preset = field(input, 'password') === true ? undefined : textField(input, 'default');
      const hint = options.length > 0 ? `(one of: ${options.join(', ')})` : preset && `(default: ${preset})`;
      const id = textField(input, 'id');
      const isSafe = !isCredential(id ?? '', preset ?? '');
      const prompt = [textField(input, 'description'), isSafe && hint].filter(Boolean).join(' ');
      return id && prompt ? [[toSecretName(id), clip(prompt, 500)]] : [];
    }),
  );
}
