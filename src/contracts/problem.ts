import type { KeySource } from './launch';

export type ProblemKind =
  | 'config'
  | 'secret'
  /** The server does not accept a key that it was given. */
  | 'key-refused'
  | 'approval'
  | 'policy'
  /** It cannot be confined, or cannot start in its confines. */
  | 'sandbox'
  | 'spawn'
  | 'transport'
  | 'timeout'
  | 'protocol'
  | 'sign-in'
  /** The server or tool is off, gone or changed. */
  | 'unavailable'
  /** The caller's own cancellation, and nothing else. */
  | 'cancelled'
  /** A command line that cannot be meant. */
  | 'usage'
  | 'internal';

/** A next step that the editor offers as one click. */
export type Fix =
  | { readonly action: 'approve' | 'enable' | 'restart' | 'sign-in' | 'show-log' | 'trust-workspace' }
  | { readonly action: 'reload-window' }
  /** Only where no window is open: one could do what this host cannot. */
  | { readonly action: 'open-editor' }
  | { readonly action: 'pick-command' | 'pick-ca-file' | 'pick-cwd' }
  | { readonly action: 'edit-config'; readonly field?: string }
  | { readonly action: 'set-secret'; readonly name: string }
  | ({ readonly action: 'replace-key' } & Pick<KeySource, 'from' | 'name' | 'file'>)
  | { readonly action: 'forward-env'; readonly names: readonly string[] }
  | { readonly action: 'install'; readonly program: string; readonly url: string }
  | { readonly action: 'allow'; readonly access: 'read' | 'write' | 'network'; readonly target: string }
  | { readonly action: 'copy-command'; readonly command: string }
  | { readonly action: 'run-without-sandbox' | 'add-sandbox' }
  | { readonly action: 'open-setting'; readonly setting: string };

/** Safe to show, copy and log: every text in it is redacted and bounded. */
export interface Problem {
  readonly kind: ProblemKind;
  /** Names the cause and the next step. */
  readonly message: string;
  /** The best one first. */
  readonly fixes?: readonly Fix[];
  readonly stderr?: readonly string[];
  /** A watched server has crashed, and the next save starts it again. */
  readonly awaitsSave?: true;
  /** The server's own JSON-RPC error, for callers that relay it. */
  readonly rpc?: { readonly code: number; readonly data?: unknown };
}

/** As `rpc.code`. The SDK has it too, but is too large to load for a number. */
export const METHOD_NOT_FOUND = -32601;

export class PatchbayError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
    this.name = 'PatchbayError';
  }
}

export function failure(kind: ProblemKind, message: string, ...fixes: Fix[]): PatchbayError {
  return new PatchbayError(fixes.length > 0 ? { kind, message, fixes } : { kind, message });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function problemOf(error: unknown): Problem {
  return error instanceof PatchbayError ? error.problem : { kind: 'internal', message: messageOf(error) };
}

/** The `code` of a system error, such as `ENOENT`. */
export function codeOf(error: unknown): unknown {
  return typeof error === 'object' && error !== null && 'code' in error ? error.code : undefined;
}

const FIX_LABELS = {
  approve: 'Review and Approve',
  enable: 'Enable',
  restart: 'Reconnect',
  'sign-in': 'Sign In',
  'show-log': 'Show Log',
  'trust-workspace': 'Manage Workspace Trust',
  'reload-window': 'Reload Window',
  'open-editor': 'Open the Editor',
  'pick-command': 'Choose the Program',
  'pick-ca-file': 'Choose a CA File',
  'pick-cwd': 'Choose a Folder',
  'edit-config': 'Open mcp.json',
  'open-setting': 'Open Setting',
  'copy-command': 'Copy the Command',
  'run-without-sandbox': 'Run Without a Sandbox',
  'add-sandbox': 'Add a Sandbox',
};

export function fixLabel(fix: Fix): string {
  switch (fix.action) {
    case 'set-secret':
      return `Set ${fix.name}`;
    case 'replace-key':
      return `Replace ${fix.name}${fix.file ? ` in ${fix.file.split(/[\\/]/).at(-1)}` : ''}`;
    case 'forward-env':
      return fix.names.length > 1 ? `Forward ${fix.names.length} Variables` : `Forward ${fix.names.join('')}`;
    case 'allow':
      return `Allow ${{ read: 'Reading ', write: 'Writing ', network: '' }[fix.access]}${fix.target}`;
    case 'install':
      return `Install ${fix.program}`;
    default:
      return FIX_LABELS[fix.action];
  }
}

export function offersFix(problem: Problem | undefined, action: Fix['action']): boolean {
  return problem?.fixes?.some((fix) => fix.action === action) ?? false;
}

/** Not every `sign-in` problem is one that a browser helps with. */
export function asksForSignIn({ fixes }: Problem): boolean {
  return fixes?.[0]?.action === 'sign-in';
}
