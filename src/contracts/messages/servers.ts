import * as z from 'zod';
import type { FolderHints } from '../layers';
import type { Denial } from '../sandbox';
import type { Overview, ServerStatus } from '../status';
import { takes } from './protocol';

/** A status without the server's instructions and capabilities, which can be long. */
export type ServerRow = Omit<ServerStatus, 'offer' | 'expected'> & { readonly isOffered: boolean };

export interface ServerList {
  readonly servers: readonly ServerRow[];
  readonly overview: Overview;
}

/** The only commands that the webview can run. None of them approves anything without a dialog. */
const command = z.enum([
  'patchbay.clearActivity',
  'patchbay.copyError',
  'patchbay.import',
  'patchbay.installCommand',
  'patchbay.openResult',
  'patchbay.openWalkthrough',
  'patchbay.openWorkbench',
  'patchbay.refreshTools',
  'patchbay.remove',
  'patchbay.restart',
  'patchbay.reviewToolChanges',
  'patchbay.setExposure',
  'patchbay.setPermission',
  'patchbay.setSecret',
  'patchbay.setStart',
  'patchbay.showLog',
  'patchbay.signIn',
  'patchbay.signOut',
  'patchbay.update',
]);

export type SidebarCommand = z.infer<typeof command>;

const key = z.string();

const scope = z.object({ scopeId: z.string() });

export const layersMessages = {
  'layers.hints': takes(z.object({})).returns<readonly FolderHints[]>(),
  'layers.include': takes(scope.extend({ files: z.array(z.string()) })).returns(),
  'layers.stopIncluding': takes(scope.extend({ item: z.string() })).returns(),
  /** The location is the one that was on screen. */
  'layers.consent': takes(scope.extend({ location: z.string() })).returns(),
  'layers.chooseRunner': takes(
    scope.extend({ file: z.string(), client: z.string(), runner: z.enum(['patchbay', 'client']) }),
  ).returns(),
  'layers.reset': takes(z.object({ key, part: z.string().optional() })).returns(),
  /** Only a file of that scope's configuration. */
  'layers.open': takes(scope.extend({ path: z.string(), id: z.string().optional() })).returns(),
  'layers.keepOutOfGit': takes(scope).returns(),
};

const sandboxMessages = {
  /** Those that can still be allowed or dismissed. */
  'sandbox.denials': takes(z.object({ key })).streams<readonly Denial[]>(),
  /** The denial is the one that was on screen, and the click is its approval. */
  'sandbox.allow': takes(z.object({ key, access: z.enum(['read', 'write', 'network']), target: z.string() })).returns(),
  'sandbox.dismiss': takes(z.object({ key })).returns(),
  'sandbox.runWith': takes(z.object({ key })).returns(),
};

export const serversMessages = {
  ...layersMessages,
  ...sandboxMessages,
  'servers.list': takes(z.object({})).streams<ServerList>(),
  /** Each hash is the one that was on screen. */
  'servers.approve': takes(z.object({ shown: z.array(z.object({ key, hash: z.string() })) })).returns(),
  'servers.setEnabled': takes(z.object({ key, enabled: z.boolean() })).returns(),
  /** The command takes a fix's addresses and names from the server's own problem, and not from here. */
  'servers.fix': takes(z.object({ key, fix: z.looseObject({ action: z.string() }) })).returns(),
  'servers.openNoticeSetting': takes(z.object({ noticeId: z.string() })).returns(),
  'shell.command': takes(z.object({ command, args: z.array(z.string()).max(2) })).returns(),
  'shell.copy': takes(z.object({ text: z.string() })).returns(),
};
