import type { SignInSession } from '../connection/oauth/types';
import type { Tracer } from '../connection/wire/traffic';
import { once } from '../contracts/async';
import { Emitter, type Disposable } from '../contracts/events';
import { signsInAsService, type KeySource, type Launch } from '../contracts/launch';
import type { Log } from '../contracts/ports';
import { failure, type Problem } from '../contracts/problem';
import type { ServerMasks } from '../trust/redaction';
import type { ServerVault } from '../trust/serverVault';

interface SignInOptions {
  readonly launch: Launch;
  readonly keys?: readonly KeySource[];
  readonly vault: ServerVault;
  readonly masks: ServerMasks;
  readonly log: Log;
  readonly warn: (message: string) => void;
  readonly trace?: Tracer;
}

/** An instance's sign-in. The code for it loads only once a sign-in is stored or the server is contacted. */
export class SignIn implements Disposable {
  private readonly changes = new Emitter<{ readonly isNewAccount: boolean }>();
  readonly onDidChange = this.changes.event;
  private loaded?: SignInSession;
  private refusal?: Problem;

  constructor(
    private readonly options: SignInOptions,
    private readonly ended: AbortSignal,
  ) {
    if (options.launch.kind !== 'remote') return;
    options.vault
      .hasSignIn()
      .then((isStored) => (isStored ? this.session() : undefined))
      .catch(() => undefined);
  }

  get isSignedIn(): boolean {
    return this.loaded?.signedIn ?? false;
  }

  /** Set while a connected server refuses requests for want of a sign-in. */
  get problem(): Problem | undefined {
    return this.refusal;
  }

  noteProblem(problem: Problem | undefined): void {
    if (this.refusal === problem) return;
    this.refusal = problem;
    this.changes.fire({ isNewAccount: false });
  }

  readonly session = once(async (): Promise<SignInSession> => {
    const { launch, keys, vault, masks, log, warn, trace } = this.options;
    if (launch.kind !== 'remote') throw failure('config', 'Only a remote server has a sign-in.');
    const options = {
      ...{ launch, log, warn, trace, storage: vault.signIns, lockPath: vault.oauthLockPath },
      redact: masks.redactDiagnostics,
      onCredential: (value: string) => masks.noteIssued(value),
    };
    const session: SignInSession = signsInAsService(launch)
      ? new (await import('../connection/oauth/serviceSession')).ServiceSession({
          ...options,
          keys,
          issuers: vault.issuers,
        })
      : await (await import('../connection/oauth/session')).createOAuthSession(options);
    if (this.ended.aborted) session.dispose();
    this.ended.throwIfAborted();
    let { signInId } = session;
    session.onDidChange(() => {
      const isNewAccount = session.signInId !== signInId;
      signInId = session.signInId;
      if (session.signedIn) this.refusal = undefined;
      this.changes.fire({ isNewAccount });
    });
    this.loaded = session;
    this.changes.fire({ isNewAccount: false });
    return session;
  });

  dispose(): void {
    this.loaded?.dispose();
  }
}
