import type { editorMessages } from '../../contracts/messages/editor';
import { failure } from '../../contracts/problem';
import type { EditorContext } from '../context';
import { live, type Handlers } from './channel';
import { EditorSession } from './serverEditor/session';

export function editorHandlers({ manager }: Pick<EditorContext, 'manager'>): Handlers<typeof editorMessages> {
  const sessions = new Map<string, EditorSession>();
  const find = (id: string): EditorSession => {
    const session = sessions.get(id);
    if (!session) throw failure('unavailable', 'This form has been closed. Open the server again.');
    return session;
  };
  return {
    'editor.open': async ({ session: id, serverKey }, call) => {
      const session = new EditorSession(manager, serverKey);
      sessions.set(id, session);
      await live(call, [manager.onDidChange], () => session.opened).finally(() => sessions.delete(id));
    },
    'editor.paste': ({ session, form, text, pick }) => find(session).paste(form, text, pick),
    'editor.check': ({ session, ...draft }) => find(session).check(draft),
    'editor.convert': ({ session, ...draft }) => find(session).convert(draft),
    'editor.save': ({ session, ...draft }) => find(session).save(draft),
    'editor.prepareTest': ({ session, ...draft }) => find(session).prepareTest(draft),
    'editor.runTest': ({ session, hash }, { push, signal }) => find(session).runTest(hash, push, signal),
  };
}
