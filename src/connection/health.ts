import { problemOf } from '../contracts/problem';
import { isVersionRefusal } from './errors';
import type { ClientSession } from './clientSession';

const INTERVAL_MS = 30_000;
const SHORTEST_GAP_MS = 1_000;

/** Closes a session whose server no longer answers. It checks at intervals, and soon after any doubt. */
export function watchHealth(session: ClientSession, isBusy: () => boolean, intervalMs = INTERVAL_MS): void {
  let timer: NodeJS.Timeout | undefined;
  let isDue = false;
  let checkedAt = -Infinity;

  const schedule = (ms: number): void => {
    clearTimeout(timer);
    if (!session.ended.aborted) timer = setTimeout(() => void check(), ms).unref();
  };

  const check = async (): Promise<void> => {
    isDue = true;
    // A server at a breakpoint answers nothing, and a ping would stop at those in its handlers.
    if (session.channel.debuggee?.isAttached) return schedule(SHORTEST_GAP_MS);
    // A server that works on a call may be unable to answer anything else, and the call has its own deadline.
    if (isBusy()) return schedule(SHORTEST_GAP_MS);
    const ping = session.isModern ? 'server/discover' : 'ping';
    // Some servers never answer a ping, so a request that they did answer before has the last word.
    const error =
      (await failureOf(session, ping)) && (await failureOf(session, session.capabilities.tools ? 'tools/list' : ping));
    if (error && !isBusy()) return session.close(error);
    isDue = false;
    checkedAt = performance.now();
    schedule(error ? SHORTEST_GAP_MS : intervalMs);
  };

  session.onDoubt(() => {
    if (isDue) return;
    isDue = true;
    schedule(Math.max(0, checkedAt + SHORTEST_GAP_MS - performance.now()));
  });
  session.ended.addEventListener('abort', () => clearTimeout(timer));
  schedule(intervalMs);
}

/** An error in reply is a sign of life too. */
async function failureOf(session: ClientSession, method: string): Promise<unknown> {
  try {
    await session.ask(method);
    return undefined;
  } catch (error) {
    const problem = problemOf(error);
    return problem.rpc && !isVersionRefusal(problem) ? undefined : error;
  }
}
