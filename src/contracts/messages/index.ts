import type { ClientId } from '../agents';
import type { ServerKey } from '../identity';
import { agentsMessages } from './agents';
import { catalogMessages } from './catalog';
import { editorMessages } from './editor';
import { exportMessages } from './export';
import type { Reply } from './protocol';
import { questionsMessages } from './questions';
import { resourcesMessages } from './resources';
import { serversMessages } from './servers';
import { toolChangesMessages } from './toolChanges';
import { toolsMessages } from './tools';
import { traceMessages } from './trace';
import { workbenchMessages } from './workbench';

export const messages = {
  ...serversMessages,
  ...editorMessages,
  ...catalogMessages,
  ...toolChangesMessages,
  ...toolsMessages,
  ...traceMessages,
  ...questionsMessages,
  ...resourcesMessages,
  ...agentsMessages,
  ...exportMessages,
  ...workbenchMessages,
};

export type Messages = typeof messages;

/** Each view's parameters, by its name. */
export interface Routes {
  /** With a key, that server is opened and scrolled to. */
  servers: { readonly serverKey?: ServerKey };
  /** Without a key, a new server. `test` goes straight to the test's approval, and `addsSandbox` ticks that box. */
  editor: { readonly serverKey?: ServerKey; readonly test?: boolean; readonly addsSandbox?: boolean };
  catalog: { readonly query?: string };
  tools: { readonly serverKey?: ServerKey };
  try: { readonly serverKey: ServerKey; readonly toolName: string };
  /** With a client, the change that connects it is shown. */
  agents: { readonly connect?: ClientId };
  export: object;
  activity: { readonly serverKey?: ServerKey };
  /** With a prompt's name or a template, its form is opened. */
  resources: { readonly serverKey?: ServerKey; readonly prompt?: string; readonly template?: string };
}

export type ViewName = keyof Routes;
export type Route = { [View in ViewName]: { readonly view: View } & Routes[View] }[ViewName];

export type ToWebview = Reply | { readonly kind: 'navigate'; readonly route: Route };
