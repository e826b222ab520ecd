// What keeps servers from a caller, in the words of a command line.
import type { ServerKey } from '../contracts/identity';
import { offersFix, PatchbayError, problemOf, type Fix, type Problem } from '../contracts/problem';
import { misplacedEntries, unreadableFiles, type ServerStatus } from '../contracts/status';
import { count } from '../contracts/text';
import type { Workspace } from '../workspace/types';

/** The command that carries out a problem's first fix that has one. */
export function nextCommand({ kind, fixes = [] }: Problem, server: string): string | undefined {
  const commands = fixes.map((fix) => wordsFor(fix, kind, server)).find(Boolean);
  return commands && ['patchbay', ...commands.map(quoted)].join(' ');
}

export function withNextCommand(problem: Problem, server: string, runs = 'Run'): string {
  const command = nextCommand(problem, server);
  if (offersFix(problem, 'add-sandbox')) return `${problem.message} To give it one, add "sandbox": true to its entry.`;
  if (!command) return problem.message;
  // On a line of its own, since the message may end in another command.
  if (offersFix(problem, 'run-without-sandbox'))
    return `${problem.message}\nOr do without a sandbox. ${runs}: ${command}`;
  return `${problem.message} ${runs}: ${command}`;
}

/** For a model, which can run none of them itself. */
export function forModel(problem: Problem, server: string): string {
  return withNextCommand(problem, server, 'In a terminal in this folder, the user can run');
}

export function toldToModel<T>(workspace: Workspace, key: ServerKey, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    const problem = problemOf(error);
    throw new PatchbayError({ ...problem, message: forModel(problem, workspace.server(key)?.label ?? '') });
  });
}

export async function refusalForModel(workspace: Workspace, key: ServerKey, reason: Promise<string>): Promise<string> {
  const { label = '', problem } = workspace.server(key) ?? {};
  return forModel({ kind: 'unavailable', ...problem, message: await reason }, label);
}

/** Missing for a server that can be used, and for one that the user has switched off. */
export function obstacleOf({ state, problem, key }: ServerStatus, workspace: Workspace): Problem | undefined {
  if (state === 'disabled' || state === 'shadowed') return undefined;
  const held = workspace.toolRows(key).filter((row) => row.state === 'held').length;
  if (problem || held === 0) return problem;
  const message = `It has ${count(held, 'new or changed tool')} that the user has yet to accept.`;
  return { kind: 'approval', message, fixes: [{ action: 'approve' }] };
}

export function fileProblems(workspace: Workspace): string[] {
  const overview = workspace.overview();
  const misplaced = misplacedEntries(overview).map((file) => ({ ...file, error: file.misplaced }));
  return [...unreadableFiles(overview), ...misplaced].map(({ path, error: { line, message }, awaitsConsent }) => {
    const next = awaitsConsent ? ' The user can give that with: patchbay approve' : '';
    return `${line ? `${path}:${line}` : path}: ${message}${next}`;
  });
}

function wordsFor(fix: Fix, kind: Problem['kind'], server: string): string[] | undefined {
  const names = (...words: string[]): string[] =>
    words.some((word) => word.startsWith('-')) ? ['--', ...words] : words;
  switch (fix.action) {
    case 'approve':
    case 'run-without-sandbox':
      return ['approve', ...names(server)];
    case 'allow':
      // The command meets the denial of a start again, but not that of a call.
      return kind === 'sandbox' ? ['approve', ...names(server)] : undefined;
    case 'set-secret':
      return ['secret', ...names(server, fix.name)];
    case 'replace-key':
      return fix.from === 'secret' ? ['secret', ...names(server, fix.name)] : undefined;
    case 'sign-in':
      return ['login', ...names(server)];
    case 'edit-config':
      // A time limit that is too short is no fault that it would find.
      return kind === 'timeout' ? undefined : ['check'];
    case 'show-log':
      return ['doctor', ...names(server)];
    default:
      return undefined;
  }
}

/** Whoever pastes the command must not run what a name holds. Shells do not agree on quoting, so such a name is left out. */
export function quoted(word: string): string {
  if (/^[\p{L}\p{N}_.@:+-]+$/u.test(word)) return word;
  return /^[\p{L}\p{N}_.@:+ /-]+$/u.test(word) ? `"${word}"` : 'NAME';
}
