import { failure } from '../contracts/problem';

export interface CommandLine {
  readonly command: string;
  readonly args: string[];
  /** From `NAME=value` words before the command. */
  readonly env?: Record<string, string>;
  /** From a leading `cd folder &&`. */
  readonly cwd?: string;
}

/** With no space before it, only a backslash that an indented line follows: a Windows path may end in one. */
const LINE_CONTINUATION = /[ \t][\\^`][ \t]*\r?\n|\\\r?\n(?=[ \t])/g;
const PIECE = new RegExp(
  [
    /"((?:\\"(?!\s|$)|[^"])*)"|'([^']*)'/,
    // A backslash escapes only a space or a quote, so that Windows paths need no doubling.
    /\\([ "'])/,
    // A variable and a README's <your key> hold together, spaces and all.
    /(\$\{[^{}]{0,500}\}|<\w[\w ./-]{0,80}(?<=\w)>|[^\s"'\\$<]+|\S)/,
    // Space, with any comment after it. A #channel or a #fff is an argument.
    /\s+(?:#\s.*)?/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const SHELL_OPERATOR = /^(?:&&?|\|\|?|;|<|\d?>.*|\$\(.*)$/;
const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;
const LAUNCHER =
  /^(?:node|npx|npm|pnpm|yarn|bunx?|deno|uvx?|pipx|python[\d.]*|java|dotnet|docker|podman|go|php|ruby|env|(?:ba|z)?sh)$/;
const PROGRAM_FILE = /\.(?:exe|cmd|bat|sh|py|[cm]?js)$/i;

interface Word {
  readonly text: string;
  readonly isQuoted: boolean;
}

export function joinContinuedLines(text: string): string {
  return text.replace(LINE_CONTINUATION, ' ');
}

export function splitWords(line: string): string[] {
  return scan(line).map(({ text }) => text);
}

/** Throws for a line that only a shell could run. */
export function parseCommandLine(line: string): CommandLine {
  let words = scan(line);
  const cwd = words[0]?.text === 'cd' && words[2]?.text === '&&' ? words[1]?.text : undefined;
  if (cwd !== undefined) words = words.slice(3);
  const isShell = programName(words[0]?.text ?? '') === 'cmd';
  if (!isShell && words.some(({ text, isQuoted }) => !isQuoted && SHELL_OPERATOR.test(text))) {
    throw failure(
      'config',
      'The command line needs a shell, and Patchbay runs none. Write it as "command": "sh", "args": ["-c", "…"].',
    );
  }
  const texts = words.map(({ text }) => text);
  const commandAt = Math.max(
    texts.findIndex((text) => !ASSIGNMENT.test(text)),
    0,
  );
  const [command = '', ...args] = texts.slice(commandAt);
  const env = commandAt > 0 ? pairsOf(texts.slice(0, commandAt), /=/) : undefined;
  return { command, args, ...(env && { env }), ...(cwd !== undefined && { cwd }) };
}

/** Whether a `command` is a whole command line, as opposed to a program whose path has a space in it. */
export function isCommandLine(command: string): boolean {
  if (/^["']/.test(command)) return true;
  const [first = '', second] = command.replace(/\$\{[^{}]{0,500}\}/g, '/').split(/\s+/, 2);
  if (second === undefined) return false;
  if (!/[\\/]/.test(first) || ASSIGNMENT.test(first)) return true;
  return /^--?\w/.test(second) || PROGRAM_FILE.test(first) || isLauncher(first);
}

export function isLauncher(program: string): boolean {
  return LAUNCHER.test(programName(program));
}

/** `npx` for `C:\nodejs\NPX.cmd`. */
export function programName(command: string): string {
  return (command.split(/[\\/]/).at(-1) ?? '').replace(/\.(?:exe|cmd|bat)$/i, '').toLowerCase();
}

/** `["A=1", "B=2"]` as `{ A: "1", B: "2" }`. A name by itself passes the host's variable on, as it does for docker. */
export function pairsOf(items: readonly string[], separator: RegExp): Record<string, string> {
  return Object.fromEntries(
    items.map((item) => {
      const at = item.search(separator);
      return at < 0 ? [item, `\${env:${item}}`] : [item.slice(0, at).trim(), item.slice(at + 1).trim()];
    }),
  );
}

function scan(line: string): Word[] {
  const words: Word[] = [];
  let word: Word | undefined;
  for (const [, double, single, escaped, plain] of `${joinContinuedLines(line)}\n`.matchAll(PIECE)) {
    if (plain === '"' || plain === "'") {
      throw failure('config', `The command line opens a ${plain} quote and does not close it. Add the closing quote.`);
    }
    const quoted = double?.replaceAll('\\"', '"') ?? single ?? escaped;
    const piece = quoted ?? plain;
    if (piece !== undefined) {
      word = { text: (word?.text ?? '') + piece, isQuoted: word?.isQuoted === true || quoted !== undefined };
    } else if (word) {
      words.push(word);
      word = undefined;
    }
  }
  return words;
}
