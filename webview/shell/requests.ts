import { useLayoutEffect, useState } from 'preact/hooks';
import type { SidebarCommand } from '../../src/contracts/messages/servers';
import { problemOf, type Problem } from '../../src/contracts/problem';
import { request, type MessageName, type Params, type Push, type Result } from './channel';
import { Store } from './store';

/** The last failure that no view showed by itself. */
export const lastFailure = new Store<Problem | undefined>(undefined);

export function showFailure(error: unknown): void {
  const problem = problemOf(error);
  if (problem.kind !== 'cancelled') lastFailure.set(problem);
}

/** A request whose answer is not needed. The shell shows its failure. */
export function send<Name extends MessageName>(name: Name, params: Params<Name>): void {
  lastFailure.set(undefined);
  request(name, params).catch(showFailure);
}

export function runCommand(command: SidebarCommand, ...args: string[]): void {
  send('shell.command', { command, args });
}

export function copyText(text: string): void {
  send('shell.copy', { text });
}

export interface Loaded<T> {
  /** Stays while new parameters load, so that a list does not flicker as the user types. */
  readonly value?: T;
  readonly problem?: Problem;
  readonly loading: boolean;
}

type Load<T> = (signal: AbortSignal, show: (value: T) => void) => Promise<unknown>;

function useLoaded<T>(key: string, load: Load<T>): Loaded<T> {
  const [state, setState] = useState<{ key?: string; value?: T; problem?: Problem }>({});
  useLayoutEffect(() => {
    const controller = new AbortController();
    load(controller.signal, (value) => setState({ key, value })).catch((error: unknown) => {
      if (!controller.signal.aborted) setState({ key, problem: problemOf(error) });
    });
    return () => controller.abort();
  }, [key]);
  const loading = state.key !== key;
  return { value: state.value, problem: loading ? undefined : state.problem, loading };
}

/** The latest value of a stream, for as long as the component is shown. */
export function useLive<Name extends MessageName>(name: Name, params: Params<Name>): Loaded<Push<Name>> {
  return useLoaded(JSON.stringify([name, params]), (signal, onPush) => request(name, params, { signal, onPush }));
}

/** A request's answer, asked for again when the parameters or `revision` change. */
export function useRequest<Name extends MessageName>(
  name: Name,
  params: Params<Name>,
  revision?: unknown,
): Loaded<Result<Name>> {
  return useLoaded(JSON.stringify([name, params, revision]), (signal, show) =>
    request(name, params, { signal }).then(show),
  );
}
