import { catalogMessages, type CatalogRoutes } from './catalog';
import { editorMessages, type EditorRoutes } from './editor';
import type { Reply } from './protocol';
import { resourcesMessages, type ResourcesRoutes } from './resources';
import { serversMessages, type ServersRoutes } from './servers';
import { toolsMessages, type ToolsRoutes } from './tools';

export const messages = {
  ...serversMessages,
  ...editorMessages,
  ...catalogMessages,
  ...toolsMessages,
  ...resourcesMessages,
};

export type Messages = typeof messages;

/** Each view's parameters, by its name. */
export type Routes = ServersRoutes & EditorRoutes & CatalogRoutes & ToolsRoutes & ResourcesRoutes;
export type ViewName = keyof Routes;
export type Route = { [View in ViewName]: { readonly view: View } & Routes[View] }[ViewName];

export type ToWebview = Reply | { readonly kind: 'navigate'; readonly route: Route };
