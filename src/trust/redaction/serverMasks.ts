import type { Redact } from '../../contracts/ports';
import { MASK } from '../../contracts/text';
import type { PassedCredential } from './forms';
import { redactJson } from './json';
import { maskMembers } from './members';
import { idOf, Redactor, redactWith, type Credential } from './redactor';
import { redactResult } from './result';

/** How many credentials of one kind stay masked after they were replaced: the server may still hold them. */
const KEPT = 32;
/** In other servers' output only such long credentials are masked, so that a plain one garbles none but its own. */
const SHARED_LENGTH = 16;

/** Keeps the current credentials of one kind in some redactors, and the last ones before them. */
class Recent {
  /** Oldest first. */
  private readonly held = new Map<string, Credential>();

  constructor(private readonly redactors: readonly Redactor[]) {}

  renew(current: readonly Credential[]): void {
    if (current.length === 0) return;
    for (const credential of current) {
      if (!this.held.delete(idOf(credential))) for (const redactor of this.redactors) redactor.add(credential);
      this.held.set(idOf(credential), credential);
    }
    for (const [id, oldest] of this.held) {
      if (this.held.size <= current.length + KEPT) break;
      this.held.delete(id);
      for (const redactor of this.redactors) redactor.delete(oldest);
    }
  }
}

export interface CallMasks {
  readonly redact: Redact;
  redactArguments<T>(args: T): T;
  redactResult<T>(result: T): Promise<T>;
}

/** What is masked in the output of one server. */
export class ServerMasks {
  /** For all servers of a host: one may come across another's credentials in a file or a page. */
  static shared(): Redactor {
    return new Redactor(SHARED_LENGTH);
  }

  private readonly own = new Redactor();
  private readonly passed = new Redactor();
  private readonly recent: Record<'configured' | 'released' | 'issued' | 'cookies' | 'passed', Recent>;
  /** For what is saved or hashed, which must not depend on which other servers run. */
  readonly redactOwn = this.own.redact;
  readonly redact: Redact;
  /** For logs, stderr and errors, which may repeat the arguments of any recent call. */
  readonly redactDiagnostics: Redact;

  constructor(private readonly shared: Redactor) {
    this.redact = redactWith([this.own, shared]);
    this.redactDiagnostics = redactWith([this.own, shared, this.passed]);
    this.recent = {
      configured: new Recent([this.own]),
      released: new Recent([this.own, shared]),
      issued: new Recent([this.own, shared]),
      cookies: new Recent([this.own]),
      passed: new Recent([this.passed]),
    };
  }

  configure(credentials: readonly string[]): void {
    this.recent.configured.renew(credentials);
  }

  /** Until the result is called, and for a while after. Only for a server that may run: no other must blank out results. */
  hold(credentials: readonly string[]): () => void {
    const redactors = [this.own, this.shared];
    for (const redactor of redactors) for (const credential of credentials) redactor.add(credential);
    return () => {
      this.recent.released.renew(credentials);
      for (const redactor of redactors) for (const credential of credentials) redactor.delete(credential);
    };
  }

  /** For each credential of a sign-in, whenever that is read or written. */
  noteIssued(credential: string): void {
    this.recent.issued.renew([credential]);
  }

  noteCookies(values: readonly string[]): void {
    this.recent.cookies.renew(values);
  }

  /** Other calls' results keep these: a model that wrote a password into a file must be able to read the file back. */
  forCall(passed: readonly PassedCredential[] = []): CallMasks {
    this.recent.passed.renew(passed);
    const ofCall = new Redactor();
    for (const credential of passed) ofCall.add(credential);
    const redactors = [this.own, this.shared, ofCall];
    const redact = redactWith(redactors);
    const values = new Set(passed.map(({ value }) => value));
    return {
      redact,
      redactArguments: <T>(args: T): T => {
        const masked = redactJson(args, (text) => (values.has(text.trim()) ? MASK : redact(text)));
        return values.size > 0 ? (maskMembers(masked, values) as T) : masked;
      },
      redactResult: (result) => redactResult(result, redactors),
    };
  }
}
