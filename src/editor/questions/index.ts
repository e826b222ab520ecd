import * as vscode from 'vscode';
import type { QuestionPrompts } from '../../workspace/questions';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import { inbox } from './waiting';

/** Patchbay's own prompts, for questions that no caller takes. Their code loads with the first question. */
export function createQuestionPrompts(): QuestionPrompts {
  return {
    elicit: async (...asked) => (await import('./elicit')).elicit(...asked),
    confirmSampling: async (...asked) => (await import('./sampling')).confirmSampling(...asked),
    sample: async (server, request, signal) => (await import('./sampling')).sample(server, request, signal),
  };
}

export function registerQuestions(context: EditorContext): vscode.Disposable {
  const first = inbox.onDidChange(() => {
    first.dispose();
    void import('./announce').then(({ announceQuestions }) =>
      context.extension.subscriptions.push(announceQuestions()),
    );
  });
  return vscode.Disposable.from(
    first,
    registerCommands(context, {
      'patchbay.showQuestions': async (id) =>
        (await import('./announce')).showQuestion(typeof id === 'string' ? id : undefined),
    }),
  );
}
