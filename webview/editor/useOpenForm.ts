import { useLayoutEffect } from 'preact/hooks';
import type { Route } from '../../src/contracts/messages';
import type { Draft, OpenedServer } from '../../src/contracts/messages/editor';
import { problemOf, type Problem } from '../../src/contracts/problem';
import { request, useDraft } from '../shell';
import { place } from '../shell/navigation';

interface Form {
  readonly formId: string;
  readonly controller: AbortController;
  /** The move that opened it. A return through the tabs has the same one. */
  readonly route: Route;
  readonly opened?: OpenedServer;
  readonly problem?: Problem;
  /** Missing until the user changes something. */
  readonly draft?: Draft;
}

interface Forms {
  /** Those with changes that the user has left, and the one in view. The last is the newest. */
  readonly all: readonly Form[];
  readonly shownId?: string;
}

export interface OpenForm extends Omit<Form, 'controller' | 'route'> {
  /** Its changes are from an earlier visit. */
  readonly isResumed: boolean;
  readonly setDraft: (change: (draft: Draft) => Draft) => void;
  readonly reopen: () => void;
  /** Drops the draft, and the credentials that the host holds for it. */
  readonly close: () => void;
}

/**
 * A form with changes outlives the view, so that the user can look elsewhere and come back. It does not outlive its
 * server, and a visit that `wantsSaved`, such as Test on the server's row, leaves it aside.
 */
export function useOpenForm(serverKey: string | undefined, wantsSaved: boolean): OpenForm | undefined {
  const [{ all, shownId }, setForms] = useDraft<Forms>(`editor:${serverKey ?? 'new'}`, { all: [] });
  const { route } = place.value;

  const change = (next: (forms: Forms) => Forms): void =>
    setForms((before) => {
      const after = next(before);
      const left = after.all.findLast(({ formId, draft, opened }) => {
        return formId !== after.shownId && draft && !opened?.isRemoved;
      });
      const kept = after.all.filter((form) => form === left || form.formId === after.shownId);
      for (const { formId, controller } of before.all) {
        if (!kept.some((form) => form.formId === formId)) controller.abort();
      }
      return { ...after, all: kept };
    });
  const update = (formId: string | undefined, fields: (form: Form) => Partial<Form>): void =>
    change((forms) => ({
      ...forms,
      all: forms.all.map((form) => (form.formId === formId ? { ...form, ...fields(form) } : form)),
    }));
  const close = (): void =>
    change((forms) => ({ ...forms, all: forms.all.filter(({ formId }) => formId !== shownId) }));

  const open = (): void => {
    const formId = crypto.randomUUID();
    const controller = new AbortController();
    const { signal } = controller;
    change((forms) => ({ all: [...forms.all, { formId, controller, route }], shownId: formId }));
    const onPush = (opened: OpenedServer): void => update(formId, () => ({ opened }));
    request('editor.open', { formId, serverKey }, { signal, onPush }).catch(
      (error: unknown) => signal.aborted || update(formId, () => ({ problem: problemOf(error) })),
    );
  };

  useLayoutEffect(() => {
    let isResumed = false;
    change((forms) => {
      const left = forms.all.findLast((form) => form.draft && (!wantsSaved || form.route === route));
      isResumed = left !== undefined;
      return { all: forms.all, shownId: left?.formId };
    });
    if (!isResumed) open();
    return () => change((forms) => ({ all: forms.all }));
  }, []);

  const shown = all.find(({ formId }) => formId === shownId);
  const reopen = (): void => {
    close();
    open();
  };
  const setDraft: OpenForm['setDraft'] = (edit) =>
    update(shownId, ({ draft, opened }) => ({ draft: opened && edit(draft ?? { form: opened.form }) }));
  return shown && { ...shown, isResumed: shown.route !== route, setDraft, reopen, close };
}
