import * as z from 'zod';
import type { CheckReport } from '../check';
import type { ServerKey } from '../identity';
import type { SavedCall, SavedCallList, SkippedRestart } from '../savedCalls';
import { takes } from './protocol';
import type { ServerRow } from './servers';

/** A report with only the first of its findings and tools. */
export interface CheckPage extends CheckReport {
  readonly toolCount: number;
}

export interface AfterRestart {
  /** The page runs it, and then answers with `savedCalls.ran`. */
  readonly due?: { readonly turn: number; readonly call: SavedCall };
  readonly skipped?: SkippedRestart;
}

const server = z.object({ serverKey: z.string() });
const savedCall = server.extend({ revision: z.string() });

export const workbenchMessages = {
  /** `null` while no file has the server. */
  'workbench.server': takes(server).streams<ServerRow | null>(),
  /** Its key, once it has another name. */
  'workbench.renamed': takes(server).streams<ServerKey>(),
  'workbench.showInSidebar': takes(
    z.object({ view: z.string() }).catchall(z.union([z.string(), z.boolean()]).optional()),
  ).returns(),
  /** `null` until it has listed its tools. */
  'workbench.check': takes(server.extend({ limit: z.number().int().nonnegative() })).streams<CheckPage | null>(),
  'workbench.copyCheck': takes(server).returns(),

  'savedCalls.list': takes(server).streams<SavedCallList>(),
  /** `repeats` is as for `tools.run`, and `replaces` a revision. */
  'savedCalls.save': takes(
    server.extend({
      ...{ name: z.string(), toolName: z.string(), json: z.string() },
      ...{ repeats: z.string().optional(), replaces: z.string().optional() },
    }),
  ).returns(),
  'savedCalls.rename': takes(savedCall.extend({ name: z.string() })).returns(),
  /** Asks first, and answers whether it was deleted. */
  'savedCalls.delete': takes(savedCall).returns<boolean>(),
  'savedCalls.setAfterRestart': takes(savedCall.extend({ isOn: z.boolean() })).returns(),
  'savedCalls.openFile': takes(server).returns(),
  /** Calls run after a restart only while a page listens to this. */
  'savedCalls.afterRestart': takes(server).streams<AfterRestart>(),
  'savedCalls.ran': takes(z.object({ turn: z.number() })).returns(),
};
