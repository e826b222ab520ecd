// The `patchbay` command. Each subcommand loads only its own code, so that `patchbay mcp` starts quickly and stays small.
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import envPaths from 'env-paths';
import { version } from '../../package.json';
import { failure, problemOf } from '../contracts/problem';
import { exit, exitOnSignals, watchOutput } from './exit';
import { EXIT, exitCodeOf, type ExitCode, type Invocation } from './invocation';
import { printJson, tell } from './terminal';

const program = new Command('patchbay')
  .description('Use the MCP servers of the working folder from any agent or shell.')
  .version(version)
  .option('--folder <path>', 'act as if started in this folder')
  .option('--json', 'print JSON, for scripts')
  .option('--verbose', "show the servers' logs, while no window does the work")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError('Run "patchbay --help" for the commands and their options.')
  .addHelpText('after', '\nExit codes: 0 done, 1 the tool or server failed, 2 wrong use, 3 waits for you.')
  .exitOverride();

program
  .command('mcp')
  .description("be one MCP server on stdio, with the tools of all the folder's servers")
  .option('--server <name>', 'offer one server only')
  .option('--search', 'offer two tools that find and call the others')
  .action(runs(async () => (await import('./commands/mcp')).mcp));

program
  .command('list')
  .description('list the servers, and what each waits for')
  .action(runs(async () => (await import('./commands/list')).list));

program
  .command('tools [query...]')
  .description('list the tools, search them, or show the arguments of SERVER/TOOL')
  .option('--server <name>', 'of one server only')
  .option('--limit <count>', 'the most matches of a query', positiveCount, 10)
  .action(runs(async () => (await import('./commands/tools')).tools));

program
  .command('call <server/tool> [json]')
  .description('call a tool and print its whole result; "-" reads the arguments from stdin')
  .action(runs(async () => (await import('./commands/call')).call));

program
  .command('approve [server...]')
  .description('review the servers and tools that wait, at a terminal')
  .action(runs(async () => (await import('./commands/approve')).approve));

program
  .command('include [file]')
  .description("use the servers of another client's file; with no file, list the folder's")
  .option('--remove', 'take it out of your personal file again')
  .option('--shared', 'name it in mcp.json, for the team, and not in your personal file')
  .addOption(
    new Option('--run-by <who>', 'who runs them for an agent that reads this file itself').choices([
      'patchbay',
      'client',
    ]),
  )
  .action(runs(async () => (await import('./commands/include')).include));

program
  .command('secret <server> [name]')
  .description('store a secret, from a hidden prompt or from stdin')
  .configureOutput({
    outputError: (_text, write) => write('Usage: patchbay secret SERVER [NAME]. The value is never an argument.\n'),
  })
  .action(runs(async () => (await import('./commands/secret')).secret));

program
  .command('login <server>')
  .description('sign in to a remote server')
  .option('--code', 'sign in on another device, with a code')
  .action(runs(async () => (await import('./commands/login')).login));

program
  .command('doctor [server...]')
  .description('show how this is set up, and try to start each server')
  .action(runs(async () => (await import('./commands/doctor')).doctor));

program.command('reap', { hidden: true }).action(async () => {
  await (await import('../connection/process/orphans')).reapOrphans(invocation().storage);
});

program
  .command('check [file]')
  .description("report what is wrong in an mcp.json, by default in the folder's own files")
  .option('--server <id>', 'start this server instead, and report what would break in other clients or cost too much')
  .option('--strict', 'fail on warnings too')
  .action(runs(async () => (await import('./commands/check')).check));

program
  .command('connect [client]')
  .description("add Patchbay to an agent's config; with no client, list them")
  .option('--undo', 'take the change back')
  .option('-y, --yes', 'write without asking')
  .action(runs(async () => (await import('./commands/connect')).connect));

program
  .command('export [client]')
  .description(
    "write the folder's servers into the file of vscode, claude-code, codex, gemini, cursor or claude-desktop",
  )
  .addOption(
    new Option('--check', 'fail if the file is out of date; with no client, any exported file').conflicts([
      'yes',
      'print',
      'replace',
    ]),
  )
  .addOption(new Option('--print', 'print the servers as a new file, and write nothing').conflicts(['yes', 'replace']))
  .option('-o, --output <file>', "write this file in place of the client's usual one")
  .option('--replace', "replace the file's own servers that have the same names")
  .option('-y, --yes', 'write without asking')
  .action(runs(async () => (await import('./commands/export')).exportServers));

/** A command gets its invocation, then its arguments, then its options. */
function runs<Args extends unknown[]>(
  load: () => Promise<(invocation: Invocation, ...args: Args) => Promise<ExitCode>>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(invocation(), ...args);
  };
}

function positiveCount(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, such as 5.');
}

function invocation(): Invocation {
  const {
    folder = '.',
    json = false,
    verbose = false,
  } = program.opts<{ folder?: string; json?: boolean; verbose?: boolean }>();
  const workingFolder = absolute(folder);
  // An agent gets its handshake whatever is wrong.
  if (program.args[0] !== 'mcp' && !(existsSync(workingFolder) && statSync(workingFolder).isDirectory())) {
    throw failure('usage', `There is no folder ${workingFolder}. Change to another, or name one with --folder.`);
  }
  const storage = resolve(process.env.PATCHBAY_HOME || envPaths('patchbay', { suffix: '' }).data);
  return { storage, workingFolder, json, verbose };
}

function absolute(folder: string): string {
  try {
    return resolve(folder);
  } catch {
    // The working folder was removed, and only the shell still knows its name.
    return resolve('/', process.env.PWD ?? '', folder);
  }
}

function report(error: unknown): ExitCode {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return EXIT.done;
    // Its own message may repeat a secret that was typed in the wrong place.
    if (program.opts().json) printJson({ error: { kind: 'usage', message: 'Wrong use. Run: patchbay --help' } });
    return EXIT.wrongUse;
  }
  const problem = problemOf(error);
  if (program.opts().json) printJson({ error: problem });
  tell(['red', 'patchbay: '], problem.message);
  for (const line of problem.stderr ?? []) tell(['dim', `  ${line}`]);
  return exitCodeOf(problem);
}

watchOutput();
exitOnSignals();
void program
  .parseAsync()
  .then(() => Number(process.exitCode ?? EXIT.done), report)
  .then(exit);
