import type { ServerState } from '../../src/contracts/status';
import { directoryRoute } from '../../src/tools/names';
import { Editor, until, within, type EditorOptions } from '../editor/support';
import type { Host } from '../editor/support/host';
import { stdioServer } from '../support/servers';
import type { Corpus } from './corpus';

/** A context key, which a reload forgets. Without it the first call waits on a dialog. */
const SKIP_AUTO_APPROVE_WARNING = 'vscode.chat.tools.global.autoApprove.testMode';

export const editorVersions = new Set<string>();

/** Runs `measure` in a new editor that asks for no tool's confirmation. */
export async function withEditor<T>(options: EditorOptions, measure: (editor: Editor) => Promise<T>): Promise<T> {
  const editor = new Editor();
  try {
    await editor.start(options);
    await editor.command('setContext', SKIP_AUTO_APPROVE_WARNING, true);
    // Through the editor, which knows that a remote window keeps this setting in another file.
    await editor.setSetting('chat.tools.global.autoApprove', true);
    const version = await editor.run(({ vscode }) => `VS Code ${vscode.version}, Node ${process.versions.node}`);
    editorVersions.add(`${version}, ${editor.kind}`);
    return await measure(editor);
  } catch (error) {
    await editor.keepEvidence('benchmark');
    throw error;
  } finally {
    await editor.stop();
  }
}

export function patchbayConfig(mcpServers: object) {
  return { '.patchbay/mcp.json': { version: 3, mcpServers } };
}

/** One stdio process for each server of the corpus, which lists that server's tools. */
export function configFor(corpus: Corpus) {
  const entries = Object.entries(corpus).map(([id, tools]) => [id, stdioServer({ tools }).entry]);
  return patchbayConfig(Object.fromEntries(entries));
}

export async function approveAndList(editor: Editor, servers: object): Promise<void> {
  const count = Object.keys(servers).length;
  await until('the servers to be read', () => editor.run(({ patchbay }, n) => patchbay.servers().length === n, count));
  await editor.approveAll();
  await until(
    'every server to be listed',
    () => editor.run(({ patchbay }) => patchbay.servers().every((s) => s.offer)),
    300_000,
  );
}

/** Has the editor connect to each of Patchbay's definitions, as a chat message would. */
export async function connectEditor(editor: Editor): Promise<void> {
  const servers = await editor.servers();
  for (const route of [...servers.map(({ route }) => route), directoryRoute(servers)]) {
    await editor.command('workbench.mcp.startServer', `patchbay.patchbay/${route}`, { waitForLiveTools: true });
  }
}

/** Starts a server of .vscode/mcp.json in the editor's own client, and resolves to the name of this tool. */
export function builtInTool(editor: Editor, id: string, toolName: string): Promise<string> {
  return until(`the built-in client's ${toolName}`, async () => {
    await editor.command('workbench.mcp.startServer', builtInId(id));
    return (await editor.toolNames()).find((name) => name.endsWith(`_${toolName}`));
  });
}

export function builtInId(id: string): string {
  return `mcp.config.ws0.${id}`;
}

/**
 * The time from when the editor began to load Patchbay's code until every server offers its tools, in this state if
 * one is given, and a search finds the corpus's last tool. For an empty corpus, until a search answers at all.
 * Call it after `reopen`, so that the search waits in the extension host and not for this process.
 */
export async function timeUntilSearchable(editor: Editor, corpus: Corpus, state?: ServerState): Promise<number> {
  const [server, tools] = Object.entries(corpus).at(-1) ?? [];
  return editor.run(
    async ({ vscode }, name, state, contextKey) => {
      // Not awaited: the editor takes messages in order, and this round trip is the benchmark's own.
      void vscode.commands.executeCommand('setContext', contextKey, true);
      const patchbay = await vscode.extensions.getExtension<Host['patchbay']>('patchbay.patchbay')!.activate();
      const marks: { name: string; startTime: number }[] = (globalThis as any).MonacoPerformanceMarks.getMarks();
      const activatedAt = marks.find((mark) =>
        mark.name.endsWith('willLoadExtensionCode/patchbay.patchbay'),
      )!.startTime;
      const isFound = async () => {
        if (patchbay.servers().some((server) => (state ? server.state !== state : !server.offer))) return false;
        if (!vscode.lm.tools.some((tool) => tool.name === 'patchbay_find_tools')) return false;
        const options = { input: { query: name }, toolInvocationToken: undefined };
        const { content } = await vscode.lm.invokeTool('patchbay_find_tools', options);
        return !name || content.some((part: any) => part.value.includes(name) && part.value.includes('"properties"'));
      };
      while (!(await isFound())) {
        if (Date.now() - activatedAt > 300_000) throw new Error(`${name} was never found.`);
        await new Promise((resolve) => setTimeout(resolve, 10));
      }
      return Date.now() - activatedAt;
    },
    tools && `mcp__${server}__${tools.at(-1)!.name}`,
    state,
    SKIP_AUTO_APPROVE_WARNING,
  );
}

/** Calls a tool, timed inside the extension host. */
export function timedCall(editor: Editor, name: string, input: object): Promise<{ ms: number; text: string }> {
  const call = editor.run(
    async ({ vscode }, name, input) => {
      const startedAt = performance.now();
      const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
      return { ms: performance.now() - startedAt, text: content.map((part: any) => part.value ?? '').join('\n') };
    },
    name,
    input,
  );
  return within(`an answer from ${name}`, call);
}

/** The longest that a 1 ms timer in the extension host was kept waiting during `work`. */
export async function longestBlock(editor: Editor, work: () => Promise<unknown>): Promise<number> {
  await editor.run(({ require, state }) => {
    state.delays = require('node:perf_hooks').monitorEventLoopDelay({ resolution: 1 });
    state.delays.enable();
  });
  await work();
  return editor.run(({ state }) => {
    state.delays.disable();
    return state.delays.max / 1e6;
  });
}

/** The setting that `longestBlockSinceOpening` needs. */
export const MONITOR_OPENING = { 'driver.monitorsDelays': true };

export function longestBlockSinceOpening(editor: Editor): Promise<number> {
  return editor.run(({ state }) => state.delaysSinceOpening.max / 1e6);
}
