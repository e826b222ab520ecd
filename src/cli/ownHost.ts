// The command as a host of the core, for when no window is open.
import { homedir } from 'node:os';
import { version } from '../../package.json';
import type { AgentHost } from '../agents/folderWorkspace';
import { readEditorSettings, type EditorSettings } from '../agentSetup/editorSettings';
import { launchPreparer } from '../catalog/packages/prepareLaunch';
import { Catalogs } from '../catalog/sources/catalogs';
import type { Log } from '../contracts/ports';
import { failure } from '../contracts/problem';
import { commandSecrets } from '../trust/keychain';
import { createCore } from '../workspace/core';
import type { Host } from '../workspace/types';
import { beforeExit } from './exit';
import type { Invocation } from './invocation';
import { tell } from './terminal';
import { startWatchdog } from './watchdog';

export interface OwnHost extends AgentHost {
  /** Resolves once every process has ended. */
  close(): Promise<void>;
}

export async function openOwnHost(
  { storage, verbose }: Invocation,
  confirmCall?: Host['confirmCall'],
): Promise<OwnHost> {
  let editor: EditorSettings | undefined;
  const editorSettings = async (): Promise<EditorSettings | undefined> => (editor = await readEditorSettings(storage));
  const isEditors = await editorSettings().then(Boolean, () => true);
  const place = { storageDirectory: storage, env: process.env };
  const catalogs = new Catalogs({ ...place, setting: () => editor?.catalogs });
  const prepare = launchPreparer({
    ...place,
    fastStart: () => editor?.fastStart ?? true,
    expectedHashes: (id, options) => catalogs.hashesOf(id, options),
  });
  const log = logOf('patchbay', verbose);
  let watchdog: ReturnType<typeof startWatchdog> | undefined;
  const core = createCore({
    ...{ ...place, log, confirmCall, clientVersion: version, home: homedir() },
    secrets: commandSecrets(storage, { isEditors }),
    serverLog: (label) => logOf(label, verbose),
    showWarning: (message) => tell(message),
    prepareLaunch: (launch, options) => {
      watchdog ??= startWatchdog(storage);
      return prepare(launch, options);
    },
    // Declared, so that a question goes to the caller whose call raised it.
    questions: {
      elicit: (server) => Promise.reject(failure('protocol', `${server} has a question, and there is nobody to ask.`)),
    },
  });
  void core.tidy();
  const close = beforeExit(() => core.dispose().then(() => watchdog?.dispose()));
  return { core, storage, version, log, editorSettings, close };
}

function logOf(source: string, verbose: boolean): Log {
  const write = (message: string): void => void (verbose && tell(['dim', `${source}: ${message}`]));
  return { info: write, warn: write, error: write };
}
