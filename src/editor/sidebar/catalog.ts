import type { catalogMessages } from '../../contracts/messages/catalog';
import type { EditorContext } from '../context';
import type { Handlers } from './channel';

export function catalogHandlers(_context: EditorContext): Handlers<typeof catalogMessages> {
  return {};
}
