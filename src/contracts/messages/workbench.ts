import { z } from 'zod';
import { takes } from './protocol';
import type { ServerRow } from './servers';

const server = z.object({ serverKey: z.string() });

export const workbenchMessages = {
  /** `null` while no file has the server. */
  'workbench.server': takes(server).streams<ServerRow | null>(),
  'workbench.showInSidebar': takes(
    z.object({ view: z.string() }).catchall(z.union([z.string(), z.boolean()]).optional()),
  ).returns(),
};
