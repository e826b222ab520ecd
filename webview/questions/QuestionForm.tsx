import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Objections, QuestionField, QuestionReply, Typed } from '../../src/contracts/messages/questions';
import { request, showFailure } from '../shell';
import { Button, LinkButton } from '../ui';
import { AnswerField } from './AnswerField';

export function QuestionForm({
  id,
  fields,
  onUnsent,
}: {
  readonly id: string;
  readonly fields: readonly QuestionField[];
  readonly onUnsent: () => void;
}): JSX.Element {
  const [values, setValues] = useState(() => fields.map(({ initial }) => initial));
  const [objections, setObjections] = useState<Objections>([]);
  const [refusals, setRefusals] = useState(0);
  const form = useRef<HTMLDivElement>(null);
  const progress = useRef({ isEdited: false, isSending: false }).current;
  useLayoutEffect(() => () => void (progress.isEdited && !progress.isSending && onUnsent()), []);
  useLayoutEffect(() => {
    const invalid = form.current?.querySelector('.field-invalid');
    invalid?.querySelector<HTMLElement>('vscode-text-field, vscode-text-area, vscode-checkbox, select')?.focus();
    invalid?.scrollIntoView({ block: 'nearest' });
  }, [refusals]);

  const reply = async (action: QuestionReply['action']): Promise<void> => {
    if (progress.isSending) return;
    progress.isSending = true;
    const found = await request('questions.reply', { id, action, values }).catch(showFailure);
    if (found?.length === 0) return;
    progress.isSending = false;
    setObjections(found ?? []);
    setRefusals((times) => times + 1);
  };
  const change = (place: number, value: Typed): void => {
    progress.isEdited = true;
    setValues((current) => current.map((each, index) => (index === place ? value : each)));
    setObjections((current) => current.filter(({ field }) => field !== place));
  };
  return (
    <div ref={form} class="stack">
      {fields.map((field, place) => (
        <AnswerField
          key={place}
          field={field}
          value={values[place] ?? null}
          error={objections.find((objection) => objection.field === place)?.message}
          onChange={(value) => change(place, value)}
        />
      ))}
      <div class="actions">
        <Button onClick={() => void reply('accept')}>{fields.length > 0 ? 'Send' : 'Accept'}</Button>
        <Button secondary onClick={() => void reply('decline')}>
          Decline
        </Button>
        <LinkButton onClick={() => void reply('cancel')}>Dismiss</LinkButton>
      </div>
    </div>
  );
}
