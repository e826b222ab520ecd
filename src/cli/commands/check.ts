import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, relative, resolve } from 'node:path';
import { findFolder, ownFiles } from '../../agents/folderScope';
import { diagnose } from '../../config/diagnose';
import type { Finding } from '../../config/findings';
import { configPathOf, personalFileIn } from '../../config/layers/paths';
import { readLayers } from '../../config/layers/readOnce';
import { layersAround } from '../../config/layers/surroundings';
import { readTextFile } from '../../config/textFile';
import { failure, messageOf } from '../../contracts/problem';
import { count } from '../../contracts/text';
import { realPath } from '../../storage/realPath';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { print, printJson } from '../terminal';

const COLOURS = { error: 'red', warning: 'yellow', info: 'dim' } as const;

type PlacedFinding = Pick<Finding, 'severity' | 'code' | 'message'> & { file: string; line: number; column: number };

export async function check(
  invocation: Invocation,
  file: string | undefined,
  { strict = false, server }: { strict?: boolean; server?: string },
): Promise<ExitCode> {
  if (server !== undefined) {
    if (file !== undefined) throw failure('usage', 'Name a file or a --server, and not both.');
    return (await import('./checkServer')).checkServer(invocation, server, strict);
  }
  const { workingFolder, json } = invocation;
  const paths = file === undefined ? await projectFiles(invocation) : [resolve(workingFolder, file)];
  const all: PlacedFinding[] = [];
  const amountOf = (findings: readonly PlacedFinding[], wanted: string): number =>
    findings.filter(({ severity }) => severity === wanted).length;
  for (const path of paths) {
    const findings = await findingsIn(path, workingFolder);
    all.push(...findings);
    if (json) continue;
    const name = relative(process.cwd(), path);
    for (const { line, column, severity, message } of findings)
      print(`${name}:${line}:${column}: `, [COLOURS[severity], severity], `: ${message}`);
    print(
      `${name}: ${count(amountOf(findings, 'error'), 'error')}, ${count(amountOf(findings, 'warning'), 'warning')}`,
    );
  }
  if (json) printJson({ file: paths[0], findings: all });
  return amountOf(all, 'error') > 0 || (strict && amountOf(all, 'warning') > 0) ? EXIT.failed : EXIT.done;
}

/** Those of the project that the working folder lies in, or else the one that is missing. */
async function projectFiles({ storage, workingFolder }: Invocation): Promise<string[]> {
  const { scope } = await findFolder(storage, { folder: workingFolder });
  const folder = realPath(scope?.folder ?? workingFolder);
  const present = ownFiles(folder).filter((path) => existsSync(path));
  return present.length > 0 ? present : [configPathOf(folder)];
}

async function findingsIn(file: string, workingFolder: string): Promise<PlacedFinding[]> {
  const read = await readTextFile(file).catch((error: unknown) => {
    throw failure('config', `${file}: ${messageOf(error)}`);
  });
  if (!read) throw failure('usage', `There is no file ${file}. Name one: patchbay check FILE`);
  const folder = basename(dirname(file)) === '.patchbay' ? dirname(dirname(file)) : workingFolder;
  const { env } = process;
  const withPersonal = file === personalFileIn(folder);
  const config = await readLayers(folder, { withPersonal, sharedPath: withPersonal ? undefined : file, env });
  const findings = await diagnose(read.text, {
    context: { folder, base: folder, home: homedir(), env },
    layers: layersAround(config, withPersonal ? 'personal' : 'shared'),
    // A build machine has nobody's secrets, and that is no fault of the file.
    isSecretSet: () => true,
  });
  return findings.map(({ span, severity, code, message }) => ({
    ...{ file, ...positionOf(read.text, span.offset) },
    ...{ severity, code, message },
  }));
}

function positionOf(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
