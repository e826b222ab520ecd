import type { WaitingQuestions } from '../../src/contracts/messages/questions';
import { request, showFailure, useStore } from '../shell';
import { Store } from '../shell/store';

let waiting: Store<WaitingQuestions> | undefined;

/** One stream serves the whole page, however many running calls it shows. */
export function useQuestions(): WaitingQuestions {
  if (!waiting) {
    waiting = new Store<WaitingQuestions>({ questions: [] });
    request('questions.list', {}, { onPush: waiting.set }).catch(showFailure);
  }
  return useStore(waiting);
}
