import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { until, type Editor } from '../../editor/support';
import type { ToolSearchData } from '../corpus';
import { approveAndList, configFor, connectEditor, timedCall, withEditor } from '../editor';
import type { Figure, Row } from '../figures';

const RECALL_TARGETS: Record<string, number> = { keywords: 0.95, named: 0.95, all: 0.72 };

export const search: Row = async ({ data }) => {
  if (!data)
    return [{ what: 'Standing context and recall', measured: 'skipped: no data; pass `--tool-search FOLDER`' }];
  return withEditor(
    { files: configFor(data.corpus), settings: { 'patchbay.toolExposure': 'search' } },
    async (editor) => {
      await approveAndList(editor, data.corpus);
      await until('the search tools', async () => (await editor.toolNames()).includes('patchbay_find_tools'));
      return [await standingContext(editor, data), ...(await recall(editor, data))];
    },
  );
};

/** Everything that the editor would put in a request on Patchbay's account, once it has connected to every definition. */
async function standingContext(editor: Editor, { corpus }: ToolSearchData): Promise<Figure> {
  await connectEditor(editor);
  const offered = await editor.run(({ vscode }) =>
    vscode.lm.tools
      .filter(({ name }) => /^(patchbay|mcp)_/.test(name))
      .map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  );
  const tokens = countTokens(JSON.stringify(offered));
  return {
    what: `Standing context for ${Object.values(corpus).flat().length} tools behind search`,
    measured: `${tokens} tokens`,
    target: { text: 'at most 1,000', isMet: tokens <= 1000 },
  };
}

async function recall(editor: Editor, { queries }: ToolSearchData): Promise<Figure[]> {
  const labels = new Map(
    await editor.run(({ patchbay }) =>
      patchbay.tools().tools.map(({ name, serverId, toolName }) => [name, `${serverId}/${toolName}`] as const),
    ),
  );
  const answers: { style: string; isHit: boolean }[] = [];
  for (const { query, accept, style } of queries) {
    const { text } = await timedCall(editor, 'patchbay_find_tools', { query });
    const found = [...new Set(text.match(/mcp__[\w-]+/g))].flatMap((name) => labels.get(name) ?? []).slice(0, 5);
    answers.push({ style, isHit: found.some((label) => accept.includes(label)) });
  }
  return [...new Set(queries.map(({ style }) => style)), 'all'].map((style) => {
    const chosen = answers.filter((answer) => style === 'all' || answer.style === style);
    const share = chosen.filter(({ isHit }) => isHit).length / chosen.length;
    const goal = RECALL_TARGETS[style];
    return {
      what: `recall@5, ${style} (${chosen.length} queries)`,
      measured: share.toFixed(2),
      target: goal ? { text: `at least ${goal}`, isMet: share >= goal } : undefined,
    };
  });
}
