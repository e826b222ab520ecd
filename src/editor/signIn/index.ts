import * as vscode from 'vscode';
import { Deferred } from '../../contracts/deferred';
import { failure } from '../../contracts/problem';
import { registerCommands } from '../commands';
import type { EditorContext } from '../context';
import { tell } from '../tell';
import { CALLBACK_PATH, Callbacks } from './callbacks';

export function registerSignIn(context: EditorContext): vscode.Disposable {
  const callbacks = new Callbacks();
  const signIns = new Deferred(async () => new (await import('./signIns')).SignIns(context, callbacks));
  return vscode.Disposable.from(
    { dispose: () => signIns.value?.dispose() },
    // A link can only finish a sign-in that the user began: it has to carry that sign-in's `state`.
    vscode.window.registerUriHandler({
      handleUri: ({ path, query }) => {
        if (path !== CALLBACK_PATH || callbacks.deliver(new URLSearchParams(query))) return;
        tell('warning', 'That link belongs to no sign-in that is waiting. Choose Sign In again.');
      },
    }),
    registerCommands(context, {
      'patchbay.signIn': {
        among: ({ canSignIn }) => canSignIn,
        run: async (server, signal) =>
          (await signIns.load()).run(server, signal instanceof AbortSignal ? signal : undefined),
      },
      'patchbay.signInWithCode': {
        among: ({ canSignIn }) => canSignIn,
        run: async (server) => (await signIns.load()).run(server, undefined, true),
      },
      'patchbay.useSignInCode': {
        run: async ({ key, label }, action) => {
          const code = signIns.value?.codeOf(key);
          if (!code) throw failure('unavailable', 'No sign-in is waiting for a code. Choose Sign In first.');
          await (await import('./codePrompt')).useCode(label, code, action);
        },
      },
      'patchbay.signOut': {
        among: ({ kind }) => kind === 'remote',
        run: async ({ key, label }) => {
          signIns.value?.cancel(key);
          await context.workspace.signOut(key);
          tell('info', `Signed out of ${label}.`);
        },
      },
      'patchbay.pasteCallbackUrl': async () => {
        if (!callbacks.isWaiting) throw failure('unavailable', 'No sign-in is waiting. Choose Sign In first.');
        await callbacks.askForPasted();
      },
    }),
  );
}
