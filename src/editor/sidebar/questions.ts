import * as vscode from 'vscode';
import type { questionsMessages } from '../../contracts/messages/questions';
import { showQuestion } from '../questions/announce';
import { inbox } from '../questions/waiting';
import { live, type Handlers } from './channel';

export function questionsHandlers(): Handlers<typeof questionsMessages> {
  return {
    'questions.list': (_params, call) => live(call, [inbox.onDidChange], () => inbox.waiting),
    'questions.reply': ({ id, ...reply }) => inbox.reply(id, reply),
    'questions.show': ({ id }) => showQuestion(id),
    'questions.chooseModel': async () => void (await vscode.commands.executeCommand('patchbay.chooseSamplingModel')),
  };
}
