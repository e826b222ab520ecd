import type { editorMessages } from '../../contracts/messages/editor';
import type { EditorContext } from '../context';
import type { Handlers } from './channel';

export function editorHandlers(_context: EditorContext): Handlers<typeof editorMessages> {
  return {};
}
