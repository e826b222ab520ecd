import { withNextCommand } from '../../agents/waiting';
import { withDeadline } from '../../contracts/async';
import { clip } from '../../contracts/text';
import { openFolder } from '../folder';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { sandboxPiece, serverJson, statePiece, toolsWords } from '../serverLines';
import { print, printJson, printTable, tell } from '../terminal';

const TARGET_CHARACTERS = 70;
const START_MS = 5_000;

export async function list(invocation: Invocation): Promise<ExitCode> {
  const { operations } = await openFolder(invocation, 'look');
  // Those that have never listed their tools, such as one that always fails.
  const starting = (await operations.report()).servers.filter(({ state }) => state === 'starting');
  await withDeadline(Promise.allSettled(starting.map(({ key }) => operations.start(key))), START_MS, () => []);
  const { folder, checkout, files, fileProblems, block, servers } = await operations.report();
  if (invocation.json) printJson({ folder, checkout, fileProblems, servers: servers.map(serverJson) });
  else if (servers.length === 0 && fileProblems.length === 0) {
    print(`There is no server in ${files.map(({ path }) => path).join(' or ')}.`);
    tell("Write one there, or use another client's file: patchbay include");
  } else if (servers.length > 0) {
    printTable(
      servers.map((server) => [
        ['bold', server.label],
        statePiece(server),
        toolsWords(server),
        ...(servers.some(({ sandbox }) => sandbox) ? [sandboxPiece(server)] : []),
        ['dim', clip(server.target ?? '', TARGET_CHARACTERS)],
      ]),
    );
    const obstacles = servers.flatMap(({ label, obstacle }) =>
      obstacle ? [`${label}: ${withNextCommand(obstacle, label)}`] : [],
    );
    if (obstacles.length > 0) print(`\n${block?.message ?? obstacles.join('\n')}`);
  }
  for (const problem of fileProblems) tell(['red', 'patchbay: '], problem);
  return fileProblems.length > 0 ? EXIT.failed : EXIT.done;
}
