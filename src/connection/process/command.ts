import { delimiter, resolve, win32 } from 'node:path';

export interface CommandLine {
  readonly command: string;
  readonly args: readonly string[];
}

const CMD_OPERATOR = /^(&&?|\|\|?|\d?[<>].*)$/;

/** The executable file that a shell with this environment would run in `cwd`, `.cmd` shims included. */
export async function findCommand(
  command: string,
  env: Readonly<Record<string, string>>,
  cwd: string,
): Promise<string | undefined> {
  const { default: which } = await import('which');
  const directories = (env.PATH ?? '').split(delimiter).filter(Boolean);
  const path = directories.map((directory) => resolve(cwd, directory.replace(/^"(.*)"$/, '$1'))).join(delimiter);
  const isPath = /[\\/]/.test(command);
  if (!isPath && path === '') return undefined;
  const target = isPath ? resolve(cwd, command) : command;
  return (await which(target, { path, pathExt: env.PATHEXT, nothrow: true })) ?? undefined;
}

/** The program inside `cmd /c program args`, whose arguments cmd would split again. A real script is left alone. */
export function insideCmdWrapper({ command, args }: CommandLine): CommandLine | undefined {
  if (!/^cmd(\.exe)?$/i.test(win32.basename(command))) return undefined;
  const start = args.findIndex((arg) => !/^\/[dsq]$/i.test(arg));
  const [flag, program, ...rest] = args.slice(start);
  if (flag?.toLowerCase() !== '/c' || program === undefined) return undefined;
  const needsCmd = rest.some((arg) => CMD_OPERATOR.test(arg) || /%\w+%/.test(arg));
  return needsCmd ? undefined : { command: program, args: rest };
}
