import { setImmediate } from 'node:timers/promises';
import type { CallToolResult, TextContent } from '@modelcontextprotocol/client';
import { credentialsInArguments } from '../../config/nestedCredentials';
import { abortable, once } from '../../contracts/async';
import { stringifyExact } from '../../contracts/exactJson';
import { failure, messageOf, PatchbayError, problemOf } from '../../contracts/problem';
import { clip, revealInvisible } from '../../contracts/text';
import { repairArguments } from '../../tools/argumentRepair';
import { doubtfulNumbers } from '../../tools/roundedNumbers';
import { whyNotCallable } from '../../tools/whyNotCallable';
import { withPermittedFixes } from '../../trust/policy';
import { redactJson } from '../../trust/redaction';
import type { WorkspaceContext } from '../context';
import { withBinding, type Binding } from './binding';
import { causeOf } from './cause';
import { followLog } from './callLog';
import { denialNotice, followDenials, textOf, withDenials } from './denials';
import type { WorkspaceServer } from '../servers/server';
import type { Caller, CallReply, Host } from '../types';

const MAX_NAME_CHARACTERS = 200;
const LOGGED_REPAIRS = 20;
const SENT_ROUND = 'The server got a round number. If you wrote another, check what the call has done.';
/** Copilot turns a quoted number back into a double where a direct tool's schema wants one. */
const QUOTE_IT =
  'Call again with the original digits in quotes: Patchbay sends them as a number where the schema wants one. If you did quote them, ask the user to put this server behind search with "Patchbay: Set Tool Exposure", or to run the call with "Patchbay: Try a Tool".';

const loadResults = once(() => import('../../tools/results'));

export interface ToolCall {
  readonly server: WorkspaceServer;
  readonly toolName: string;
  readonly args: Record<string, unknown>;
  readonly caller: Caller;
}

/** Every tool call, from whatever caller: recorded, checked, sent once, redacted and bounded. */
export async function callTool(context: WorkspaceContext, asked: ToolCall, dispatch = send): Promise<CallReply> {
  const { host, activity } = context;
  const call = withRepairedArguments(asked);
  const { server, args, caller } = call;
  const masks = server.masks.forCall([...new Set([asked.args, args])].flatMap((each) => credentialsInArguments(each)));
  const tool = clip(masks.redact(call.toolName), MAX_NAME_CHARACTERS);
  const folder = server.scope.folder === undefined ? context.folders()[0] : server.scope;
  const entry = activity.begin(
    { caller: caller.name, serverKey: server.key, server: server.label, toolName: tool },
    {
      sent: args,
      shown: masks.redactArguments(args),
      folder,
      causeOf: (ending) => causeOf(ending, server.masks.redactDiagnostics),
    },
  );
  caller.onBegin?.(entry.id);
  const logged = followLog(server);
  const deniedBy = followDenials(server);
  try {
    const subject = `The call of "${tool}" on the server "${server.label}"`;
    const notices = checkNumbers(asked);
    const answer = await withBinding(server, caller, subject, (binding) => dispatch(host, binding, call, entry.id));
    // Parsing a large answer has kept the host's thread long enough.
    await setImmediate();
    const denials = redactJson(
      deniedBy(() => (answer.isError ? textOf(answer) : '')),
      masks.redact,
    );
    const redacted = await masks.redactResult(answer);
    // First, so that no cut of a long result takes it.
    const told: TextContent[] = denials.length > 0 ? [{ type: 'text', text: `[${denialNotice(denials)}]` }] : [];
    const result =
      told.length > 0 && answer.isError ? { ...redacted, content: [...told, ...redacted.content] } : redacted;
    const { toModelResult } = await loadResults();
    await setImmediate();
    const onImageSlip = (slip: string): void => server.log.info(`Mended an image from "${tool}" that ${slip}.`);
    const forModel = toModelResult(
      { ...result, content: [...result.content, ...(answer.isError ? [] : told), ...notices] },
      { server: server.label, tool, onImageSlip },
    );
    entry.end({ result, ...logged(), ...(denials.length > 0 && { denials }) });
    return { id: entry.id, result, forModel };
  } catch (error) {
    const cause = withPermittedFixes(problemOf(error), server.view.facts.settings);
    const found = deniedBy(() => (cause.rpc ? cause.message : ''));
    const denials = redactJson(found, masks.redact);
    const problem = redactJson(withDenials(cause, found), masks.redact);
    entry.end({ problem, ...logged(), ...(denials.length > 0 && { denials }) });
    throw new PatchbayError(problem);
  }
}

/** Records a call of a name that no callable tool has, and resolves to the reason. Nothing is started or sent. */
export function refuseCall(context: WorkspaceContext, call: ToolCall): Promise<string> {
  const { server, toolName } = call;
  const refuse = (): never => {
    const { kind, condition } = server.availability;
    const row = server.view.rows.find((each) => each.toolName === toolName);
    throw new PatchbayError((kind !== 'offered' && condition.problem) || whyNotCallable(row));
  };
  return callTool(context, call, refuse).then(() => '', messageOf);
}

function withRepairedArguments(call: ToolCall): ToolCall {
  const { server, toolName } = call;
  const repairs: string[] = [];
  const schema = server.view.callable.byName.get(toolName)?.inputSchema ?? {};
  const args = repairArguments(schema, call.args, (repair) => repairs.push(repair));
  if (repairs.length > 0)
    server.log.info(
      `Changed arguments of "${toolName}" to fit its schema: ${repairs.slice(0, LOGGED_REPAIRS).join(', ')}.`,
    );
  return { ...call, args };
}

/** Refuses a number that the editor has most likely rounded. Of one that it may have, the model is told. */
function checkNumbers({ server, toolName, args, caller }: ToolCall): TextContent[] {
  const doubtful = caller.roundsNumbers ? doubtfulNumbers(args) : [];
  if (doubtful.length === 0) return [];
  const rounded = doubtful.filter(({ isRound }) => !isRound);
  const paths = (rounded.length > 0 ? rounded : doubtful).map(({ path }) => `"${path}"`).join(', ');
  const names = clip(server.masks.redact(paths), MAX_NAME_CHARACTERS);
  const cause = `The editor rounds numbers of over 15 digits, and may have changed ${names}`;
  server.log.warn(`${cause} in a call of "${toolName}", which was ${rounded.length > 0 ? 'not ' : ''}sent.`);
  if (rounded.length === 0) return [{ type: 'text', text: `[${cause}. ${SENT_ROUND}]` }];
  throw failure('config', `Nothing was sent. ${cause}. ${QUOTE_IT}`);
}

async function send(host: Host, binding: Binding, call: ToolCall, id: string): Promise<CallToolResult> {
  const { server, toolName, args } = call;
  const { view, tools } = server;
  const definition = (): string | undefined => tools.record?.definitions.get(toolName);
  // If the reason why the caller did not ask is gone after the wait, Patchbay asks.
  const ranUnasked = view.runsUnasked(toolName);
  if (server.availability.kind === 'offered' && !server.awaitsNewTools) assertCallable(call);

  const connection = await binding.connect();
  assertCallable(call);
  if (view.permissions.of(toolName) === 'ask' || (ranUnasked && !view.runsUnasked(toolName))) {
    const shown = definition();
    await confirm(host, binding, call);
    await binding.connect();
    assertCallable(call);
    if (definition() !== shown)
      throw failure('unavailable', 'The tool changed while the user was asked. Call it again.');
  }

  const options = binding.requestOptions(() => assertCallable(call), { id, toolName });
  const result = await connection.callTool(tools.record?.live?.wireNames.get(toolName) ?? toolName, args, options);
  binding.instance.signIn.noteProblem(undefined);
  return result;
}

function assertCallable({ server: { view }, toolName }: ToolCall): void {
  if (view.callable.byName.has(toolName)) return;
  throw new PatchbayError(whyNotCallable(view.rows.find((row) => row.toolName === toolName)));
}

async function confirm(host: Host, { signal }: Binding, { server, toolName, args, caller }: ToolCall): Promise<void> {
  const shown = revealInvisible(stringifyExact(redactJson(args, server.masks.redact), undefined, 2));
  const asking = host.confirmCall?.({ caller: caller.name, server: server.label, toolName, arguments: shown }, signal);
  if (!asking) throw failure('approval', 'The tool is set to always ask, and there is nobody to ask.');
  if (!(await abortable(asking, signal))) throw failure('approval', 'The user did not allow it.');
}
