import { stdioServer } from '../../support/servers';
import { generateCorpus } from '../corpus';
import { approveAndList, connectEditor, patchbayConfig, timeUntilSearchable, withEditor } from '../editor';
import { median, under, type Row } from '../figures';

const OPENINGS = 5;

export const onDemand: Row = ({ data, repeats }) => {
  const corpus = data?.corpus ?? generateCorpus(24, 16);
  const servers = Object.entries(corpus).map(([id, tools]) => [id, stdioServer({ tools })] as const);
  const startCount = () => servers.flatMap(([, server]) => server.pids()).length;
  const options = {
    files: patchbayConfig(Object.fromEntries(servers.map(([id, server]) => [id, server.entry]))),
    settings: { 'patchbay.start': 'on-demand', 'patchbay.toolExposure': 'search' },
  };

  return withEditor(options, async (editor) => {
    await approveAndList(editor, corpus);
    const startsBefore = startCount();
    const times = [];
    for (let opening = 0; opening < repeats(OPENINGS); opening++) {
      await editor.reload();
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
    ];
  });
};
