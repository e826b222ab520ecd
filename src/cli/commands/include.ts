import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative, resolve, sep } from 'node:path';
import type { FolderReport } from '../../agents/operations';
import { quoted } from '../../agents/waiting';
import { fileErrorOf } from '../../config/document';
import { includeOffers, serverNamesIn } from '../../config/layers/suggestions';
import { realLocation } from '../../config/watch';
import { USER_SCOPE_ID } from '../../contracts/identity';
import { EDITOR, type Runner } from '../../contracts/layers';
import { failure } from '../../contracts/problem';
import { contains, realPath } from '../../storage/realPath';
import { openFolder } from '../folder';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { reportOutcome } from '../serverLines';
import { canAsk, print, printJson, printTable, tell } from '../terminal';
import { askToRead } from './approve';

interface Options {
  readonly shared?: boolean;
  readonly remove?: boolean;
  readonly runBy?: Runner;
}

export async function include(invocation: Invocation, file: string | undefined, options: Options): Promise<ExitCode> {
  const { operations } = await openFolder(invocation, file === undefined ? 'look' : 'change');
  const before = await operations.report();
  const { folder } = before;
  const scopeId = before.files.find((each) => each.scopeId !== USER_SCOPE_ID)?.scopeId;
  if (!folder || !scopeId)
    throw failure('usage', 'This is no project folder. Change to one, or name it with --folder.');
  if (file === undefined) return listFiles(folder, before, invocation.json);

  const path = resolve(realPath(invocation.workingFolder), file);
  const isThisFile = (each: { readonly path: string }): boolean => realLocation(each.path) === realLocation(path);
  const included = before.files.find((each) => each.includedBy && isThisFile(each));
  if (options.remove) {
    const owner = before.files.find((each) => each.path === included?.includedBy?.path);
    if (!included?.includedBy) throw failure('usage', `${file} is not included. To see what is: patchbay include`);
    if (owner?.layer !== 'personal')
      throw failure('usage', `${owner?.path} includes it. Take it out of "include" there.`);
    await operations.stopIncluding(scopeId, included.includedBy.as);
    tell(`${file} is no longer included.`);
    return EXIT.done;
  }
  if (options.shared || !included)
    await operations.include(scopeId, options.shared ? 'shared' : 'personal', [await itemFor(path, before, options)]);
  if (canAsk()) await askToRead(operations, (await operations.report()).files.filter(isThisFile));

  const { files, servers, fileProblems } = await operations.report();
  const name = files.find(isThisFile)?.name;
  const readers = servers.flatMap(({ alsoReadBy }) => alsoReadBy).filter((reader) => reader.file === name);
  // The editor asks its own question.
  const agents = new Map(readers.filter(({ client }) => client !== EDITOR).map((reader) => [reader.client, reader]));
  if (options.runBy && agents.size === 0)
    tell('No agent runs this file by itself. For VS Code, choose in the Servers view.');
  for (const { client, file: its, runner } of agents.values()) {
    if (options.runBy) await operations.chooseRunner(scopeId, its, client, options.runBy);
    const advice = `To change that: patchbay include ${quoted(file)} --run-by patchbay`;
    if ((options.runBy ?? runner) === 'patchbay') tell(`Turn these servers off in ${client}, or they run twice.`);
    else tell(`${client} runs this file by itself, and does not get its servers from Patchbay. ${advice}`);
  }
  for (const problem of fileProblems) tell(['red', 'patchbay: '], problem);
  const code = reportOutcome(
    servers.filter(({ source, overrides }) => [source, ...overrides].some(isThisFile)),
    invocation.json,
  );
  const { error, awaitsConsent } = files.find(isThisFile) ?? {};
  return awaitsConsent ? EXIT.waitsForUser : error ? EXIT.failed : code;
}

/** How `include` names the file. One inside the folder is refused now if it would be of no use. */
async function itemFor(path: string, { folder = '', checkout }: FolderReport, { shared }: Options): Promise<string> {
  if (!existsSync(path)) throw failure('usage', `There is no file ${path}. To see which there are: patchbay include`);
  const from = (base: string): string => relative(base, path).replaceAll(sep, '/');
  const [root, home] = [realPath(folder), realPath(homedir())];
  if (!contains(root, realPath(path)))
    return contains(root, path) ? from(root) : contains(home, path) ? `~/${from(home)}` : path;
  const servers = await serverNamesIn(path, folder).catch((error: unknown) => {
    throw failure('config', `${path} was not included. ${fileErrorOf(error).message}`);
  });
  if (servers.length === 0)
    throw failure('usage', `${path} has no MCP server. To see which files do: patchbay include`);
  if (checkout && !shared && !existsSync(join(checkout, from(root))))
    throw failure(
      'usage',
      `A worktree shares its personal file with ${checkout}, which has no ${from(root)}. Add --shared.`,
    );
  return from(root);
}

async function listFiles(folder: string, { files }: FolderReport, json: boolean): Promise<ExitCode> {
  const offers = (await includeOffers(folder)).map((offer) => ({
    ...offer,
    included: files.some(({ layer, name }) => layer === 'included' && name === offer.file),
  }));
  if (json) printJson({ files: offers });
  else if (offers.length === 0) print(`No other client has a file with servers in ${folder}.`);
  else {
    printTable(
      offers.map(({ file, included, servers }) => [['bold', file], included ? 'Included' : '', servers.join(', ')]),
    );
    if (!offers.every(({ included }) => included)) print('\nTo use one: patchbay include FILE');
  }
  return EXIT.done;
}
