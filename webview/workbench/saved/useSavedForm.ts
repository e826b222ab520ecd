import { useLayoutEffect } from 'preact/hooks';
import { parseExact } from '../../../src/contracts/exactJson';
import type { ServerKey } from '../../../src/contracts/identity';
import { canonicalJson } from '../../../src/contracts/json';
import { repeatsOf, type SavedCall } from '../../../src/contracts/savedCalls';
import { MASK } from '../../../src/contracts/text';
import { useDraft, useLive } from '../../shell';
import { useTrial, type Trial } from '../../try/useTrial';
import { targetOf } from './trials';

interface SavedForm {
  readonly trial: Trial;
  /** Whether it says something else than the file. */
  readonly isEdited: boolean;
  /** Without the tool, there is no form. */
  readonly isUnlisted: boolean;
  readonly revert: () => void;
}

/** Fills a call's form, and again when its file changes, unless that would lose what the user has typed. */
export function useSavedForm(serverKey: ServerKey, call: SavedCall): SavedForm {
  const { toolName, json, revision } = call;
  const target = targetOf(serverKey, call);
  const { value: tool, loading } = useLive('tools.detail', { serverKey, toolName });
  const trial = useTrial(target, tool);
  const [loaded, setLoaded] = useDraft<string | undefined>(
    `saved.json ${serverKey} ${target.slot} ${toolName}`,
    undefined,
  );
  const isReady = Boolean(tool) && !loading;
  const says = (wanted: string): boolean => {
    const typed = trial.read().json;
    return typed !== undefined && canonicalJson(parseExact(typed)) === canonicalJson(parseExact(wanted));
  };

  useLayoutEffect(() => {
    if (!isReady) return;
    if (loaded === undefined || (loaded !== json && (says(loaded) || says(json)))) {
      trial.load(json);
      setLoaded(json);
    }
    trial.setInput((input) => ({ ...input, repeats: json.includes(MASK) ? repeatsOf(call) : undefined }));
  }, [isReady, loaded, revision]);

  return {
    trial,
    isUnlisted: tool === null,
    isEdited: isReady && loaded !== undefined && !says(json),
    revert: () => setLoaded(undefined),
  };
}
