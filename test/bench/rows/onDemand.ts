import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { todaysPackage } from '../../editor/support/launcher';
import { stdioServer } from '../../support/servers';
import { generateCorpus } from '../corpus';
import { approveAndList, connectEditor, patchbayConfig, timeUntilSearchable, withEditor } from '../editor';
import { median, ms, under, type Row } from '../figures';

const OPENINGS = 11;

/** In Patchbay's place, for the floor: its manifest, and a search that answers at once. */
const DOES_NOTHING = `
  const vscode = require('vscode');
  exports.activate = () => {
    vscode.commands.executeCommand('setContext', 'patchbay.hasSearchedTools', true);
    vscode.lm.registerTool('patchbay_find_tools', { invoke: () => new vscode.LanguageModelToolResult([]) });
    return { servers: () => [] };
  };`;

export const onDemand: Row = async ({ data, repeats }) => {
  const corpus = data?.corpus ?? generateCorpus(24, 16);
  const servers = Object.entries(corpus).map(([id, tools]) => [id, stdioServer({ tools })] as const);
  const startCount = () => servers.flatMap(([, server]) => server.pids()).length;
  const options = {
    // An installation of its own, since its code is swapped.
    vsix: await todaysPackage(),
    files: patchbayConfig(Object.fromEntries(servers.map(([id, server]) => [id, server.entry]))),
    settings: { 'patchbay.start': 'on-demand', 'patchbay.toolExposure': 'search' },
  };

  return withEditor(options, async (editor) => {
    await approveAndList(editor, corpus);
    const startsBefore = startCount();
    const folder = await editor.run(({ vscode }) => vscode.extensions.getExtension('patchbay.patchbay')!.extensionPath);
    const main = join(folder, 'dist', 'extension.js');
    const patchbay = readFileSync(main, 'utf8');
    const bytecode = join(editor.storage, 'bytecode');
    const [floors, firstTimes, times]: [number[], number[], number[]] = [[], [], []];
    for (let opening = 0; opening < repeats(OPENINGS); opening++) {
      await editor.reopen(() => writeFileSync(main, DOES_NOTHING));
      floors.push(await timeUntilSearchable(editor, {}));
      await editor.reopen(() => {
        writeFileSync(main, patchbay);
        renameSync(bytecode, `${bytecode}.aside`);
      });
      firstTimes.push(await timeUntilSearchable(editor, corpus));
      await editor.reopen(() => {
        rmSync(bytecode, { recursive: true, force: true });
        renameSync(`${bytecode}.aside`, bytecode);
      });
      times.push(await timeUntilSearchable(editor, corpus));
      await connectEditor(editor);
    }
    const started = startCount() - startsBefore;
    return [
      {
        what: `Server processes in a window opened with ${servers.length} on-demand servers`,
        measured: String(started),
        target: { text: 'none', isMet: started === 0 },
      },
      under('From activation until their tools are searchable', median(times), 1000),
      {
        what: 'The quickest and the slowest opening',
        measured: `${ms(Math.min(...times))} and ${ms(Math.max(...times))}`,
      },
      { what: 'The first opening after an update, with no saved bytecode', measured: ms(median(firstTimes)) },
      { what: 'Its floor: an extension that does nothing, until its tool answers', measured: ms(median(floors)) },
    ];
  });
};
