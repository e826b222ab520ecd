import type { JSX } from 'preact';
import type { ServerKey } from '../../src/contracts/identity';
import type { WaitingQuestion } from '../../src/contracts/messages/questions';
import { send } from '../shell';
import { Button } from '../ui';
import { useQuestions } from './useQuestions';

export const WAITING_CALL = { words: 'Waiting for your answer', icon: 'comment-discussion', tone: 'tone-warning' };

/** What a running call waits for: its own question, or one of its server that cannot be traced to any request. */
export function useQuestionOf(serverKey: ServerKey, callId: string | undefined): WaitingQuestion | undefined {
  const { questions } = useQuestions();
  if (callId === undefined) return undefined;
  return (
    questions.find(({ call }) => call?.id === callId) ??
    questions.find((question) => question.serverKey === serverKey && question.caller === undefined)
  );
}

export function AnswerButton({ question: { id } }: { readonly question: WaitingQuestion }): JSX.Element {
  return <Button onClick={() => send('questions.show', { id })}>Answer</Button>;
}
