import { messages, type Messages } from '../../contracts/messages';
import type { EditorContext } from '../context';
import { agentsHandlers } from './agents';
import { catalogHandlers } from './catalog';
import { Channel, type ChannelHost } from './channel';
import { editorHandlers } from './editor';
import { exportHandlers } from './export';
import { questionsHandlers } from './questions';
import { resourcesHandlers } from './resources';
import { serversHandlers } from './servers';
import { toolChangesHandlers } from './toolChanges';
import { toolsHandlers } from './tools';
import { traceHandlers } from './trace';
import { workbenchHandlers } from './workbench';

export function openChannel(context: EditorContext, host: ChannelHost, callerName: string): Channel<Messages> {
  const handlers = {
    ...serversHandlers(context),
    ...editorHandlers(context),
    ...catalogHandlers(context),
    ...toolChangesHandlers(context),
    ...toolsHandlers(context, callerName),
    ...traceHandlers(context),
    ...questionsHandlers(),
    ...resourcesHandlers(context),
    ...agentsHandlers(context),
    ...exportHandlers(context),
    ...workbenchHandlers(context),
  };
  return new Channel(messages, handlers, host);
}
