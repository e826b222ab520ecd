import * as z from 'zod';
import { CLIENT_IDS, type AgentConnection, type ClientPreview, type ClientStatus } from '../agents';
import { takes } from './protocol';

export interface ClientList {
  readonly clients: readonly ClientStatus[];
  /** The setting `patchbay.terminalAgents`. */
  readonly isTurnedOn: boolean;
}

const change = z.object({ client: z.enum(CLIENT_IDS), action: z.enum(['connect', 'disconnect']) });

export const agentsMessages = {
  'agents.clients': takes(z.object({})).streams<ClientList>(),
  'agents.connections': takes(z.object({})).streams<readonly AgentConnection[]>(),
  'agents.preview': takes(change).returns<ClientPreview>(),
  /** `token` is that of the preview on screen. `turnsOn` if the button said so, beside what that means. */
  'agents.apply': takes(change.extend({ token: z.string(), turnsOn: z.boolean() })).returns<{
    readonly backup?: string;
  }>(),
  /** Asks in a dialog. */
  'agents.turnOn': takes(z.object({})).returns(),
};
