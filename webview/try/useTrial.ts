import type { Routes } from '../../src/contracts/messages';
import type { RunUnderWay, ToolDetail, ToolRun } from '../../src/contracts/messages/tools';
import { problemOf, type Problem } from '../../src/contracts/problem';
import { MASK } from '../../src/contracts/text';
import { draftStore, request, useStore, type Store, type Update } from '../shell';
import { argumentsOf, inMode, NO_INPUT, type Arguments, type Input } from './input';

export type Run =
  | ({ readonly state: 'running'; readonly cancel: () => void } & Partial<RunUnderWay>)
  | { readonly state: 'answered'; readonly answer: ToolRun }
  | { readonly state: 'failed'; readonly problem: Problem };

export interface Trial {
  readonly input: Input;
  readonly setInput: Update<Input>;
  readonly run?: Run;
  /** Fills the form and the JSON tab. */
  readonly load: (json: string) => void;
  /** What Run would send. */
  readonly read: () => Arguments;
  readonly start: (json: string, repeats?: string) => void;
}

/** A `slot` has arguments and a run of its own, apart from the tool's. */
export type Target = Routes['try'] & { readonly slot?: string };

const inputOf = ({ serverKey, toolName, slot = '' }: Target): Store<Input> =>
  draftStore<Input>(`try.input ${serverKey} ${slot} ${toolName}`, NO_INPUT);
const runOf = ({ serverKey, toolName, slot = '' }: Target): Store<Run | undefined> =>
  draftStore<Run | undefined>(`try.run ${serverKey} ${slot} ${toolName}`, undefined);

/** One tool's arguments and last run. Both outlast the view, and so does a call under way. */
export function useTrial(target: Target, tool?: ToolDetail | null): Trial {
  const input = useStore(inputOf(target));
  const shapes = tool?.form ?? [];
  return {
    input,
    setInput: inputOf(target).set,
    run: useStore(runOf(target)),
    load: (json) => inputOf(target).set(({ mode }) => inMode(shapes, { ...NO_INPUT, mode: 'json', json }, mode)),
    read: () => argumentsOf(shapes, inputOf(target).value),
    start: (json, repeats) => void startTrial(target, json, repeats),
  };
}

/** Fills a tool's form and JSON tab, whether or not they are shown. */
export function loadTrial(target: Target, json: string, repeats?: string): void {
  inputOf(target).set({ ...NO_INPUT, mode: 'json', json, repeats: json.includes(MASK) ? repeats : undefined });
}

/** Calls the tool, and gives how that ended. An earlier call that is still under way goes on, and Activity has it. */
export async function startTrial(target: Target, json: string, repeats?: string): Promise<Run> {
  const { serverKey, toolName } = target;
  const shown = runOf(target);
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  const show = (run: Run): void =>
    shown.set((current) => (current?.state === 'running' && current.cancel === cancel ? run : current));
  const onPush = (underWay: RunUnderWay): void => show({ state: 'running', ...underWay, cancel });
  shown.set({ state: 'running', cancel });
  const run = await request(
    'tools.run',
    { serverKey, toolName, json, repeats },
    { signal: controller.signal, onPush },
  ).then(
    (answer): Run => ({ state: 'answered', answer }),
    (error: unknown): Run => ({ state: 'failed', problem: problemOf(error) }),
  );
  show(run);
  return run;
}
