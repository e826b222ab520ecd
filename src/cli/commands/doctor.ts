import { accessSync, constants, existsSync } from 'node:fs';
import which from 'which';
import { version } from '../../../package.json';
import { serverNamed } from '../../agents/selection';
import { readEditorSettings } from '../../agentSetup/editorSettings';
import { messageOf } from '../../contracts/problem';
import { AGENTS_OFF } from '../../gateway/bridge/protocol';
import { isKeychainChosen, probeKeychain } from '../../trust/keychain';
import { openFolder } from '../folder';
import { EXIT, type ExitCode, type Invocation } from '../invocation';
import { printServer, serverJson, worstOf } from '../serverLines';
import { print, printJson, printTable } from '../terminal';

interface Check {
  readonly name: string;
  readonly result: keyof typeof MARKS;
  readonly text: string;
}

const MARKS = { ok: ['green', 'ok'], note: ['yellow', 'note'], failed: ['red', 'failed'] } as const;

/** Says how the command is set up here, and starts each server that may start. */
export async function doctor(invocation: Invocation, names: string[]): Promise<ExitCode> {
  const { operations, isInWindow } = await openFolder(invocation, 'look');
  const { folder, checkout, files, fileProblems, block, servers: all } = await operations.report();
  const chosen = names.length > 0 ? names.map((name) => serverNamed(all, name)) : all;
  const present = files.filter(({ exists }) => exists).map(({ path }) => path);
  const onPath = await which('patchbay', { nothrow: true });
  const checks: Check[] = [
    { name: 'Version', result: 'ok', text: `${version}, on Node ${process.versions.node}` },
    {
      name: 'PATH',
      result: onPath ? 'ok' : 'note',
      text: onPath ?? 'An agent started here would not find "patchbay".',
    },
    ...(await storageChecks(invocation.storage, isInWindow)),
    { name: 'Folder', result: 'ok', text: `${folder ?? 'None'}${checkout ? `, a worktree of ${checkout}` : ''}` },
    present.length > 0
      ? { name: 'Config', result: 'ok', text: present.join(', ') }
      : { name: 'Config', result: 'note', text: `There is no ${files.map(({ path }) => path).join(' or ')}.` },
    await operations.checkSandbox().then(
      (): Check => ({ name: 'Sandbox', result: 'ok', text: 'It works here.' }),
      (error: unknown): Check => ({ name: 'Sandbox', result: 'note', text: messageOf(error) }),
    ),
    ...fileProblems.map((text): Check => ({ name: 'Config', result: 'failed', text })),
    ...(block ? [{ name: 'Policy', result: 'failed', text: block.message } as const] : []),
  ];
  if (!invocation.json) printTable(checks.map(({ name, result, text }) => [MARKS[result], name, text]));
  const servers = await Promise.all(chosen.map(({ key }) => operations.start(key)));
  if (invocation.json) printJson({ checks, servers: servers.map(serverJson) });
  else if (servers.length > 0) {
    print();
    servers.forEach(printServer);
  }
  return checks.some(({ result }) => result === 'failed') ? EXIT.failed : worstOf(servers);
}

function keychainCheck(storage: string): Promise<Check> {
  return probeKeychain(storage).then(
    (): Check => ({ name: 'Secrets', result: 'ok', text: "They are kept in the system's keychain." }),
    (error: unknown): Check => ({ name: 'Secrets', result: 'note', text: `${messageOf(error)} Or use \${env:NAME}.` }),
  );
}

async function storageChecks(storage: string, isInWindow: boolean): Promise<Check[]> {
  try {
    if (existsSync(storage)) accessSync(storage, constants.W_OK);
    const editor = await readEditorSettings(storage);
    if (!editor) return [{ name: 'Storage', result: 'ok', text: storage }, await keychainCheck(storage)];
    const hasKeychain = await isKeychainChosen(storage);
    return [
      { name: 'Storage', result: 'ok', text: `${storage}, shared with the editor` },
      { name: 'Host', result: 'ok', text: isInWindow ? 'An open window does the work.' : 'No window is open.' },
      editor.terminalAgents
        ? { name: 'Agents', result: 'ok', text: 'Terminal agents are turned on.' }
        : { name: 'Agents', result: 'note', text: AGENTS_OFF.message },
      hasKeychain
        ? { name: 'Secrets', result: 'ok', text: "They are kept in the system's keychain as well." }
        : { name: 'Secrets', result: 'note', text: 'They need an open window, or the setting patchbay.keychain.' },
    ];
  } catch (error) {
    return [{ name: 'Storage', result: 'failed', text: messageOf(error) }];
  }
}
