import { randomUUID } from 'node:crypto';
import type { ElicitRequestParams, ElicitResult } from '@modelcontextprotocol/client';
import type { QuestionBody, QuestionOrigin, Typed } from '../../contracts/messages/questions';
import { fieldsOf } from '../../workspace/questions/form';
import type { Verdict } from '../../workspace/questions/inbox';
import { readForm, showForm } from '../../workspace/questions/shownForm';
import { openInBrowser } from '../browser';
import { inbox } from './waiting';

export async function elicit(
  server: string,
  question: ElicitRequestParams,
  signal: AbortSignal,
  origin: QuestionOrigin,
): Promise<ElicitResult> {
  const ask = (
    body: QuestionBody,
    accept: (values: readonly Typed[]) => Promise<Verdict<ElicitResult>>,
  ): Promise<ElicitResult> =>
    inbox.ask({ ...origin, id: randomUUID(), server, body }, signal, ({ action, values = [] }) =>
      action === 'decline' || action === 'cancel' ? { answer: { action } } : accept(values),
    );

  const { message } = question;
  if (question.mode === 'url') {
    const url = new URL(question.url);
    // The editor may ask once more, in a dialog of its own.
    return ask({ kind: 'link', message, url: url.href, host: url.host }, async () => ({
      answer: { action: (await openInBrowser(url)) ? 'accept' : 'cancel' },
    }));
  }
  const fields = fieldsOf(question.requestedSchema);
  return ask({ kind: 'form', message, fields: await showForm(fields) }, async (values) => {
    const verdict = await readForm(fields, values);
    return 'answer' in verdict ? { answer: { action: 'accept', content: verdict.answer } } : verdict;
  });
}
