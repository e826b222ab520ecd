import { stdioServer } from '../../support/servers';
import { generateCorpus, type Corpus } from '../corpus';
import { approveAndList, connectEditor, patchbayConfig, timeUntilSearchable, withEditor } from '../editor';
import { median, ms, under, type Row } from '../figures';

const OPENINGS = 5;

export const onDemand: Row = ({ data, repeats }) => {
  const corpus = data?.corpus ?? generateCorpus(24, 16);
  const servers = Object.entries(corpus).map(([id, tools]) => [id, stdioServer({ tools })] as const);
  const startCount = () => servers.flatMap(([, server]) => server.pids()).length;
  const options = {
    // Without the file, the editor would activate Patchbay only after the other extensions.
    files: patchbayConfig({}),
    settings: { 'patchbay.start': 'on-demand', 'patchbay.toolExposure': 'search' },
  };

  return withEditor(options, async (editor) => {
    const timeOpenings = async (searched: Corpus) => {
      const times = [];
      for (let opening = 0; opening < repeats(OPENINGS); opening++) {
        await editor.reopen();
        times.push(await timeUntilSearchable(editor, searched));
        await connectEditor(editor);
      }
      return median(times);
    };
    const floor = await timeOpenings({});
    editor.write(patchbayConfig(Object.fromEntries(servers.map(([id, server]) => [id, server.entry]))));
    await approveAndList(editor, corpus);
    const startsBefore = startCount();
    const time = await timeOpenings(corpus);
    const started = startCount() - startsBefore;
    return [
      {
        what: `Server processes in a window opened with ${servers.length} on-demand servers`,
        measured: String(started),
        target: { text: 'none', isMet: started === 0 },
      },
      under('From activation until their tools are searchable', time, 1000),
      { what: 'Its floor: until a search answers, with no server in the file', measured: ms(floor) },
    ];
  });
};
