import type { toolsMessages } from '../../contracts/messages/tools';
import type { EditorContext } from '../context';
import type { Handlers } from './channel';

export function toolsHandlers(_context: EditorContext): Handlers<typeof toolsMessages> {
  return {};
}
