// Real `patchbay mcp` processes come, call and go, beside the window's own calls of the same servers.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { serveCommand } from '../../src/agents/serveCommand';
import { editorSettingsOf, knownFolderOf, readEditorSettings } from '../../src/agentSetup/editorSettings';
import { withDeadline } from '../../src/contracts/async';
import { messageOf } from '../../src/contracts/problem';
import { AgentServer } from '../../src/gateway/agents/agentServer';
import { AgentRegistry } from '../../src/gateway/agents/registry';
import { ERAS, TestClient } from '../integration/gateway/clients';
import { hostOf } from '../integration/gateway/setup';
import { builtCli } from '../support/cli';
import type { TestWindow } from '../support/testWindow';
import { HANG_MS } from './check';
import { NO_ANSWER, type Outcome, type Outcomes } from './outcomes';
import { LEDGERS } from './project';
import type { Random } from './random';

const AGENTS_AT_ONCE = 4;
const CALLS_AT_ONCE = 3;
const CALLS_PER_AGENT = 50;
const WINDOW_CALLS_PER_AGENT = 10;
const AGENTS_PER_KILL = 3;
const CALLS_PER_CRASH = 100;
const CALLS_PER_OUTAGE = 400;
const OUTAGE_MS = 1_000;

interface Caller extends Pick<Outcome, 'caller' | 'folder'> {
  readonly send: (server: string, args: object) => Promise<string>;
  isKilled?: boolean;
}

export class Agents {
  calls = 0;
  started = 0;
  killed = 0;
  outages = 0;
  private listener?: AgentServer;
  private outage = Promise.resolve();

  constructor(
    private readonly window: TestWindow,
    private readonly folders: readonly string[],
    private readonly outcomes: Outcomes,
    private readonly random: Random,
  ) {}

  /** Does for the command what an editor's window does. */
  async listen(): Promise<void> {
    const { window } = this;
    const { folder, core, settings, scope } = window;
    const storage = window.host.storageDirectory;
    await editorSettingsOf(storage).writeIfChanged({ terminalAgents: true, fastStart: true, settings });
    await knownFolderOf(storage, folder).writeIfChanged({ id: scope.id, name: scope.name, folder, overrides: {} });
    const host = { ...hostOf(window), core, storage, editorSettings: () => readEditorSettings(storage) };
    this.listener = await AgentServer.start(
      { ...host, serveCommand: (socket, request) => serveCommand(host, socket, request) },
      new AgentRegistry(join(storage, 'agents')),
      [folder],
    );
  }

  stopListening(): void {
    this.listener?.dispose();
  }

  /** Ends once that many agents have come and gone. */
  async runUntil(agents: number): Promise<void> {
    const { window } = this;
    const own: Caller = { caller: 'window', folder: window.folder, send: (id, args) => window.text(id, 'note', args) };
    await atOnce(AGENTS_AT_ONCE, async () => {
      while (this.started < agents)
        await Promise.all([this.visit(++this.started), this.makeCalls(own, WINDOW_CALLS_PER_AGENT)]);
    });
    await this.outage;
  }

  private async visit(number: number): Promise<void> {
    const { home, storageDirectory } = this.window.host;
    const [name, folder] = [`agent ${number}`, this.random.pick(this.folders)];
    const client = new TestClient(this.random.pick(ERAS), { name });
    const env = { HOME: home, USERPROFILE: home, PATCHBAY_HOME: storageDirectory };
    await client.connect({ command: process.execPath, args: [await builtCli(), 'mcp'], cwd: folder, env });
    const send = async (id: string, args: object) => {
      const { content } = await client.call(`${id}__note`, args, { timeout: 2 * HANG_MS });
      return content.map(({ text }: { text: string }) => text).join('\n');
    };
    const caller: Caller = { caller: name, folder, send };
    await this.makeCalls(caller, CALLS_PER_AGENT);
    if (number % AGENTS_PER_KILL === 0) {
      const calling = atOnce(CALLS_AT_ONCE, () => this.call(caller, 1_000));
      await delay(this.random.below(100));
      caller.isKilled = process.kill(client.sdk.transport.pid, 'SIGKILL');
      this.killed++;
      await calling;
    }
    await client.close();
    // The SDK reports here an answer to a request that it has not made, or has had an answer to.
    this.outcomes.addStrays(caller.isKilled ? [] : client.errors.map(({ message }) => `${name}: ${message}`));
  }

  private async makeCalls(caller: Caller, amount: number): Promise<void> {
    let left = amount;
    await atOnce(CALLS_AT_ONCE, async () => {
      while (left-- > 0) await this.call(caller, this.random.pick([0, 0, 20, 100]));
    });
  }

  private async call(by: Caller, ms: number): Promise<void> {
    const number = ++this.calls;
    const [text, server] = [`note ${number}`, this.random.pick(Object.keys(LEDGERS))];
    const ending = number % CALLS_PER_CRASH === 0 ? 'crash' : this.random.oneIn(10) ? 'error' : undefined;
    if (number % CALLS_PER_OUTAGE === 0) this.outage = this.outage.then(() => this.interrupt());
    const answer = await withDeadline(by.send(server, { text, ms, ending }).catch(messageOf), HANG_MS, () => NO_ANSWER);
    this.outcomes.add({ text, server, answer, caller: by.caller, folder: by.folder, isAbandoned: by.isKilled });
    // An agent that started during an outage is refused at once, and would use up its calls on that.
    if (answer.includes('only a window can read')) await this.outage;
  }

  /** To the agents this is a reload of the window. */
  private async interrupt(): Promise<void> {
    this.stopListening();
    await delay(OUTAGE_MS);
    await this.listen();
    this.outages++;
  }
}

function atOnce(amount: number, work: () => Promise<void>): Promise<unknown> {
  return Promise.all(Array.from({ length: amount }, work));
}
