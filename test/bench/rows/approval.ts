import { startHttpServer, type HttpTestServer } from '../../support/servers';
import { until, type Editor } from '../../editor/support';
import { patchbayConfig, withEditor } from '../editor';
import { kilobytes, ms, ratio, type Row } from '../figures';

const PATIENCE_MS = 600_000;
/** The editor's own client connects to each server after Patchbay has. */
const QUIET_MS = 5_000;

function cpuMs(editor: Editor): Promise<number> {
  return editor.run(() => (process.cpuUsage().user + process.cpuUsage().system) / 1000);
}

async function sidebarBytes(editor: Editor): Promise<number> {
  return Buffer.byteLength(JSON.stringify(await editor.webviewMessages()));
}

/** Resolves once the host has used under a fifth of a core for a while. Pinging 500 servers takes an eighth for good. */
async function quiet(editor: Editor): Promise<void> {
  const isQuiet = async () => {
    const before = await cpuMs(editor);
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    return (await cpuMs(editor)) - before < QUIET_MS / 5;
  };
  await until('the extension host to be quiet', isQuiet, PATIENCE_MS);
}

function measure({ url }: HttpTestServer, count: number) {
  const entries = Array.from({ length: count }, (_, index) => [`server-${index}`, { url: `${url}?server=${index}` }]);
  return withEditor({ files: patchbayConfig(Object.fromEntries(entries)) }, async (editor) => {
    const allAre = (state: string) =>
      editor.run(({ patchbay }, state) => patchbay.servers().filter((server) => server.state === state).length, state);
    await until('the servers to be read', async () => (await allAre('needs-approval')) === count);
    await (await editor.sidebar()).getByRole('listitem', { name: 'server-0', exact: true }).waitFor();
    await quiet(editor);

    const [cpuBefore, bytesBefore] = [await cpuMs(editor), await sidebarBytes(editor)];
    await editor.answering('Approve', editor.command('patchbay.approveAll'));
    await until('every server to connect', async () => (await allAre('connected')) === count, PATIENCE_MS);
    await quiet(editor);
    return { cpu: (await cpuMs(editor)) - cpuBefore, bytes: (await sidebarBytes(editor)) - bytesBefore };
  });
}

export const approval: Row = async () => {
  const server = await startHttpServer({ tools: [], toolCount: 5 });
  try {
    const tenth = await measure(server, 50);
    const whole = await measure(server, 500);
    return [
      ratio('Approving 500 HTTP servers: CPU time of the host, against 50', whole.cpu, tenth.cpu, 12, ms),
      ratio('Bytes sent to the sidebar meanwhile, against 50', whole.bytes, tenth.bytes, 12, kilobytes),
    ];
  } finally {
    await server.stop();
  }
};
