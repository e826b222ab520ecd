import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { count, revealInvisible } from '../../src/contracts/text';
import { Guarded } from '../shell/Failures';
import { Badge, Banner, Icon } from '../ui';
import { QuestionCard } from './QuestionCard';
import './questions.css';
import { useQuestions } from './useQuestions';

/** Under every view of the sidebar, so that a question moves nothing that is in use, and what is typed into it stays. */
export function QuestionsPane(): JSX.Element {
  const { questions, wanted } = useQuestions();
  const [foldedOver, setFoldedOver] = useState<{ ids: readonly string[]; times?: number }>();
  const [withdrawnBy, setWithdrawnBy] = useState<string>();
  const pane = useRef<HTMLElement>(null);
  const hadFocus = useRef(false);

  const ids = questions.map(({ id }) => id);
  // A new question unfolds it, and so does a request to see one.
  const isOpen = !foldedOver || foldedOver.times !== wanted?.times || ids.some((id) => !foldedOver.ids.includes(id));
  const focusCard = (id: string | undefined): HTMLElement | undefined => {
    const card = pane.current?.querySelector<HTMLElement>(`[data-question="${id}"]`) ?? undefined;
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: 'start' });
    return card;
  };
  useLayoutEffect(() => void focusCard(wanted?.id), [wanted?.times]);

  // Read before the render, which may take the focused card away.
  hadFocus.current = document.hasFocus() && Boolean(pane.current?.contains(document.activeElement));
  useLayoutEffect(() => {
    if (!hadFocus.current || pane.current?.contains(document.activeElement)) return;
    if (!focusCard(ids[0])) document.querySelector<HTMLElement>('[role="tabpanel"]')?.focus();
  });

  return (
    <>
      <div class="visually-hidden" role="status">
        {ids.length > 0 && `${count(ids.length, 'question')} from servers, at the end of the sidebar`}
      </div>
      <section ref={pane} class="questions" aria-label="Questions" hidden={ids.length === 0 && !withdrawnBy}>
        {ids.length > 0 && (
          <h2>
            <button
              type="button"
              class="row questions-toggle"
              aria-expanded={isOpen}
              onClick={() => setFoldedOver(isOpen ? { ids, times: wanted?.times } : undefined)}
            >
              <Icon name={isOpen ? 'chevron-down' : 'chevron-right'} />
              <span class="grow truncate">Questions</span>
              <Badge>{ids.length}</Badge>
            </button>
          </h2>
        )}
        <div class="view questions-list" hidden={!isOpen && ids.length > 0}>
          {withdrawnBy && (
            <Banner severity="info" onDismiss={() => setWithdrawnBy(undefined)}>
              {revealInvisible(withdrawnBy)} no longer waits for the answers that you had begun. They were not sent.
            </Banner>
          )}
          {questions.map((question) => (
            <Guarded key={question.id}>
              <QuestionCard question={question} onUnsent={() => setWithdrawnBy(question.server)} />
            </Guarded>
          ))}
        </div>
      </section>
    </>
  );
}
