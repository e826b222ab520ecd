import type { DiscoverResult, PriorDiscovery, VersionNegotiationOptions } from '@modelcontextprotocol/client';
import { abortable } from '../contracts/async';
import type { Protocol, RemoteLaunch, StdioLaunch } from '../contracts/launch';
import { PatchbayError, problemOf } from '../contracts/problem';
import { requestUrlOf, socketOf } from '../contracts/serverUrl';
import type { Attempt } from './attempt';
import type { Channel } from './channel';
import { LenientClient } from './client';
import { ClientSession } from './clientSession';
import { LiveConnection } from './connection';
import { Deadline, LONGEST_TIMER_MS, timedOut } from './deadline';
import { explain, isVersionRefusal } from './errors';
import { withCookies } from './http/cookies';
import { createFetch } from './http/fetch';
import { SseChannel } from './http/sseChannel';
import { StreamableChannel } from './http/streamableChannel';
import { tappedFetch } from './http/tappedFetch';
import { withProcessHints } from './process/diagnose';
import { locate } from './process/locate';
import { withStartSlot } from './process/startSlots';
import { StdioChannel } from './process/stdioChannel';
import type { LinkOptions } from './types';
import { notesTo } from './wire/notes';
import { Wiretap } from './wire/wiretap';

const LONGEST_PROBE_MS = 10_000;

/** Connects and lists. When it rejects, with a `PatchbayError`, nothing of the attempt is left running. */
export async function openConnection(attempt: Attempt): Promise<LiveConnection> {
  const { options, signal, report } = attempt;
  const { launch } = options;
  let connection: LiveConnection | undefined;
  try {
    connection = await (launch.kind === 'stdio' ? connectStdio(launch, attempt) : connectRemote(launch, attempt));
    report('Listing tools');
    await connection.discover(signal);
    return connection;
  } catch (error) {
    await connection?.close(error);
    const { problem } = explain(error, options);
    throw new PatchbayError(launch.kind === 'stdio' ? withProcessHints(problem, launch, attempt) : problem);
  }
}

async function connectStdio(launch: StdioLaunch, attempt: Attempt): Promise<LiveConnection> {
  const { options, output, report } = attempt;
  const program = await locate(launch, attempt);
  const note = notesTo(options.log, attempt.slips);
  const debug = launch.dev?.debug;
  const debugging = debug && (await import('./debug/debuggee'));
  return withStartSlot(attempt, () =>
    withConnectDeadline(attempt, async (signal, limitMs, deadline) => {
      const start = async (protocol: Protocol, probeMs: number): Promise<LiveConnection> => {
        report(protocol === 'legacy' ? 'Starting the server' : 'Asking the server for its protocol');
        const params = { ...program, launch, options, output, note };
        const debuggee = (output.debuggee = debug && debugging && new debugging.Debuggee(debug, options, report));
        const channel = new StdioChannel({ ...params, debuggee });
        deadline.unlessDebugged(debuggee);
        // A probe is never debugged, so a start-up that fails would not get as far as its breakpoints.
        if (debuggee && protocol === '2026-07-28')
          return handshake(channel, negotiation(protocol, LONGEST_TIMER_MS), attempt, signal);
        if (protocol === attempt.spoken) return handshake(channel, negotiation(protocol, probeMs), attempt, signal);
        const prior =
          protocol === 'legacy'
            ? undefined
            : await probe(new StdioChannel({ ...params, isProbe: true }), protocol, probeMs, options, signal);
        return handshake(channel, { mode: 'legacy' }, attempt, signal, prior);
      };
      if (launch.protocol !== 'auto') return start(launch.protocol, limitMs * 0.8);
      try {
        if (attempt.spoken)
          return await start(attempt.spoken === '2026-07-28' ? attempt.spoken : 'legacy', limitMs / 3);
      } catch (error) {
        // Unless it has crashed, the save may have changed its protocol.
        if (signal.aborted || explain(error, options).problem.kind === 'spawn') throw error;
      }
      try {
        return await start('auto', Math.min(limitMs / 3, LONGEST_PROBE_MS));
      } catch (error) {
        // It was too slow for the probe and has now refused the legacy handshake, so a longer probe is worth it.
        if (!isVersionRefusal(explain(error, options).problem)) throw error;
        return start('2026-07-28', limitMs);
      }
    }),
  );
}

/** Learns the era from a process of its own, which ends before the real one starts: some servers exit when asked. */
async function probe(
  channel: Channel,
  protocol: Protocol,
  timeoutMs: number,
  options: LinkOptions,
  signal: AbortSignal,
): Promise<PriorDiscovery> {
  // Pinned, so that an old server's probe is never initialized.
  const client = new LenientClient(options, negotiation('2026-07-28', timeoutMs));
  try {
    signal.throwIfAborted();
    await abortable(client.connect(channel), signal);
    return { kind: 'modern', discover: client.getDiscoverResult() as DiscoverResult };
  } catch (error) {
    if (protocol !== 'auto' || signal.aborted || error instanceof PatchbayError) throw error;
    return { kind: 'legacy' };
  } finally {
    await channel.close();
  }
}

function connectRemote(launch: RemoteLaunch, attempt: Attempt): Promise<LiveConnection> {
  const { options, report } = attempt;
  const tap = new Wiretap(options.trace);
  const bareFetch = tappedFetch(createFetch({ ca: launch.ca?.pem, socket: socketOf(launch.url) }), tap);
  const plainFetch = withCookies(bareFetch, requestUrlOf(launch.url).origin, options);
  const fetch = options.authorize?.(plainFetch) ?? plainFetch;
  const note = notesTo(options.log, attempt.slips);
  return withConnectDeadline(attempt, async (signal, limitMs) => {
    const connectSse = (sse: SseChannel): Promise<LiveConnection> => {
      report('Connecting over SSE');
      return handshake(sse, { mode: 'legacy' }, attempt, signal);
    };
    if (launch.transport === 'sse') {
      if (launch.protocol !== '2026-07-28') return connectSse(new SseChannel(launch, fetch, note, false, tap));
      throw new PatchbayError({
        kind: 'config',
        message: 'Protocol 2026-07-28 does not run over SSE. Change "transport" or "protocol".',
        fixes: [{ action: 'edit-config', field: 'transport' }],
      });
    }
    report('Connecting');
    let channel = new StreamableChannel(launch, fetch, note, tap);
    try {
      return await handshake(channel, negotiation(launch.protocol, limitMs * 0.8), attempt, signal).catch(
        async (error: unknown) => {
          if (launch.protocol !== 'auto' || signal.aborted || !channel.failedAtProbe(error)) throw error;
          channel = new StreamableChannel(launch, fetch, note, tap);
          const connection = await handshake(channel, { mode: 'legacy' }, attempt, signal);
          note(
            'fails when it is asked for revision 2026-07-28, so Patchbay speaks an older one. "protocol": "legacy" skips the question',
            'warning',
          );
          return connection;
        },
      );
    } catch (error) {
      const mayBeSse = launch.transport === 'auto' && launch.protocol !== '2026-07-28' && channel.mayBeSse;
      if (!mayBeSse || signal.aborted) throw error;
      const sse = new SseChannel(launch, fetch, note, true, tap);
      const connection = await connectSse(sse).catch((sseError: unknown) => {
        const isNoSseEither =
          !sse.hasEndpoint && !signal.aborted && problemOf(explain(sseError, options)).kind === 'protocol';
        throw isNoSseEither ? error : sseError;
      });
      options.log.info('The server does not take Streamable HTTP, so Patchbay uses SSE.');
      return connection;
    }
  });
}

function withConnectDeadline<T>(
  { options, signal }: Attempt,
  work: (signal: AbortSignal, limitMs: number, deadline: Deadline) => Promise<T>,
): Promise<T> {
  const { connectSeconds } = options.timeouts();
  const expired = (): Error => timedOut('The server did not answer', connectSeconds, 'connectSeconds');
  const deadline = new Deadline(connectSeconds, expired, signal);
  return deadline.guard((limit) => work(limit, connectSeconds * 1000, deadline));
}

function negotiation(protocol: Protocol, timeoutMs: number): VersionNegotiationOptions {
  return { mode: protocol === '2026-07-28' ? { pin: protocol } : protocol, probe: { timeoutMs } };
}

async function handshake(
  channel: Channel,
  versions: VersionNegotiationOptions,
  { options, tasks, slips }: Attempt,
  signal: AbortSignal,
  prior?: PriorDiscovery,
): Promise<LiveConnection> {
  const session = new ClientSession(channel, versions, options);
  const connection = new LiveConnection(session, tasks, slips);
  try {
    await session.handshake(signal, prior);
    return connection;
  } catch (error) {
    await session.close(error);
    throw error;
  }
}
