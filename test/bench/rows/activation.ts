import { until, type Editor } from '../../editor/support';
import { loadedCode } from '../../editor/support/loadedCode';
import { withEditor } from '../editor';
import { median, under, type Row } from '../figures';

const OPENINGS = 5;

/** The editor's own figures, from "Developer: Startup Performance": loading the code, calling `activate`, awaiting it. */
async function activationTime(editor: Editor): Promise<number> {
  await editor.command('perfview.show');
  const row = await until('the start-up report', () =>
    editor.run(({ vscode }) =>
      vscode.workspace.textDocuments
        .flatMap((document) => document.getText().split('\n'))
        .find((line) => line.startsWith('| patchbay.patchbay ')),
    ),
  );
  await editor.command('workbench.action.closeAllEditors');
  const [, , , load, call, finish] = row.split('|');
  return Number(load) + Number(call) + Number(finish);
}

export const activation: Row = ({ repeats }) =>
  withEditor({}, async (editor) => {
    const times = [];
    for (let opening = 0; opening < repeats(OPENINGS); opening++) {
      await editor.reload();
      times.push(await activationTime(editor));
    }
    const { bytes, libraries } = await loadedCode(editor);
    return [
      under('Activation with no servers', median(times), 50),
      {
        what: 'Code loaded by then',
        measured: `${Math.round(bytes / 1024)} KB, ${libraries.length > 0 ? `with ${libraries.join(', ')}` : 'without the SDK'}`,
        target: { text: 'the SDK not loaded', isMet: libraries.length === 0 },
      },
    ];
  });
