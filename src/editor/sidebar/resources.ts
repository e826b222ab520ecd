import type { resourcesMessages } from '../../contracts/messages/resources';
import type { EditorContext } from '../context';
import type { Handlers } from './channel';

export function resourcesHandlers(_context: EditorContext): Handlers<typeof resourcesMessages> {
  return {};
}
