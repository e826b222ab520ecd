import { SearchPair } from '../../../src/tools/search/pair';
import type { Editor, EditorOptions } from '../../editor/support';
import { toolSource } from '../../support/toolSource';
import { generateCorpus, generateQueries } from '../corpus';
import {
  approveAndList,
  configFor,
  connectEditor,
  longestBlock,
  longestBlockSinceOpening,
  MONITOR_OPENING,
  timedCall,
  timeUntilSearchable,
  withEditor,
} from '../editor';
import { median, megabytes, ms, percentile, ratio, under, type Row } from '../figures';

const TOOLS_EACH = 100;
const SEARCHES = 300;

function heapBytes(editor: Editor): Promise<number> {
  return editor.run(({ require }) => {
    require('node:v8').setFlagsFromString('--expose-gc');
    require('node:vm').runInNewContext('gc')();
    return process.memoryUsage().heapUsed;
  });
}

function measure(servers: number, searches: number, options: EditorOptions = {}) {
  const corpus = generateCorpus(servers, TOOLS_EACH);
  return withEditor({ ...options, settings: MONITOR_OPENING }, async (editor) => {
    const emptyHeap = await heapBytes(editor);
    const blockedEmpty = await longestBlockSinceOpening(editor);
    await editor.sidebar();
    const blockedAdding = await longestBlock(editor, () => {
      editor.write(configFor(corpus));
      return approveAndList(editor, corpus);
    });

    await editor.reopen();
    const readyMs = await timeUntilSearchable(editor, corpus, 'connected');
    await connectEditor(editor);
    const searchTimes: number[] = [];
    for (const query of generateQueries(searches)) {
      searchTimes.push((await timedCall(editor, 'patchbay_find_tools', { query })).ms);
    }
    const blockedOpening = await longestBlockSinceOpening(editor);
    const heap = (await heapBytes(editor)) - emptyHeap;
    return { readyMs, searchTimes, heap, blockedAdding, blockedOpening, blockedEmpty };
  });
}

async function searchAlone(searches: number): Promise<number[]> {
  const pair = new SearchPair(await toolSource(generateCorpus(100, TOOLS_EACH)));
  const times = [];
  for (const query of generateQueries(searches)) {
    const startedAt = performance.now();
    await pair.find({ query });
    times.push(performance.now() - startedAt);
  }
  return times;
}

export const scale: Row = async ({ repeats }) => {
  const tenth = await measure(10, repeats(SEARCHES));
  const whole = await measure(100, repeats(SEARCHES));
  const alone = await measure(100, repeats(SEARCHES), { withoutBuiltIns: true });
  return [
    under(
      '100 servers, 10,000 tools: search p95, without the editor',
      percentile(await searchAlone(repeats(SEARCHES)), 0.95),
      20,
    ),
    { what: "The same with the editor's round trip", measured: ms(percentile(whole.searchTimes, 0.95)) },
    under('Longest block of the extension host while they are added', whole.blockedAdding, 100),
    under('The same in a window that opens with them', whole.blockedOpening, 100),
    { what: 'Its floor: a window that opens with no server', measured: ms(whole.blockedEmpty) },
    under("The same with them, and without the editor's own extensions", alone.blockedOpening, 100),
    ratio('Time until all are connected and searchable, against a tenth', whole.readyMs, tenth.readyMs, 12, ms),
    ratio('Median search, against a tenth', median(whole.searchTimes), median(tenth.searchTimes), 12, ms),
    ratio('Heap, against a tenth', whole.heap, tenth.heap, 12, megabytes),
  ];
};
