import type { CallToolResult, ServerCapabilities } from '@modelcontextprotocol/client';
import { abortable } from '../contracts/async';
import type { Severity } from '../contracts/check';
import { Emitter, type Disposable } from '../contracts/events';
import { OWN_LOG_LEVEL } from '../contracts/logLevels';
import { problemOf, type Problem } from '../contracts/problem';
import type { ServerWarning } from '../contracts/status';
import { clip } from '../contracts/text';
import { Deadline, timedOut } from './deadline';
import { headersFor } from './discovery/headerParams';
import { listTools, NO_TOOLS, type Discovered } from './discovery/listTools';
import { Refresher } from './discovery/refresher';
import { watchHealth } from './health';
import { quoted } from './http/status';
import { keyRefusal, saysKeyIsBad } from './keys/refusal';
import { Requests } from './requests';
import { toCallResult, toFeatureResult } from './results';
import { logLine, LogRate, severityOf, withErrorData } from './serverLog';
import type { ClientSession } from './clientSession';
import { ChangeWatcher } from './changeWatcher';
import { asksForTask } from './tasks/state';
import type { Task } from './tasks/task';
import type {
  Connection,
  FeatureMethod,
  FeatureResult,
  RequestOptions,
  ServerNotification,
  ToolListing,
} from './types';
import { Warnings } from './warnings';

const HEADER_MISMATCH = -32020;
const WARNING_CHARACTERS = 2_000;
const STRAY_OUTPUT_HINT =
  'The server writes text that is not MCP to stdout. Patchbay puts it in the log; the server should use stderr for it.';
const RELAYED: ReadonlySet<string> = new Set<ServerNotification['method']>([
  'notifications/resources/list_changed',
  'notifications/resources/updated',
  'notifications/prompts/list_changed',
  'notifications/message',
  'notifications/elicitation/complete',
]);

/** What callers use of a session. It is made before the handshake, so that no early question or change is missed. */
export class LiveConnection implements Connection {
  protocolVersion = '';
  capabilities: ServerCapabilities = {};
  instructions?: string;
  description?: string;
  refusal?: Problem;
  readonly ended: AbortSignal;
  private readonly changed = new Emitter();
  readonly onDidChange = this.changed.event;
  private readonly notified = new Emitter<ServerNotification>();
  readonly onNotification = this.notified.event;
  private readonly troubles: Warnings;
  private readonly requests: Requests;
  private readonly logRate: LogRate;
  private readonly watcher: ChangeWatcher;
  private refresher?: Refresher<Discovered>;
  private discovered?: Discovered;

  constructor(
    private readonly session: ClientSession,
    tasks: Set<Task>,
    readonly slips: ReadonlyMap<string, Severity>,
  ) {
    this.ended = session.ended;
    this.logRate = new LogRate(session.options.log);
    this.troubles = new Warnings(session.options, () => this.changed.fire());
    this.requests = new Requests(session, tasks);
    this.watcher = new ChangeWatcher(session, this.troubles, (method, params) => this.hear(method, params));
    session.client.fallbackNotificationHandler = ({ method, params }) => Promise.resolve(this.hear(method, params));
    session.channel.onEvent(({ kind }) => {
      if (kind === 'stray-output') this.troubles.set('stdout', 'output', STRAY_OUTPUT_HINT);
    });
    const { debuggee } = session.channel;
    debuggee?.onDidChange(() => {
      if (debuggee.warning) this.troubles.set('debug', 'debug', debuggee.warning);
      this.changed.fire();
    });
  }

  get listing(): ToolListing {
    return (this.discovered ?? NO_TOOLS).listing;
  }

  get warnings(): readonly ServerWarning[] {
    return this.troubles.list;
  }

  /** Whether any call got an answer. Listings do not count: each reconnect brings some by itself. */
  get hasServed(): boolean {
    return this.requests.hasServed;
  }

  /** The step after the handshake. */
  async discover(signal: AbortSignal): Promise<void> {
    const { session } = this;
    this.protocolVersion = session.client.getNegotiatedProtocolVersion() ?? '';
    this.capabilities = session.capabilities;
    this.instructions = session.client.getInstructions();
    this.description = session.client.getServerVersion()?.description;
    // A legacy server logs unasked.
    if (session.isModern && this.capabilities.logging) this.requests.logLevel = OWN_LOG_LEVEL;
    await abortable(this.watcher.watchLists(), signal);
    this.refresher = new Refresher(
      () => this.load(),
      (outcome) => this.publish(outcome),
      session.ended,
    );
    await abortable(this.refresher.refresh(), signal);
    this.requests.takeOverTasks();
    watchHealth(session, () => this.requests.isBusy);
  }

  async refreshTools(): Promise<void> {
    await this.refresher?.refresh();
  }

  async callTool(name: string, args: Record<string, unknown>, options: RequestOptions): Promise<CallToolResult> {
    const params = this.discovered?.headerParams.get(name);
    const headers = params && headersFor(params, args);
    const tool = this.listing.tools.find((each) => each.name === name);
    const call = { name, arguments: args, ...(asksForTask(this.session, tool) && { task: {} }) };
    try {
      const result = await this.requests.run('tools/call', call, options, headers);
      return this.judged(toCallResult(result), args);
    } catch (error) {
      if (problemOf(error).kind === 'key-refused') this.setRefusal(problemOf(error));
      // The definition has changed unannounced. The next call should have the right headers.
      if (problemOf(error).rpc?.code === HEADER_MISMATCH) this.refresher?.invalidate();
      throw error;
    }
  }

  async request<M extends FeatureMethod>(
    method: M,
    params: Record<string, unknown>,
    options: RequestOptions,
  ): Promise<FeatureResult<M>> {
    const isLocalSetting = method === 'logging/setLevel' && this.session.isModern;
    if (isLocalSetting) this.requests.logLevel = params.level;
    const result = isLocalSetting ? {} : await this.requests.run(method, params, options);
    return toFeatureResult(method, result, this.session.options.log);
  }

  subscribe(uri: string, signal?: AbortSignal): Promise<Disposable> {
    return this.watcher.watchResource(uri, signal);
  }

  notifyRootsChanged(): void {
    // A modern server asks for the roots whenever it needs them.
    if (!this.session.isModern) this.session.client.sendRootsListChanged().catch(() => undefined);
  }

  close(reason: unknown): Promise<void> {
    return this.session.close(reason);
  }

  /** A result that blames the key gets the diagnosis too, so that its reader learns what to do. */
  private judged(result: CallToolResult, args: Record<string, unknown>): CallToolResult {
    if (!result.isError) {
      this.setRefusal(undefined);
      return result;
    }
    const { keys = [], launch, redact } = this.session.options;
    const texts = result.content.flatMap((block) => (block.type === 'text' ? [block.text] : []));
    const error = texts.join('\n') || JSON.stringify(result.structuredContent ?? '');
    if (!saysKeyIsBad(error, keys, args)) return result;
    this.setRefusal(keyRefusal(keys, error, `A tool answered: ${quoted(error, launch, redact)}`));
    return { ...result, content: [...result.content, { type: 'text', text: keyRefusal(keys, error, '').message }] };
  }

  private setRefusal(problem: Problem | undefined): void {
    if (this.refusal?.message === problem?.message) return;
    this.refusal = problem;
    if (problem) this.session.options.log.error(problem.message);
    this.changed.fire();
  }

  private hear(method: string, params: Record<string, unknown> | undefined): void {
    if (this.ended.aborted) return;
    const { log, redact } = this.session.options;
    if (method === 'notifications/message' && this.logRate.admits())
      log[severityOf(params?.level)](logLine(params, redact));
    if (method === 'notifications/tools/list_changed') this.refresher?.invalidate();
    else if (method === 'notifications/tasks/status') this.requests.wakeTask(params?.taskId);
    else if (RELAYED.has(method)) this.notified.fire({ method: method as ServerNotification['method'], params });
  }

  private load(): Promise<Discovered> {
    const { session } = this;
    // So far only its probe has answered: the real process may still be starting.
    const isStarting = session.isModern && session.options.launch.kind === 'stdio' && !this.discovered;
    const setting = isStarting ? 'connectSeconds' : 'listSeconds';
    const seconds = session.options.timeouts()[setting];
    const expired = (): Error => timedOut('The server did not list its tools', seconds, setting);
    const deadline = new Deadline(seconds, expired, this.ended).unlessDebugged(session.channel.debuggee);
    return deadline.guard(async (signal) => {
      if (this.capabilities.tools) return listTools(session, signal, this.discovered);
      // Older servers often have tools without declaring them.
      if (!session.isModern)
        return listTools(session, signal, this.discovered).catch(() => this.discovered ?? NO_TOOLS);
      if (isStarting) await session.send('server/discover', undefined, { signal });
      return NO_TOOLS;
    });
  }

  private publish(outcome: PromiseSettledResult<Discovered>): void {
    if (outcome.status === 'rejected') {
      const message = `The tools could not be listed again, so the last list stays in use. ${clip(withErrorData(problemOf(outcome.reason)), WARNING_CHARACTERS)}`;
      if (this.discovered) this.troubles.set('listing', 'refresh', message);
      return;
    }
    this.discovered = outcome.value;
    if (outcome.value.cut) this.troubles.set('listing', 'refresh', outcome.value.cut);
    else this.troubles.clear('listing');
    this.changed.fire();
  }
}
