import { useLayoutEffect, useState } from 'preact/hooks';
import type { ServerKey } from '../../../src/contracts/identity';
import type { AfterRestart } from '../../../src/contracts/messages/workbench';
import { repeatsOf, type SavedCall, type SkippedRestart } from '../../../src/contracts/savedCalls';
import { request, showFailure } from '../../shell';
import { startTrial, type Run, type Target } from '../../try/useTrial';

/** Also a part of the keys of all the call's drafts, and of no other's. */
export function slotOf(name: string): string {
  return JSON.stringify(['saved', name]);
}

/** Each saved call has a form and a last result of its own. */
export function targetOf(serverKey: ServerKey, { name, toolName }: SavedCall): Target {
  return { serverKey, toolName, slot: slotOf(name) };
}

/** As it was saved, whatever its form holds now. */
export function runSaved(serverKey: ServerKey, call: SavedCall): Promise<Run> {
  return startTrial(targetOf(serverKey, call), call.json, repeatsOf(call));
}

/** Runs the calls that the host finds due after a restart, and gives why it left them out the last time. */
export function useRunsAfterRestart(serverKey: ServerKey): SkippedRestart | undefined {
  const [skipped, setSkipped] = useState<SkippedRestart>();
  useLayoutEffect(() => {
    const controller = new AbortController();
    const onPush = ({ due, skipped }: AfterRestart): void => {
      setSkipped(skipped);
      if (!due) return;
      runSaved(serverKey, due.call)
        .then(() => request('savedCalls.ran', { turn: due.turn }))
        .catch(showFailure);
    };
    request('savedCalls.afterRestart', { serverKey }, { signal: controller.signal, onPush }).catch(showFailure);
    return () => controller.abort();
  }, [serverKey]);
  return skipped;
}
