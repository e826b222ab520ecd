import { PatchbayError } from '../../contracts/problem';
import { count } from '../../contracts/text';
import { findingLine, summaryLine } from '../../workspace/check/lines';
import { about, openFolder, serverIn } from '../folder';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { print, printJson, printTable } from '../terminal';

/** Starts a server, and reports what would break in other clients or cost too much. It calls no tool. */
export async function checkServer(invocation: Invocation, name: string, isStrict: boolean): Promise<ExitCode> {
  const { operations } = await openFolder(invocation, 'look');
  const folder = await operations.report();
  if (folder.block) throw new PatchbayError(folder.block);
  const { key, label } = serverIn(folder, name);
  const report = await about(label, operations.check(key));
  if (invocation.json) printJson(report);
  else {
    printTable(report.tools.map(({ name, tokens }) => [name, ['dim', count(tokens, 'token')]]));
    if (report.tools.length > 0) print();
    for (const finding of report.findings)
      print([finding.severity === 'error' ? 'red' : 'yellow', finding.severity], `: ${findingLine(finding)}`);
    print(summaryLine(report));
  }
  return report.errors > 0 || (isStrict && report.warnings > 0) ? EXIT.failed : EXIT.done;
}
