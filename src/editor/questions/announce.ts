import * as vscode from 'vscode';
import type { WaitingQuestion } from '../../contracts/messages/questions';
import { clip, count } from '../../contracts/text';
import { commandLink, plainLabel, plainMessage } from '../plainText';
import { VIEW_ID } from '../sidebar/navigation';
import { tell } from '../tell';
import { inbox } from './waiting';

const COMMAND = 'patchbay.showQuestions';
const NAME_CHARACTERS = 24;

/** Opens the sidebar at a question, and gives that the keyboard. */
export async function showQuestion(id: string | undefined): Promise<void> {
  if (inbox.waiting.questions.length === 0) return tell('info', 'No server is waiting for an answer.');
  await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
  inbox.want(id);
}

/** The status bar counts what waits, and a notification stays until the sidebar has shown it. Neither takes the keyboard. */
export function announceQuestions(): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('questions', vscode.StatusBarAlignment.Right);
  item.name = 'Patchbay Questions';
  item.command = COMMAND;
  item.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
  let toast: { readonly id: string; readonly close: () => void } | undefined;

  const update = (): void => {
    const { questions } = inbox.waiting;
    const label = `Patchbay: ${count(questions.length, 'question')} from ${namesOf(questions)}`;
    item.text = `$(question) ${count(questions.length, 'question')}`;
    item.tooltip = plainLabel(label);
    item.accessibilityInformation = { label };
    if (questions.length > 0) item.show();
    else item.hide();

    const newest = inbox.unseen.at(-1);
    if (newest?.id === toast?.id) return;
    toast?.close();
    toast = newest && { id: newest.id, close: notify(newest) };
  };
  update();
  return vscode.Disposable.from(item, inbox.onDidChange(update), { dispose: () => toast?.close() });
}

function namesOf(questions: readonly WaitingQuestion[]): string {
  return clip([...new Set(questions.map(({ server }) => server))].join(', '), 200);
}

/** Only a notification of progress neither hides by itself nor outlasts its cause. It can have links, but no buttons. */
function notify({ id, server }: WaitingQuestion): () => void {
  let close = (): void => undefined;
  const closed = new Promise<void>((resolve) => (close = resolve));
  const subject = plainMessage(`The server "${clip(server, NAME_CHARACTERS)}" has a question.`);
  const title = `${subject} ${commandLink('Answer', COMMAND, id)}`;
  void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, () => closed);
  return close;
}
